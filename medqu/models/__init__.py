"""The multi-task BART, the papers' other systems, and their saved form."""
