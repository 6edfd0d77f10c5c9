"""Excel workbooks: the sheet that holds the table, its cells as shown, and their links."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import openpyxl
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.xml.constants import REL_NS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse
from xlfmt import format_value

from storage.errors import InputError, listing
from storage.tables.headers import Column, column_key, could_be_names, find_header
from storage.tables.rows import (
    HEADER_WITHIN,
    MAX_UNPACKED_BYTES,
    Row,
    cell_text,
    check_size,
    filled,
    reach,
)
from storage.tables.table import Table, list_table, tabulate

# Excel shows the two default date formats in each computer's own order, so they become ISO dates.
_UNFORMATTED = {None, "General", "@", "mm-dd-yy", "m/d/yy h:mm"}
_NOTES_SHEET = re.compile(r"notes?|readme|about|info|instructions?|cover|legend|key|codebook")
_LINK_FORMULA = re.compile(r'HYPERLINK\("([^"]+)"', re.IGNORECASE)


@dataclass(frozen=True)
class _Sheet:
    title: str
    member: str  # its file inside the workbook
    rows: list[Row]

    @cached_property
    def characters(self) -> int:
        return sum(len(cell) for _, cells in self.rows for cell in cells)

    def header(self, required: Sequence[Column]) -> set[str]:
        """The names in its header, if it has the required ones and a row below."""
        start = find_header(self.rows[:HEADER_WITHIN], required)
        if start is None or start + 1 == len(self.rows):
            return set()
        return set(map(column_key, filled(self.rows[start][1])))


def read_workbook(path: Path, required: Sequence[Column]) -> Table:
    """Read the visible sheet that holds the table, passing over covers and notes."""
    try:
        with zipfile.ZipFile(path) as archive, path.open("rb") as file:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{path.name} unpacks to over {MAX_UNPACKED_BYTES >> 20} MB; save it as CSV."
                )
            sheets = [
                _Sheet(sheet.title, sheet._worksheet_path, list(_rows(path.name, sheet)))
                for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
                if sheet.sheet_state == "visible"
            ]
            sheet = _main_sheet(path.name, sheets, required)
            links = dict(_hyperlinks(archive, sheet.member))
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, LookupError, ValueError, ParseError, OSError):
        raise InputError(f"{path.name} is not an Excel workbook; save it again as .xlsx.") from None
    one_column = all(len(filled(cells)) == 1 for _, cells in sheet.rows)
    starts_with_sentence = bool(sheet.rows) and not could_be_names(sheet.rows[0][1])
    has_header = bool(required and sheet.header(required))
    if len(required) <= 1 and one_column and starts_with_sentence and not has_header:
        return list_table(path.name, ((n, "".join(cells)) for n, cells in sheet.rows), required)
    width = max((len(cells) for _, cells in sheet.rows), default=0)
    rows = ((number, cells + [""] * (width - len(cells))) for number, cells in sheet.rows)
    return tabulate(path.name, rows, required, links)


def _rows(name: str, sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some writers record a wrong size
    count = 0
    for number, row in enumerate(sheet.iter_rows(), start=1):
        cells = [_as_shown(cell) for cell in row]
        if width := reach(cells):
            count += 1
            check_size(name, count - HEADER_WITHIN, width)
            yield number, cells[:width]


def _as_shown(cell: Any) -> str:
    """20%, $25.00 and 7:30 AM are stored as 0.2, 25 and 0.3125, with a format."""
    if cell.value is None or isinstance(cell.value, str | bool):
        return cell_text(cell.value)
    if cell.number_format in _UNFORMATTED:
        return cell_text(cell.value)
    try:
        return str(format_value(cell.value, cell.number_format)).strip()
    except (ValueError, ArithmeticError):  # such as a date beyond the calendar
        return cell_text(cell.value)


def _main_sheet(name: str, sheets: list[_Sheet], required: Sequence[Column]) -> _Sheet:
    """The largest sheet with the required columns, unless another could as well be meant."""
    with_header = [sheet for sheet in sheets if sheet.header(required)]
    not_notes = [sheet for sheet in sheets if not _NOTES_SHEET.fullmatch(column_key(sheet.title))]
    not_notes = [sheet for sheet in not_notes if sheet.rows]
    tables = [sheet for sheet in not_notes if sheet.header(required)]
    main = max(tables or not_notes or with_header or sheets, key=lambda sheet: sheet.characters)
    rivals = [
        sheet.title
        for sheet in tables
        if sheet.header(required) == main.header(required) or 2 * sheet.characters > main.characters
    ]
    if len(rivals) > 1:
        raise InputError(f"{name} has a table on sheets {listing(rivals)}; keep only one.")
    return main


def _hyperlinks(archive: zipfile.ZipFile, member: str) -> Iterator[tuple[tuple[int, int], str]]:
    """Each link's row number, column from 0, and address. openpyxl's streaming skips them."""
    sheet = archive.read(member)
    if b"hyperlink" not in sheet and b"HYPERLINK" not in sheet:
        return
    listed = get_rels_path(member)
    relationships = get_dependents(archive, listed) if listed in archive.namelist() else []
    addresses = {relationship.Id: relationship.Target for relationship in relationships}
    for _, element in iterparse(io.BytesIO(sheet)):
        place, address = None, None
        if element.tag == f"{{{SHEET_MAIN_NS}}}hyperlink":
            place, address = element.get("ref"), addresses.get(element.get(f"{{{REL_NS}}}id"))
            if address and (fragment := element.get("location")):
                address = f"{address}#{fragment}"
        elif element.tag == f"{{{SHEET_MAIN_NS}}}c":
            formula = _LINK_FORMULA.match(element.findtext(f"{{{SHEET_MAIN_NS}}}f", ""))
            place, address = element.get("r"), formula and formula[1]
            element.clear()
        if place and address:
            row, column = coordinate_to_tuple(place.split(":")[0])
            yield (row, column - 1), address
