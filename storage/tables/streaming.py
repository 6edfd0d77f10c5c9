"""Reading published corpora row by row, since some run to half a gigabyte."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from storage.errors import InputError
from storage.tables.delimited import delimited_rows
from storage.tables.headers import column_key, find_header
from storage.tables.json_tables import json_values, record_cells
from storage.tables.rows import top_rows
from storage.tables.text_files import stream_lines


def stream_records(path: Path, fields: Sequence[str], quoted: bool = False) -> Iterator[list[str]]:
    """These fields of each row of a JSON Lines file, or of a tab-separated one with a header."""
    records = _json_records(path) if path.suffix == ".jsonl" else _tab_records(path, fields, quoted)
    keys = {field: column_key(field) for field in fields}
    for number, record in records:
        if lacking := [field for field, key in keys.items() if key not in record]:
            raise InputError(f"{path}, row {number}: it has no '{lacking[0]}'; mend or remove it.")
        yield [record[key].strip() for key in keys.values()]


def _json_records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    for number, value in json_values(str(path), stream_lines(path)):
        if cells := record_cells(str(path), number, value):
            yield number, cells


def _tab_records(
    path: Path, fields: Sequence[str], quoted: bool
) -> Iterator[tuple[int, dict[str, str]]]:
    rows = delimited_rows(str(path), stream_lines(path), "\t", quoted, strict=False)
    top = top_rows(rows)
    start = find_header(top, fields)
    if start is None:
        raise InputError(
            f"{path} has no header with {', '.join(fields)} between tabs; "
            "use the file as it was published."
        )
    keys = [column_key(title) for title in top[start][1]]
    for number, cells in chain(top[start + 1 :], rows):
        yield number, dict(zip(keys, cells, strict=False))
