"""Reading a user's table as people really save it. Every cell comes back as text."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import ParseError

import pandas as pd

from storage.errors import InputError, listing
from storage.tables.formats import table_suffix, unshield

MAX_FILE_BYTES = 100 * 2**20
MAX_UNPACKED_BYTES = 200 * 2**20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 500
_HEADER_WITHIN = 30
_TRUTHS = {
    **dict.fromkeys(("true", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "n", "0", "0.0"), False),
}

Row = tuple[int, list[str]]  # the row's number in the file, and its cells
Column = str | tuple[str, ...]  # a name, or several names that mean the same


class _NoHeader(InputError):
    """This reading of the file has no row with the wanted columns; another reading may."""


def column_key(name: str) -> str:
    """A header without the case, spaces and underscores that people vary."""
    return re.sub(r"[\s_-]+", "", name.casefold())


@dataclass(frozen=True)
class Table:
    """A file's cells under its own headers, indexed by row number in the file."""

    name: str
    frame: pd.DataFrame

    def header(self, column: str) -> str | None:
        """How the file spells a column, if it has it."""
        return next((c for c in self.frame.columns if column_key(c) == column_key(column)), None)

    def __contains__(self, column: str) -> bool:
        return self.header(column) is not None

    def __getitem__(self, column: str) -> "pd.Series[str]":
        header = self.header(column)
        if header is None:
            raise InputError(_missing(self.name, [column], self.frame.columns))
        return self.frame[header].str.strip()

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

    def refuse(self, faulty: "pd.Series[bool]", fault: str) -> None:
        """Raise an error that names the faulty rows, if there are any."""
        rows = faulty.index[faulty]
        if len(rows):
            plural = "s" if len(rows) > 1 else ""
            raise InputError(f"{self.name}, row{plural} {listing(rows, 20)}: {fault}.")


def read_table(path: Path, required: Sequence[Column] = ()) -> Table:
    """Read a CSV, TSV, XLSX or JSON Lines file whose header holds the `required` columns.

    Titles above the header and blank rows and columns are passed over.
    """
    suffix = table_suffix(path)
    if not path.is_file():
        raise InputError(f"{path} does not exist; check the path.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path.name} is over the limit of {MAX_FILE_BYTES >> 20} MB; split it.")
    if suffix == ".xlsx":
        return _read_workbook(path, required)
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text; save it as CSV UTF-8 or XLSX.") from None
    if suffix in (".csv", ".tsv"):
        return _read_delimited(path.name, text, "\t,;|" if suffix == ".tsv" else ",;\t|", required)
    return _tabulate(path.name, iter(_json_rows(path.name, text)), required)


def _read_delimited(name: str, text: str, separators: str, required: Sequence[Column]) -> Table:
    """Use the separator that gives the widest header."""
    text = re.sub(r"\Asep=.(?=\r?\n)", "", text)
    widths = {}
    for separator in separators:
        top = _top(_delimited_rows(name, text, separator, strict=False))
        header = _find_header(top, required)
        widths[separator] = (header is not None, _reach(top[header or 0]) if top else 0)
    best = max(widths.values())
    if text.count("\n") > MAX_ROWS:  # counting is ten times quicker than reading
        rows = csv.reader(
            io.StringIO(text, newline=None), delimiter=max(widths, key=widths.__getitem__)
        )
        _check_size(name, sum(map(any, islice(rows, 2 * MAX_ROWS))) - 1, 0)
    # Under a one-column header every separator ties, and the right one splits no row.
    errors = []
    for separator in (s for s in separators if widths[s] == best):
        try:
            return _tabulate(name, _delimited_rows(name, text, separator), required)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _delimited_rows(name: str, text: str, separator: str, strict: bool = True) -> Iterator[Row]:
    csv.field_size_limit(MAX_FILE_BYTES)
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict
    )
    number = 0
    try:
        for number, cells in enumerate(reader, start=1):
            # A lone "" is a written empty cell of a one-column table, not a blank row.
            if cells == [""] or any(cell.strip() for cell in cells):
                yield number, [unshield(cell) for cell in cells]
    except csv.Error:
        raise InputError(
            f"{name}, row {number + 1}: a quotation mark is out of place; put the cell in "
            "quotes and double the ones inside it."
        ) from None


