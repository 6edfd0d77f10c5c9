"""Reading a user's table or list of texts as people really save it."""

from collections.abc import Sequence
from pathlib import Path

from storage.errors import InputError, listing
from storage.tables.delimited import COMMAS_FIRST, TABS_FIRST, read_delimited, read_plain
from storage.tables.formats import SUFFIXES, TABLE_FILES
from storage.tables.headers import Column, column_key, spellings
from storage.tables.json_tables import read_json
from storage.tables.rows import MAX_FILE_BYTES, cell_text, check_size
from storage.tables.table import Table, unwrapped
from storage.tables.text_files import read_text, split_lines

__all__ = [
    "MAX_FILE_BYTES", "Column", "Table", "column_key", "read_aligned", "read_pasted", "read_table",
]  # fmt: skip

# Any other extension is plain text, as with test.source, bart.hypo and predictions.txt.
_OTHER_FORMATS = ".pdf .doc .docx .rtf .xls .xlsm .ods .numbers .xml .html .htm .zip .gz".split()
_TEXT_COLUMNS = (
    "text", "summary", "prediction", "output", "hypothesis", "generated_text", "summary_text",
)  # fmt: skip


def read_table(path: Path, required: Sequence[Column] = ()) -> Table:
    """Read a table whose header holds the `required` columns, in the format of its extension.

    Titles above the header and blank rows and columns are passed over. Where one column is
    required, a list of texts with no header is read as that column.
    """
    _check_readable(path)
    match suffix := path.suffix.lower():
        case ".xlsx":
            from storage.tables.workbooks import read_workbook

            return read_workbook(path, required)
        case ".parquet":
            from storage.tables.parquet import read_parquet

            return read_parquet(path, required)
        case ".json" | ".jsonl" | ".ndjson":
            return read_json(path.name, read_text(path), required, by_line=suffix != ".json")
        case ".csv" | ".tsv":
            separators = COMMAS_FIRST if suffix == ".csv" else TABS_FIRST
            return read_delimited(path.name, read_text(path), separators, required)
    return read_plain(path.name, _plain_text(path), required)


def read_pasted(text: str, required: Sequence[Column] = ()) -> Table:
    """Read one text a line, or cells copied from a spreadsheet with their header."""
    return read_plain("The pasted text", cell_text(text), required)


def read_aligned(paths: Sequence[Path], first_column: Column = ()) -> list[list[str]]:
    """Each file's texts, where line n of every file belongs together. A blank line is a text.

    A file may also be a table. Its only column is read, or else the one named as texts usually
    are; for the first file, `first_column`.
    """
    files = [
        _texts(path, first_column if n == 0 and first_column else _TEXT_COLUMNS)
        for n, path in enumerate(paths)
    ]
    lengths = [max((n for n, text in enumerate(texts, 1) if text), default=0) for texts in files]
    for path, texts, length in zip(paths, files, lengths, strict=True):
        if not length:
            raise InputError(f"{path.name} is empty; it needs one text a line.")
        if length > lengths[0] or len(texts) < lengths[0]:
            raise InputError(
                f"{path.name} has {length:,} texts but {paths[0].name} has {lengths[0]:,}; "
                "every file needs one a line, in the same order."
            )
    return [texts[: lengths[0]] for texts in files]


def _texts(path: Path, column: Column) -> list[str]:
    _check_readable(path)
    if path.suffix.lower() not in SUFFIXES:
        lines = split_lines(_plain_text(path))
        check_size(path.name, len(lines), 1)
        return [unwrapped(line.strip()) for line in lines]
    table = read_table(path)
    names = spellings(column)
    titles = list(table.frame.columns)
    header = titles[0] if len(titles) == 1 else table.header(*names)
    if header is None:
        raise InputError(
            f"{path.name} has several columns ({listing(titles)}); name the one to read "
            f"'{names[0]}'."
        )
    return table[header].tolist()


def _check_readable(path: Path) -> None:
    if path.suffix.lower() in _OTHER_FORMATS:
        raise _not_a_table(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder; give a file.")
    if not path.is_file():
        raise InputError(f"{path} does not exist; check the path.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path.name} is over the limit of {MAX_FILE_BYTES >> 20} MB; split it.")


def _plain_text(path: Path) -> str:
    text = read_text(path)
    if "\x00" in text:
        raise _not_a_table(path)
    return text


def _not_a_table(path: Path) -> InputError:
    return InputError(f"{path.name} is not a table; use {TABLE_FILES}, or one text a line.")
