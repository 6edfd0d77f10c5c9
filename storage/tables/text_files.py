"""Turning a text file into text and lines."""

import math
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

import charset_normalizer

from storage.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference; Excel saves all three
_FAIRSEQ_LINE = re.compile(r"([DHTS])-\d+\t")
# The field with the text in each kind of line. D is H detokenized, so it is preferred.
_FAIRSEQ_FIELDS = {"D": 3, "H": 3, "T": 2, "S": 2}


def read_text(path: Path) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252."""
    matches = charset_normalizer.from_bytes(
        path.read_bytes(), cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    if not matches:
        raise InputError(
            f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252; save it again."
        )
    return str(min(matches, key=lambda match: _ENCODINGS.index(match.encoding))).lstrip("\ufeff")


def split_lines(text: str) -> list[str]:
    """Split at line ends only. `str.splitlines` also splits at characters found inside texts."""
    line_end = "\n" if "\n" in text else "\r"
    return [line.rstrip("\r") for line in text.removesuffix(line_end).split(line_end)]


def refuse_fairseq_log(path: Path, lines: Sequence[str]) -> None:
    """fairseq-generate prints its batches by length, so line n is not about question n."""
    found = {match[1] for match in map(_FAIRSEQ_LINE.match, lines) if match}
    for kind, field in _FAIRSEQ_FIELDS.items():
        if kind in found:
            raise InputError(
                f"{path.name} is raw output of fairseq-generate, whose lines are numbered and out "
                f"of order; extract the texts with: grep ^{kind}- {shlex.quote(path.name)} | "
                f"sort -t- -k2,2n | cut -f{field} > sorted.txt"
            )


def stream_lines(path: Path) -> Iterator[str]:
    """A UTF-8 file line by line, for published corpora that are too large to hold in memory."""
    try:
        with path.open(encoding="utf-8-sig") as text:
            yield from text
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; use the file as it was published.") from None
