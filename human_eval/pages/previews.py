"""Showing the owner how an uploaded table was read."""

from human_eval.pages.workspace import panel
from storage.errors import counted
from storage.tables.table import Table

_ROWS, _COLUMNS, _CHARACTERS = 3, 20, 150


def preview(table: Table) -> str:
    """The number of rows and the start of the first few, as HTML."""
    first = table.frame.iloc[:_ROWS, :_COLUMNS].map(_shortened)
    return panel([f"{counted(len(table.frame), 'row')}. The first:"], first)


def _shortened(cell: str) -> str:
    return cell if len(cell) <= _CHARACTERS else f"{cell[:_CHARACTERS]}…"
