"""Quora's duplicate questions, selected as in Ben Abacha and Demner-Fushman 2019."""

import re
from collections.abc import Iterable

from medqu.data.corpora import medquad
from medqu.data.corpora.local_corpora import LocalCorpus
from medqu.data.faqs import Faq
from medqu.data.pairs import Corpus, Pair
from medqu.text.near_duplicates import words
from storage.tables.streaming import stream_records

_QUORA = LocalCorpus(
    "Quora Question Pairs",
    "quora",
    "https://quoradata.quora.com/First-Quora-Dataset-Release-Question-Pairs",
)
_SENTENCE_BREAK = re.compile(r"(?:[?!]|(?<!\b[A-Za-z])(?<!\b(?:Dr|Mr|Ms|vs))\.)\s+(?=\w)")
_MAX_NAME_WORDS = 6
_MIN_FOCUS_LENGTH, _MIN_SYNONYM_LENGTH = 4, 8  # in letters; shorter ones are acronyms and slang


def read() -> Corpus:
    """Medical questions of several sentences, each summarized by a one-sentence duplicate."""
    file = _QUORA.find("quora_duplicate_questions.tsv")
    rows = stream_records(file, ["question1", "question2", "is_duplicate"], quoted=True)
    names, pairs = _medical_names(medquad.read_faqs()), []
    for first, second, duplicate in rows:
        for long, short in ((first, second), (second, first)) if duplicate == "1" else ():
            shortened = _SENTENCE_BREAK.search(long) and not _SENTENCE_BREAK.search(short)
            if shortened and (_mentions(long, names) or _mentions(short, names)):
                pairs.append(Pair(long, short))
    return Corpus("summarization", {"train": pairs})


def _medical_names(faqs: Iterable[Faq]) -> set[tuple[str, ...]]:
    """MedQuAD's foci and synonyms, in place of the paper's MetaMapLite."""
    return {
        words(name)
        for names in {faq.names for faq in faqs}
        for number, name in enumerate(names)
        if len(name) >= (_MIN_SYNONYM_LENGTH if number else _MIN_FOCUS_LENGTH)
    }


def _mentions(text: str, names: set[tuple[str, ...]]) -> bool:
    found, sizes = words(text), range(1, _MAX_NAME_WORDS + 1)
    return any(found[n : n + size] in names for n in range(len(found)) for size in sizes)
