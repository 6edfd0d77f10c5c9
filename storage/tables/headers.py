"""Finding a table's header among titles, notes and the extra rows that survey tools add."""

import re
from collections.abc import Iterable, Sequence

from storage.errors import listing
from storage.tables.rows import Row, filled, reach

Column = str | tuple[str, ...]  # a name, or several names that mean the same
_LONGEST_NAME = 4  # words
_QUALTRICS_NAMES = {"responseid", "startdate", "recordeddate"}


def column_key(name: str) -> str:
    """A header without the case, spaces and underscores that people vary."""
    return re.sub(r"[\s_-]+", "", name.casefold())


def spellings(column: Column) -> tuple[str, ...]:
    """A column's names, the preferred one first."""
    return (column,) if isinstance(column, str) else column


def could_be_names(cells: Iterable[str]) -> bool:
    """Whether cells read as names of columns, and not as sentences."""
    return all(
        len(words := cell.split()) <= _LONGEST_NAME
        and "?" not in cell
        and not (len(words) > 1 and words[-1].endswith((".", "!")))
        for cell in cells
    )


def find_header(top: Sequence[Row], required: Sequence[Column]) -> int | None:
    """The place of the widest of the top rows that can be the header; the first, among equals."""
    if required:
        fitting = [n for n, (_, cells) in enumerate(top) if not absent(required, cells)]
    else:
        fitting = [n for n, (_, cells) in enumerate(top) if n == 0 or could_be_names(cells)]
    return max(fitting, key=lambda n: reach(top[n][1]), default=None)


def first_data_row(top: Sequence[Row], header: int) -> int:
    """The place of the first row of data. Qualtrics writes up to two more rows of header."""
    names = _QUALTRICS_NAMES & {column_key(cell) for cell in top[header][1]}
    first = header + 1
    for place, (_, cells) in enumerate(top[first : first + 2], start=first):
        import_ids = any(cell.startswith('{"ImportId":') for cell in cells)
        if import_ids or not names.isdisjoint(map(column_key, cells)):
            first = place + 1
    return first


def absent(required: Sequence[Column], cells: Iterable[str]) -> list[str]:
    """The required columns that these cells do not name."""
    keys = {column_key(cell) for cell in cells}
    return [
        names[0] for names in map(spellings, required) if keys.isdisjoint(map(column_key, names))
    ]


def missing_columns(name: str, required: Sequence[Column], cells: Iterable[str]) -> str:
    """The message for a file that lacks a required column."""
    present = filled(cells)
    lacking = listing(f"'{column}'" for column in absent(required, present))
    found = listing(" ".join(cell.split())[:40] for cell in present)
    return f"{name} has no column {lacking} (it has {found}); rename or add it."
