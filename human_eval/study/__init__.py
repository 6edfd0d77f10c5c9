"""Making and managing a study."""
