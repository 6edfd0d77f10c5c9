"""The web pages of a study. They hold no SQL and no mathematics."""
