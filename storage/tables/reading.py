"""Reading a user's table or list of texts as people really save it."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from storage.errors import InputError, counted, listing
from storage.tables.column_roles import reference_headers, text_headers
from storage.tables.delimited import COMMAS_FIRST, TABS_FIRST, read_delimited, read_plain
from storage.tables.formats import SUFFIXES, TABLE_FILES
from storage.tables.headers import Column, column_key, spellings
from storage.tables.json_tables import read_json
from storage.tables.names import name_key
from storage.tables.rows import MAX_FILE_BYTES, cell_text, check_size
from storage.tables.table import Table, unwrapped
from storage.tables.text_files import read_text, refuse_fairseq_log, split_lines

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

    A file may also be a table with one column of texts, which for the first file is
    `first_column` if that is given. Tables that have questions or ids must agree on them.
    """
    files = [_texts(path, () if n else spellings(first_column)) for n, path in enumerate(paths)]
    lengths = [max((n for n, text in enumerate(f["text"], 1) if text), default=0) for f in files]
    for path, file, length in zip(paths, files, lengths, strict=True):
        if not length:
            raise InputError(f"{path.name} is empty; it needs one text a line.")
        if length > lengths[0] or len(file["text"]) < lengths[0]:
            raise InputError(
                f"{path.name} has {counted(length, 'text')} but {paths[0].name} has "
                f"{lengths[0]:,}; every file needs one a line, in the same order."
            )
    if "question" in spellings(first_column):
        files[0]["question"] = files[0]["text"]
    for column in ("question", "id"):
        _check_same_order(
            column, [(p, f[column]) for p, f in zip(paths, files, strict=True) if column in f]
        )
    return [file["text"][: lengths[0]] for file in files]


def _check_same_order(column: str, files: Sequence[tuple[Path, list[str]]]) -> None:
    for (one, expected), (other, cells) in pairwise(files):
        pairs = enumerate(zip(expected, cells, strict=False), start=1)
        if place := next((n for n, (a, b) in pairs if name_key(a) != name_key(b)), None):
            raise InputError(
                f"Text {place} of {other.name} has another {column} than that of {one.name}; "
                "put the files in the same order."
            )


def _texts(path: Path, names: Sequence[str]) -> dict[str, list[str]]:
    """The file's `text`, and its `question` and `id` if it is a table that has them."""
    _check_readable(path)
    if path.suffix.lower() not in SUFFIXES:
        lines = split_lines(_plain_text(path))
        check_size(path.name, len(lines), 1)
        refuse_fairseq_log(path, lines)
        return {"text": [unwrapped(line.strip()) for line in lines]}
    table = read_table(path)
    titles = list(table.frame.columns)
    if len(titles) == 1:
        return {"text": table[titles[0]].tolist()}
    header = table.header(*(names or _TEXT_COLUMNS))
    if not header and not names:
        likely = text_headers(table, []) or reference_headers(table)
        header = likely[0] if len(likely) == 1 else None
    if not header:
        raise InputError(
            f"{path.name} has several columns ({listing(titles)}); name the one to read "
            f"'{(names or _TEXT_COLUMNS)[0]}'."
        )
    found = {"text": header, "question": table.header("question"), "id": table.header("id")}
    return {name: table[title].tolist() for name, title in found.items() if title}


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
