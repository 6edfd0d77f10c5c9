"""A user's table in memory. Every cell is text."""

import ast
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import pandas as pd

from storage.errors import InputError, listing
from storage.tables import headers
from storage.tables.headers import Column, column_key
from storage.tables.rows import MAX_COLUMNS, Row, cell_text, check_size, filled, reach, top_rows

_TRUTHS = {
    **dict.fromkeys(("true", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "n", "0", "0.0"), False),
}
_PIPELINE_KEYS = ("summary_text", "generated_text", "translation_text")
_WRAPPED_STARTS = ("[{", "['", '["', "{'", '{"')
_LONGEST_WRAPPED = 100_000  # Python's parser needs a hundred times a text's size in memory


class MissingColumn(InputError):
    """No row near the top of the file names the required columns."""


@dataclass(frozen=True)
class Table:
    """A file's cells under its own headers, indexed by row number in the file."""

    name: str
    frame: pd.DataFrame
    hyperlinks: Mapping[str, Mapping[int, str]] = field(default_factory=dict)  # by header and row

    def header(self, *names: str) -> str | None:
        """How the file spells the first of these columns that it has."""
        spelt = {column_key(header): header for header in self.frame.columns}
        return next((spelt[key] for key in map(column_key, names) if key in spelt), None)

    def __contains__(self, column: str) -> bool:
        return self.header(column) is not None

    def __getitem__(self, column: str) -> "pd.Series[str]":
        """A column's texts, without surrounding space or a transformers pipeline's list."""
        header = self.header(column)
        if header is None:
            raise InputError(headers.missing_columns(self.name, [column], self.frame.columns))
        cells = self.frame[header].str.strip()
        return cells.map(unwrapped) if cells.str.startswith(_WRAPPED_STARTS).any() else cells

    def optional(self, column: str, default: str = "") -> "pd.Series[str]":
        """A column that may be absent, with `default` in its blank cells."""
        if column not in self:
            return pd.Series(default, index=self.frame.index, dtype=str)
        return self[column].replace("", default)

    def filled(self, column: str) -> "pd.Series[str]":
        """A column in which no cell may be blank."""
        cells = self[column]
        self.refuse(cells == "", f"the {column} is empty; fill it in or remove the row")
        return cells

    def truths(self, column: str, default: str = "") -> "pd.Series[bool]":
        """A column of true and false, in their usual spellings."""
        values = self.optional(column, default).str.lower().map(_TRUTHS)
        self.refuse(values.isna(), f"the {column} must be true or false")
        return values.astype(bool)

    def links(self, column: str) -> "pd.Series[str]":
        """Where each of a column's cells links to in a workbook; empty for one with no link."""
        targets = self.hyperlinks.get(self.header(column) or "", {})
        rows = self.frame.index
        return pd.Series([targets.get(row, "") for row in rows], index=rows, dtype=str)

    def refuse(self, faulty: "pd.Series[bool]", fault: str) -> None:
        """Raise an error that names the faulty rows, if there are any."""
        rows = faulty.index[faulty].unique()
        if len(rows):
            raise InputError(f"{self.name}, {row_numbers(rows)}: {fault}.")


def row_numbers(rows: Iterable[object]) -> str:
    """'row 3' or 'rows 3, 4', for a message."""
    numbers = list(rows)
    return f"{'row' if len(numbers) == 1 else 'rows'} {listing(numbers, 20)}"


def unwrapped(cell: str) -> str:
    """The text in a cell such as `[{'summary_text': '…'}]` or `['…']`; any other as it is."""
    if not cell.startswith(_WRAPPED_STARTS) or len(cell) > _LONGEST_WRAPPED:
        return cell
    for parse in (json.loads, ast.literal_eval):
        try:
            text = _generated_text(parse(cell))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return cell if text is None else cell_text(text).strip()
    return cell


def _generated_text(value: object) -> str | None:
    match value:
        case str():
            return value
        case [*_, {"role": "assistant", "content": str(reply)}]:
            return reply
        case [only] | [dict() as only, *_]:  # of several beams, the first is the best
            return _generated_text(only)
        case dict():
            return next((_generated_text(value[k]) for k in _PIPELINE_KEYS if k in value), None)
    return None


def tabulate(
    name: str,
    rows: Iterator[Row],
    required: Sequence[Column],
    hyperlinks: Mapping[tuple[int, int], str] | None = None,
) -> Table:
    """Find the header and make a table of the rows below. Links are keyed by row and column."""
    top = top_rows(rows)
    if not any(filled(cells) for _, cells in top):
        raise InputError(f"{name} is empty; it needs a header and at least one row.")
    start = headers.find_header(top, required)
    if start is None:
        widest = max((filled(cells) for _, cells in top), key=len)
        raise MissingColumn(headers.missing_columns(name, required, widest))
    check_size(name, 0, reach(top[start][1]))
    header = [cell.strip() for cell in top[start][1][:MAX_COLUMNS]]
    body, used = _body(name, header, chain(top[headers.first_data_row(top, start) :], rows))
    titles = {n: header[n] or f"unnamed {n + 1}" for n in used}
    keys = [column_key(title) for title in titles.values()]
    if twice := [title for n, title in enumerate(titles.values()) if keys[n] in keys[:n]]:
        raise InputError(f"{name} has two columns named '{twice[0]}'; rename one.")
    index = pd.Index(list(body))
    columns = {
        title: pd.Series([row[n] if n < len(row) else "" for row in body.values()], index, str)
        for n, title in titles.items()
    }
    links: dict[str, dict[int, str]] = {}
    for (row, n), target in (hyperlinks or {}).items():
        if n in titles:
            links.setdefault(titles[n], {})[row] = target
    return Table(name, pd.DataFrame(columns), links)


def _body(
    name: str, header: list[str], rows: Iterator[Row]
) -> tuple[dict[int, list[str]], list[int]]:
    """The rows' cells by row number, and the columns that have a name or a cell."""
    named = {n for n, title in enumerate(header) if title}
    titles, used = header[: reach(header)], set(named)
    body = {}
    for number, all_cells in rows:
        cells = all_cells[: reach(all_cells)]
        if len(cells) > len(header):
            raise InputError(
                f"{name}, row {number}: it has more cells than the header; name every column, "
                "and put text that holds the separator in quotes."
            )
        repeated = [cell.strip() for cell in cells] == titles  # as in files joined end to end
        if repeated or (all_cells == [""] and len(header) > 1):
            continue
        if len(named) < len(header):
            used.update(n for n, cell in enumerate(cells) if cell.strip())
        body[number] = cells
        check_size(name, len(body), len(used))
    if not body:
        raise InputError(f"{name} has a header but no rows; add at least one.")
    return body, sorted(used)


def list_table(name: str, texts: Iterable[tuple[int, str]], required: Sequence[Column]) -> Table:
    """A table of one column from numbered texts, which may start with that column's name."""
    names = headers.spellings(required[0]) if required else ("text",)
    keys = {column_key(name) + plural for name in names for plural in ("", "s")}
    rows = ((number, [text]) for number, text in texts)
    top = top_rows(rows)
    if not top:
        raise InputError(f"{name} is empty; it needs at least one text.")
    if column_key(top[0][1][0]).removesuffix(":") in keys:
        top = top[1:]
    body, _ = _body(name, [names[0]], chain(top, rows))
    cells = pd.Series({number: "".join(row) for number, row in body.items()}, dtype=str)
    return Table(name, cells.to_frame(names[0]))
