"""SQuAD for question generation: from the sentence that holds an answer to its question.

Rajpurkar et al. 2016; XQuAD is 1,190 of its dev questions (Artetxe et al. 2020). CC BY-SA 4.0.
"""

import json
import re
from pathlib import Path

from medqu.data.corpora.downloads import PublicFile
from medqu.data.corpora.local_corpora import LocalCorpus
from medqu.data.pairs import Corpus, Pair
from storage.errors import InputError

_SQUAD = LocalCorpus("SQuAD", "squad", "https://rajpurkar.github.io/SQuAD-explorer/")
_XQUAD = PublicFile(
    "auxiliary",
    "google-deepmind/xquad",
    "7d30520c717524000f0d9d2f9c10a069acd9d285",
    "xquad.en.json",
    "e4c57d1c9143aaa1c5d265ba5987a65f4e69528d2a98f29d6e75019b10344f29",
)
_SENTENCE_BREAK = re.compile(r"(?<=[a-z0-9)\"”][.?!])\s+(?=[A-Z\"“])")


def read_squad() -> Corpus:
    return _read(_SQUAD.find("train-v1.1.json", "train-v2.0.json"))


def read_xquad() -> Corpus:
    return _read(_XQUAD.fetch())


def _read(file: Path) -> Corpus:
    try:
        pairs = [
            Pair(_sentence(paragraph["context"], answer), qa["question"].strip())
            for article in json.loads(file.read_bytes())["data"]
            for paragraph in article["paragraphs"]
            for qa in paragraph["qas"]
            for answer in qa["answers"][:1]
        ]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{file} is not in SQuAD's format; use the published file.") from None
    return Corpus("summarization", {"train": pairs})


def _sentence(context: str, answer: dict[str, str]) -> str:
    first = int(answer["answer_start"])
    breaks = [match.end() for match in _SENTENCE_BREAK.finditer(context)]
    start = max((offset for offset in breaks if offset <= first), default=0)
    end = min((offset for offset in breaks if offset >= first + len(answer["text"])), default=None)
    return context[start:end].strip()
