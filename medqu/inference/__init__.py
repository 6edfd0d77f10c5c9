"""Summarizing and entailing: the one path that the CLI, the app and the library all call."""
