"""HealthCareMagic and iCliniq, from the raw English files of MedDialog (Chen et al. 2020).

A record is a line `id=N`, a URL, a `Description` and a `Dialogue`. The patient's first turn is the
question and the description its summary.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from medqu.data.corpora.local_corpora import LocalCorpus
from medqu.data.pairs import Corpus, Pair
from medqu.data.splitting import question_key, split_groups
from storage.errors import InputError
from storage.tables.text_files import stream_lines

_ORIGIN = "https://github.com/UCSD-AI4H/Medical-Dialogue-System"
_RECORD = re.compile(r"id=\d+")
_HEADINGS = {"description", "dialogue", "patient:", "doctor:"}


def read_healthcaremagic() -> Corpus:
    corpus = LocalCorpus("HealthCareMagic", "meddialog", _ORIGIN)
    return _read([corpus.find(f"healthcaremagic_dialogue_{n}.txt") for n in range(1, 5)])


def read_icliniq() -> Corpus:
    return _read([LocalCorpus("iCliniq", "meddialog", _ORIGIN).find("icliniq_dialogue.txt")])


def _read(files: list[Path]) -> Corpus:
    """The files' pairs, deduplicated by question and split 8:1:1."""
    distinct: dict[str, list[Pair]] = {}
    for file in files:
        for parts in _records(file):
            chq, faq = (" ".join(parts.get(name, ())) for name in ("patient:", "description"))
            pair = Pair(chq, faq.removeprefix("Q. "))
            if (key := question_key(pair)) and any(map(str.isalnum, pair.faq)):
                distinct.setdefault(key, [pair])
    if not distinct:
        raise InputError(f"{files[0]} has no dialogue with a description; use MedDialog's file.")
    return Corpus("summarization", split_groups(distinct))


def _records(file: Path) -> Iterator[dict[str, list[str]]]:
    """Each record's lines under the first of each heading."""
    parts: dict[str, list[str]] = {}
    current: list[str] = []
    for line in filter(None, map(str.strip, stream_lines(file))):
        if _RECORD.fullmatch(line):
            yield parts
            parts, current = {}, []
        elif line.lower() in _HEADINGS:
            current = []
            parts.setdefault(line.lower(), current)
        else:
            current.append(line)
    yield parts
