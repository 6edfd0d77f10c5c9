"""JSON and JSON Lines, in the shapes that scripts, pandas and `datasets` write."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from storage.errors import InputError
from storage.tables.headers import Column, absent, column_key
from storage.tables.rows import cell_text, check_size
from storage.tables.table import Table, list_table, tabulate, unwrapped
from storage.tables.text_files import split_lines

# Numbers stay as written, so that the id 1.10 is not 1.1. NaN is how Python writes a blank.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None)


def json_values(name: str, lines: Iterable[str]) -> Iterator[tuple[int, Any]]:
    """Each line of JSON Lines that is not blank, with its number."""
    for number, line in enumerate(lines, start=1):
        if line.strip():
            try:
                yield number, _DECODER.decode(line)
            except (ValueError, RecursionError):
                raise _no_object(name, number) from None


def record_cells(name: str, number: int, record: object) -> dict[str, str]:
    """An object's values as text, by `column_key`."""
    if not isinstance(record, dict):
        raise _no_object(name, number)
    cells = {column_key(cell_text(key)): cell_text(value) for key, value in record.items()}
    if len(cells) < len(record):
        raise InputError(f"{name}, row {number}: two keys have the same name; rename one.")
    return cells


def read_json(name: str, text: str, required: Sequence[Column], by_line: bool) -> Table:
    """Read records, or a list of texts. Either extension may hold either format."""
    try:
        document = _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and not by_line and error.msg != "Extra data":
            raise InputError(
                f"{name}, line {error.lineno}: this is not valid JSON ({error.msg}); mend it."
            ) from None
        lines = split_lines(text)
        check_size(name, len(lines) - lines.count(""), 0)
        return _tabulate(name, dict(json_values(name, lines)), required)
    one_record = by_line and isinstance(document, dict)
    records = [document] if one_record else _records(name, document, required)
    return _tabulate(name, dict(enumerate(records, start=1)), required)


def _records(name: str, document: Any, required: Sequence[Column]) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    lists = [value for value in values if isinstance(value, list) and value]
    of_records = [value for value in lists if isinstance(value[0], dict)]
    names_columns = bool(required) and not absent(required, document)
    try:
        if isinstance(document.get("columns"), list) and "data" in document:  # pandas' "split"
            return [dict(zip(document["columns"], row, strict=True)) for row in document["data"]]
        if len(of_records) == 1 and not (names_columns and len(lists) == len(values) > 1):
            return of_records[0]  # such as {"version": 1, "data": [...]}
        if lists and len(lists) == len(values):
            return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
    except (ValueError, TypeError):
        raise InputError(
            f"{name} has lists of different lengths; give each row every cell."
        ) from None
    if not values or not all(isinstance(value, dict) for value in values):
        return [document]
    if names_columns or all(row.isdecimal() for row in values[0]):  # pandas' default, by column
        rows = dict.fromkeys(chain.from_iterable(values))
        check_size(name, len(rows), len(values))
        return [{column: cells.get(row) for column, cells in document.items()} for row in rows]
    return [
        record if "id" in map(column_key, record) else {"id": key, **record}
        for key, record in document.items()
    ]


def _tabulate(name: str, records: Mapping[int, Any], required: Sequence[Column]) -> Table:
    check_size(name, len(records), 0)
    if len(required) <= 1 and (texts := _texts(records)):
        return list_table(name, texts.items(), required)
    cells = {number: record_cells(name, number, record) for number, record in records.items()}
    keys = dict.fromkeys(chain.from_iterable(records.values()))
    headers = {column_key(title): title for title in map(cell_text, keys)}
    check_size(name, len(records), len(headers))
    rows = ((n, [row.get(key, "") for key in headers]) for n, row in cells.items() if row)
    return tabulate(name, chain([(0, list(headers.values()))], rows), required)


def _texts(records: Mapping[int, Any]) -> dict[int, str]:
    """The texts, if every record is one or is a pipeline's list around one."""
    if any(isinstance(record, dict) for record in records.values()):
        return {}
    texts = {number: unwrapped(cell_text(record)) for number, record in records.items()}
    lists = (number for number, record in records.items() if isinstance(record, list))
    return {} if any(texts[number] == cell_text(records[number]) for number in lists) else texts


def _no_object(name: str, number: int) -> InputError:
    return InputError(f"{name}, row {number}: each row must be one JSON object.")
