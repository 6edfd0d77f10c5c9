"""What reading and writing users' tables agree on."""

import re
from pathlib import Path

from storage.errors import InputError

SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson", ".json", ".parquet")
TABLE_FILES = "a .csv, .tsv, .xlsx, .jsonl, .json or .parquet file"
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"'*[+-]?\d+([.,]\d+)?(e[+-]?\d+)?", re.IGNORECASE)


def table_suffix(path: Path) -> str:
    """The file's extension in lower case, if it is that of a table."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path.name} is not a table; use {TABLE_FILES}.")
    return path.suffix.lower()


def shield(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def unshield(cell: str) -> str:
    """Undo `shield`, so that a written table reads back as it was."""
    return cell[1:] if cell.startswith("'") and shield(cell[1:]) == cell else cell
