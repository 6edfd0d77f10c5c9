"""What every format is read into: numbered rows of text, within the limits of size."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from itertools import islice

from storage.errors import InputError

MAX_FILE_BYTES = 100 * 2**20
MAX_UNPACKED_BYTES = 200 * 2**20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 500
MAX_CELLS = 25_000_000
HEADER_WITHIN = 30
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")

Row = tuple[int, list[str]]  # the row's number in the file, and its cells


def check_size(name: str, rows: int, columns: int) -> None:
    """Refuse a table that is over a limit."""
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{name} is over the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS} columns or "
            f"{MAX_CELLS:,} cells; split it."
        )


def cell_text(value: object) -> str:
    """A typed value as text. Half an emoji, left where a program cut a text short, is dropped."""
    match value:
        case str():
            return _LONE_SURROGATE.sub("", value)
        case None:
            return ""
        case bool() | list() | dict():
            return cell_text(json.dumps(value, ensure_ascii=False, default=str))
        case bytes():
            return value.decode(errors="replace")
        case float() if math.isnan(value):
            return ""
        case float() if value.is_integer():
            return str(int(value))
        case datetime() if value.time() == time():
            return value.date().isoformat()
    return str(value)


def filled(cells: Iterable[str]) -> list[str]:
    """The cells that are not blank."""
    return [cell for cell in cells if cell.strip()]


def reach(cells: list[str]) -> int:
    """How far to the right a row is filled. A title stops short of the table below it."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def top_rows(rows: Iterator[Row]) -> list[Row]:
    """The first rows, among which the header must be."""
    return list(islice(rows, HEADER_WITHIN))
