"""CSV, TSV and plain text, which may hold a table or only a list of texts."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from storage.errors import InputError
from storage.tables.formats import unshield
from storage.tables.headers import Column, could_be_names, find_header
from storage.tables.rows import MAX_FILE_BYTES, MAX_ROWS, Row, check_size, filled, reach, top_rows
from storage.tables.table import Table, list_table, tabulate
from storage.tables.text_files import split_lines

COMMAS_FIRST, TABS_FIRST = ",;\t|", "\t,;|"
_NO_SEPARATOR = "\x1f"
_REQUOTED = re.compile(r'"((?:[^"]*"")+[^"]*)"')  # as a spreadsheet saves a cell that has quotes


def delimited_rows(
    name: str, lines: Iterable[str], separator: str, quoted: bool = True, strict: bool = True
) -> Iterator[Row]:
    """The rows that are not blank. Unless `quoted`, a quotation mark is ordinary text."""
    csv.field_size_limit(MAX_FILE_BYTES)
    reader = csv.reader(
        lines,
        delimiter=separator,
        quotechar='"' if quoted else None,
        skipinitialspace=True,
        strict=strict,
    )
    decode = unshield if quoted else _without_spreadsheet_quotes
    number = 0
    try:
        for number, cells in enumerate(reader, start=1):
            # A lone "" is a written empty cell of a one-column table, not a blank row.
            if cells == [""] or any(cell.strip() for cell in cells):
                yield number, [decode(cell) for cell in cells]
    except csv.Error:
        raise InputError(
            f"{name}, row {number + 1}: a quotation mark is out of place; put the cell in "
            "quotes and double the ones inside it."
        ) from None


def _without_spreadsheet_quotes(cell: str) -> str:
    requoted = _REQUOTED.fullmatch(cell)
    return requoted[1].replace('""', '"') if requoted else cell


def read_delimited(name: str, text: str, separators: str, required: Sequence[Column]) -> Table:
    """Read CSV or TSV with the separator that gives the widest header."""
    text = re.sub(r"\Asep=.(?=\r?\n)", "", text)
    tops = _tops(name, text, separators)
    if len(required) <= 1 and _is_headerless_list(text, tops, required):
        single = (s for s, top in tops.items() if all(len(filled(row)) <= 1 for _, row in top))
        texts = list(delimited_rows(name, _lines(text), next(single, _NO_SEPARATOR)))
        if any(len(filled(cells)) > 1 for _, cells in texts):
            texts = list(delimited_rows(name, _lines(text), _NO_SEPARATOR))
        return list_table(name, ((n, "".join(cells)) for n, cells in texts if any(cells)), required)
    widths = {}
    for separator, top in tops.items():
        header = find_header(top, required)
        widths[separator] = (header is not None, reach(top[header or 0][1]) if top else 0)
    best = [separator for separator in separators if widths[separator] == max(widths.values())]
    if text.count("\n") > MAX_ROWS:  # counting is ten times quicker than reading
        rows = csv.reader(_lines(text), delimiter=best[0])
        check_size(name, sum(map(any, islice(rows, 2 * MAX_ROWS))) - 1, 0)
    # Under a one-column header every separator ties, and the right one splits no row.
    errors = []
    for separator in best:
        try:
            return tabulate(name, delimited_rows(name, _lines(text), separator), required)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def read_plain(name: str, text: str, required: Sequence[Column]) -> Table:
    """Read one text a line, unless the text is a table, such as Excel's "Unicode text"."""
    tops = _tops(name, text, TABS_FIRST)
    is_table = any(
        _header_width(top, required) > 1 or _has_columns(text, separator, top[0][1])
        for separator, top in tops.items()
        if top
    )
    if is_table or len(required) > 1:
        return read_delimited(name, text, TABS_FIRST, required)
    check_size(name, text.count("\n") - 1, 1)
    lines = enumerate(split_lines(text), start=1)
    return list_table(name, ((number, line) for number, line in lines if line.strip()), required)


def _lines(text: str) -> Iterator[str]:
    return io.StringIO(text, newline=None)


def _tops(name: str, text: str, separators: str) -> dict[str, list[Row]]:
    return {s: top_rows(delimited_rows(name, _lines(text), s, strict=False)) for s in separators}


def _is_headerless_list(text: str, tops: dict[str, list[Row]], required: Sequence[Column]) -> bool:
    """Whether the text starts with a sentence, and has neither the header nor columns."""
    if not all(tops.values()):
        return False
    starts_with_names = all(could_be_names(top[0][1]) for top in tops.values()) or any(
        len(filled(top[0][1])) > 2 and could_be_names(top[0][1]) for top in tops.values()
    )
    return not starts_with_names and not any(
        _header_width(top, required) or _has_columns(text, separator)
        for separator, top in tops.items()
    )


def _header_width(top: list[Row], required: Sequence[Column]) -> int:
    """How wide the header with the required columns is; 0 if there is none.

    "Question, can I take this?" names a column too, but the lines below do not split as it does.
    """
    start = find_header(top, required) if required else None
    if start is None:
        return 0
    header, below = top[start][1], top[start + 1 :]
    alike = sum(len(cells) == len(header) for _, cells in below)
    return reach(header) if could_be_names(header) or 2 * alike > len(below) else 0


def _has_columns(text: str, separator: str, header: Sequence[str] | None = None) -> bool:
    """Whether most of the top lines split into the same number of cells, under `header` if given.

    A comma or semicolon with a space after it is punctuation, not a separator.
    """
    if header is not None and not (len(filled(header)) > 1 and could_be_names(header)):
        return False
    rows = top_rows(enumerate(filter(filled, csv.reader(_lines(text), delimiter=separator))))
    counts = Counter(
        sum(separator == "\t" or not cell.startswith(" ") for cell in filled(cells))
        for _, cells in rows
    )
    return any(cells > 1 and lines > max(1, len(rows) / 2) for cells, lines in counts.items())
