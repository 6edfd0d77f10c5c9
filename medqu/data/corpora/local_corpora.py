"""Corpora that may not be redistributed, or are too large to fetch: users bring their own copy."""

import csv
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from medqu.cache import cache_folder
from storage.errors import InputError
from storage.tables.reading import column_key

_TITLE_ROWS = 20
_REQUOTED = re.compile(r'"((?:[^"]*"")+[^"]*)"')  # as a spreadsheet saves a cell that has quotes


class MissingCorpus(InputError):
    """The user has not brought this corpus."""

    def __init__(self, corpus: "LocalCorpus", file: Path) -> None:
        super().__init__(f"{corpus.name} is not here; get it from {corpus.origin} and save {file}.")
        self.name = corpus.name


@dataclass(frozen=True)
class LocalCorpus:
    """A corpus, its subfolder of the data folder, and where to get it."""

    name: str
    folder: str
    origin: str

    def find(self, *names: str) -> Path:
        """The first of these files that is there."""
        folder = Path(os.environ.get("MEDQU_DATA") or cache_folder() / "data", self.folder)
        for name in names:
            if (folder / name).is_file():
                return folder / name
        raise MissingCorpus(self, folder / names[0])


def lines(path: Path) -> Iterator[str]:
    """A text file line by line, since some of these run to half a gigabyte."""
    try:
        with path.open(encoding="utf-8-sig") as text:
            yield from text
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; use the file as it was published.") from None


def records(path: Path, fields: Sequence[str], quoted: bool = False) -> Iterator[list[str]]:
    """These fields of each row of a JSON Lines file, or of a tab-separated one with a header."""
    rows = _json_rows(path) if path.suffix == ".jsonl" else _tab_rows(path, fields, quoted)
    wanted = list(map(column_key, fields))
    for number, row in rows:
        for field, key in zip(fields, wanted, strict=True):
            if key not in row:
                raise InputError(f"Line {number} of {path} has no '{field}'; mend or remove it.")
        yield [str(row[key] or "").strip() for key in wanted]


Rows = Iterable[tuple[int, dict[str, object]]]


def _json_rows(path: Path) -> Rows:
    for number, line in enumerate(lines(path), start=1):
        try:
            row = {column_key(k): v for k, v in json.loads(line).items()} if line.strip() else {}
        except (ValueError, AttributeError):
            raise InputError(f"Line {number} of {path} is no JSON object; mend it.") from None
        if row:
            yield number, row


def _tab_rows(path: Path, fields: Sequence[str], quoted: bool) -> Rows:
    reader = csv.reader(lines(path), delimiter="\t", quotechar='"' if quoted else None)
    filled = (cells for cells in reader if "".join(cells).strip())
    top = (list(map(column_key, cells)) for cells in islice(filled, _TITLE_ROWS))
    try:
        if not (header := next((row for row in top if {*map(column_key, fields)} <= {*row}), None)):
            raise InputError(
                f"{path} has no header with {', '.join(fields)} between tabs; "
                "use the file as it was published."
            )
        for cells in filled:
            texts = cells if quoted else map(_unquoted, cells)
            yield reader.line_num, dict(zip(header, texts, strict=False))
    except csv.Error:
        raise InputError(f"A quote before line {reader.line_num} of {path} never ends.") from None


def _unquoted(cell: str) -> str:
    requoted = _REQUOTED.fullmatch(cell)
    return requoted[1].replace('""', '"') if requoted else cell