def _read_workbook(path: Path, required: Sequence[Column]) -> Table:
    """Read the one visible sheet that has the required columns."""
    import openpyxl

    tables, errors = {}, []
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{path.name} unpacks to over {MAX_UNPACKED_BYTES >> 20} MB; save it as CSV."
                )
        with path.open("rb") as file:
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                if sheet.sheet_state != "visible":
                    continue
                sheet.reset_dimensions()  # some writers record a wrong size
                cells = ([_text(c) for c in row] for row in sheet.iter_rows(values_only=True))
                rows = (row for row in enumerate(cells, start=1) if _width(row))
                try:
                    tables[sheet.title] = _tabulate(path.name, rows, required)
                except _NoHeader as error:
                    errors.append(error)
    except (zipfile.BadZipFile, KeyError, ParseError, OSError):
        raise InputError(f"{path.name} is not an Excel workbook; save it again as .xlsx.") from None
    if len(tables) > 1:
        raise InputError(f"{path.name} has a table on sheets {listing(tables)}; keep only one.")
    if not tables:
        raise errors[0]
    return next(iter(tables.values()))


def _json_rows(name: str, text: str) -> list[Row]:
    records, lines = {}, text.split("\n")
    _check_size(name, len(lines) - lines.count("") - lines.count("\r"), 0)
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            records[number] = json.loads(line, parse_float=str, parse_int=str).items()
        except (ValueError, AttributeError, RecursionError):
            raise InputError(f"{name}, row {number}: each line must be one JSON object.") from None
    headers = {column_key(key): key for record in records.values() for key, _ in record}
    _check_size(name, 0, len(headers))
    rows: list[Row] = [(0, list(headers.values()))]
    for number, record in records.items():
        cells = {column_key(key): _text(value) for key, value in record}
        if len(cells) < len(record):
            raise InputError(f"{name}, row {number}: two keys have the same name; rename one.")
        if cells:
            rows.append((number, [cells.get(key, "") for key in headers]))
    return rows


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool() | list() | dict():
            return json.dumps(value, ensure_ascii=False)
        case float() if value.is_integer():
            return str(int(value))
        case datetime() if value.time() == time():
            return value.date().isoformat()
    return str(value)


def _width(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row[1])


def _reach(row: Row) -> int:
    """How far to the right the row is filled. A title stops short of the table below it."""
    return max((n for n, cell in enumerate(row[1], start=1) if cell.strip()), default=0)


def _top(rows: Iterator[Row]) -> list[Row]:
    return list(islice(rows, _HEADER_WITHIN))


def _find_header(top: list[Row], required: Sequence[Column]) -> int | None:
    """The widest of the top rows that hold the required names; the first, among equals."""
    fitting = [n for n, (_, cells) in enumerate(top) if not _absent(required, cells)]
    return max(fitting, key=lambda n: _reach(top[n]), default=None)


def _absent(required: Sequence[Column], cells: Iterable[str]) -> list[str]:
    keys = {column_key(cell) for cell in cells}
    spellings = [(column,) if isinstance(column, str) else column for column in required]
    return [names[0] for names in spellings if keys.isdisjoint(map(column_key, names))]


def _missing(name: str, required: Sequence[Column], cells: Iterable[str]) -> str:
    present = [cell.strip() for cell in cells if cell.strip()]
    absent = listing(f"'{column}'" for column in _absent(required, present))
    found = listing(" ".join(cell.split())[:40] for cell in present)
    return f"{name} has no column {absent} (it has {found}); rename or add it."


def _check_size(name: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise InputError(
            f"{name} is over the limit of {MAX_ROWS:,} rows and {MAX_COLUMNS} columns; split it."
        )


def _tabulate(name: str, rows: Iterator[Row], required: Sequence[Column]) -> Table:
    top = _top(rows)
    if not any(map(_width, top)):
        raise _NoHeader(f"{name} is empty; it needs a header and at least one row.")
    start = _find_header(top, required)
    if start is None:
        raise _NoHeader(_missing(name, required, max(top, key=_width)[1]))
    _check_size(name, 0, _reach(top[start]))
    header = [cell.strip() for cell in top[start][1][:MAX_COLUMNS]]
    body = {}
    for number, cells in (row for part in (top[start + 1 :], rows) for row in part):
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"{name}, row {number}: it has more cells than the header; name every column, "
                "and put text that holds the separator in quotes."
            )
        repeated = cells == top[start][1]  # as in files joined end to end
        if not repeated and (len(header) == 1 or cells != [""]):
            body[number] = cells[: len(header)] + [""] * (len(header) - len(cells))
        _check_size(name, len(body), 0)
    if not body:
        raise InputError(f"{name} has a header but no rows; add at least one.")
    frame = pd.DataFrame(list(body.values()), index=list(body), dtype=str)
    used = [n for n, title in enumerate(header) if title or frame[n].str.strip().any()]
    titles = [header[n] or f"unnamed {n + 1}" for n in used]
    keys = [column_key(title) for title in titles]
    if twice := [title for n, title in enumerate(titles) if keys[n] in keys[:n]]:
        raise InputError(f"{name} has two columns named '{twice[0]}'; rename one.")
    return Table(name, frame[used].set_axis(titles, axis="columns"))
