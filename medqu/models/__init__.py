"""The multi-task BART, its sharing penalty, and its saved form."""
