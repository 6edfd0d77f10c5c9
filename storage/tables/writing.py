"""Writing tables in which users' text stays text, never a formula."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from storage.errors import InputError
from storage.files import replacing
from storage.tables.formats import shield, table_suffix

_MAX_EXCEL_CELL = 32_767
_MAX_EXCEL_ROWS = 1_048_575  # below the header


def check_writable(frame: pd.DataFrame, path: Path) -> None:
    """Refuse, before any work is done, a table that the path's format cannot hold."""
    if table_suffix(path) == ".xlsx":
        _check_fits_excel(frame)


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write CSV, TSV, XLSX, JSON, JSON Lines or Parquet, by the path's extension."""
    match suffix := table_suffix(path):
        case ".csv":
            content = delimited(frame)
        case ".tsv":
            content = delimited(frame, "\t")
        case ".xlsx":
            content = workbook({"Sheet1": frame})
        case ".parquet":
            content = frame.to_parquet(index=False)
        case _:
            lines = suffix != ".json"
            content = frame.to_json(orient="records", lines=lines, force_ascii=False).encode()
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def delimited(frame: pd.DataFrame, separator: str = ",") -> bytes:
    """CSV or TSV in UTF-8. Excel needs a byte order mark to read any letter beyond ASCII."""
    cells = frame.astype(object).map(_delimited_cell).rename(columns=shield)
    text = cells.to_csv(sep=separator, index=False, lineterminator="\r\n")
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _delimited_cell(value: Any) -> str:
    if isinstance(value, str):
        return shield(value)
    return "" if pd.isna(value) else str(value).lower()


def workbook(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """An Excel workbook with one sheet for each table."""
    import xlsxwriter

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for name, frame in sheets.items():
            _check_fits_excel(frame)
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for column, title in enumerate(frame.columns):
                sheet.write_string(0, column, title, bold)
                sheet.set_column(column, column, max(12, len(title) + 2))
                for row, value in enumerate(frame[title].tolist(), start=1):
                    if isinstance(value, str):
                        sheet.write_string(row, column, value)
                    elif not pd.isna(value):
                        sheet.write(row, column, value)
    return buffer.getvalue()


def _check_fits_excel(frame: pd.DataFrame) -> None:
    if len(frame) > _MAX_EXCEL_ROWS:
        raise InputError(f"Excel holds at most {_MAX_EXCEL_ROWS:,} rows; write CSV instead.")
    for title in frame.columns:
        for row, value in enumerate(frame[title].tolist(), start=2):
            if isinstance(value, str) and len(value) > _MAX_EXCEL_CELL:
                raise InputError(
                    f"The {title} in row {row} is too long for Excel ({_MAX_EXCEL_CELL:,} "
                    "characters at most); write CSV instead."
                )
