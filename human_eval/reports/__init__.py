"""From a study's ratings to its tables, charts and exports."""
