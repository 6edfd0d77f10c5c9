"""Finding the FAQs that may answer a question: first their topic, then what they ask about it.

BM25 searches the topics' names and synonyms. An FAQ with no topic is named by its own question.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

import bm25s
import numpy as np

from medqu.answers.needs import GENERAL, Need, needs_of
from medqu.answers.terms import Vocabulary, plain_words, stems
from medqu.data.faqs import Faq
from storage.errors import InputError

_NAMES_SEARCHED = 200
_MOST_NEEDS = 4
_IN_CLAUSE, _IN_SUMMARY, _IN_ORIGINAL = 1.0, 0.85, 0.5  # what a term is worth where it is found
_LEAST_COVERED = 0.6  # of a topic's name, by IDF: "heart" alone does not name "heart block"
_SYNONYM, _SCATTERED = 0.9, 0.75  # factors for a synonym, and for a name whose words stand apart
_ASKED, _SECOND_BEST, _GENERAL = 1.6, 1.5, 1.3  # factors for an FAQ's type
_ACRONYM = re.compile(r"[A-Z0-9]{1,5}")


@dataclass(frozen=True)
class Candidate:
    """An FAQ, and the name or synonym by which its topic was found."""

    faq: Faq
    name: str
    score: float


@dataclass(frozen=True)
class _Name:
    text: str
    terms: list[str]
    topic: int
    weight: float


class FaqIndex:
    """A searchable collection of FAQs."""

    def __init__(
        self, faqs: Sequence[Faq], names: list[_Name], vocabulary: Vocabulary, bm25: Any
    ) -> None:
        self.faqs, self._names, self._vocabulary, self._bm25 = faqs, names, vocabulary, bm25
        self._topics = _topics(faqs)

    @classmethod
    def build(cls, faqs: Sequence[Faq]) -> "FaqIndex":
        names, topics = [], _topics(faqs)
        for topic, (first, *_) in enumerate(topics):
            for number, listed in enumerate(first.names or [first.question]):
                # "Chronic fatigue syndrome (CFS)" is two names.
                aliases = re.findall(r"\((.+?)\)", listed) if first.names else []
                main = re.sub(r"\s*\(.+?\)", "", listed) if aliases else listed
                for text in [main, *filter(_ACRONYM.fullmatch, aliases)]:
                    if terms := list(dict.fromkeys(stems(plain_words(text)))):
                        names.append(_Name(text, terms, topic, _SYNONYM if number else 1.0))
        if not names:
            raise InputError("No question in the collection has a word to search by; add some.")
        bm25 = bm25s.BM25()
        bm25.index([name.terms for name in names], show_progress=False)
        texts = [" ".join(f"{faq.question} {faq.answer}" for faq in topic) for topic in topics]
        return cls(faqs, names, Vocabulary.of((name.text for name in names), texts), bm25)

    def save(self, folder: Path) -> None:
        self._bm25.save(folder, show_progress=False)
        tables = (self.faqs, self._names, [self._vocabulary])
        parts = [[list(vars(row).values()) for row in rows] for rows in tables]
        (folder / "faqs.json").write_text(json.dumps(parts), "utf-8")

    @classmethod
    def load(cls, folder: Path) -> "FaqIndex":
        faqs, names, (vocabulary,) = json.loads((folder / "faqs.json").read_bytes())
        return cls(
            [Faq(q, a, url, source, tuple(ns), *rest) for q, a, url, source, ns, *rest in faqs],
            [_Name(*name) for name in names],
            Vocabulary(*vocabulary),
            bm25s.BM25.load(folder, show_progress=False),
        )

    def search(self, summary: str, original: str = "") -> list[list[Candidate]]:
        """For each thing that the summary asks, candidates in order of promise."""
        of_original, of_summary = map(self._vocabulary.terms, (original, summary))
        worth = dict.fromkeys(of_original, _IN_ORIGINAL) | dict.fromkeys(of_summary, _IN_SUMMARY)
        running = f" {' '.join([*of_original, '|', *of_summary])} "
        # In a message in capitals ALL is a word, and in a signature MD is no disease.
        acronyms = re.findall(r"\w+", "" if summary.isupper() else summary)
        acronyms += re.findall(r"\w{3,}", "" if original.isupper() else original)
        nearest = sorted({*self._nearest_names(of_original), *self._nearest_names(of_summary)})
        names = [
            (name, f" {' '.join(name.terms)} " in running)
            for name in map(self._names.__getitem__, nearest)
            if name.text in acronyms or not _ACRONYM.fullmatch(name.text)
        ]
        found = []
        for need in needs_of(summary)[:_MOST_NEEDS]:
            in_clause = dict.fromkeys(self._vocabulary.terms(need.clause), _IN_CLAUSE)
            found.append(self._ranked(names, worth | in_clause, need))
        return found

    def _nearest_names(self, terms: list[str]) -> list[int]:
        if not (known := [term for term in dict.fromkeys(terms) if term in self._vocabulary.idf]):
            return []
        scores = self._bm25.get_scores(known)
        hits = np.flatnonzero(scores)
        return list(hits[np.argsort(-scores[hits], kind="stable")[:_NAMES_SEARCHED]].tolist())

    def _ranked(
        self, names: list[tuple[_Name, bool]], worth: dict[str, float], need: Need
    ) -> list[Candidate]:
        """`names` come with whether the patient wrote each as one phrase."""
        idf = self._vocabulary.idf
        best: dict[int, tuple[float, str]] = {}
        for name, as_phrase in names:
            shared = [term for term in name.terms if term in worth]
            covered = sum(idf[term] for term in shared) / sum(idf[term] for term in name.terms)
            if covered < _LEAST_COVERED and self._topics[name.topic][0].names:
                continue
            score = covered**2 * sum(idf[term] * worth[term] for term in shared)
            score *= name.weight * (1 if as_phrase else _SCATTERED)
            if score > best.get(name.topic, (0.0,))[0]:
                best[name.topic] = (score, name.text)
        top = max((score for score, _ in best.values()), default=0)
        candidates = [
            Candidate(faq, found_by, score / top * _fit(faq, need))
            for topic, (score, found_by) in best.items()
            if score >= top / 4
            for faq in self._topics[topic]
        ]
        # Among equals, an answer that can be shown comes before a link.
        return sorted(
            candidates, key=lambda candidate: (-candidate.score, not candidate.faq.answer)
        )


def interleaved(lists: Sequence[Sequence[Candidate]]) -> list[Candidate]:
    """The best of each list, then the second best of each, and so on; no FAQ twice."""
    merged: dict[Faq, Candidate] = {}
    for tier in zip_longest(*lists):
        for candidate in sorted(filter(None, tier), key=lambda candidate: -candidate.score):
            merged.setdefault(candidate.faq, candidate)
    return list(merged.values())


def _topics(faqs: Sequence[Faq]) -> list[list[Faq]]:
    topics: dict[object, list[Faq]] = {}
    for faq in faqs:
        topics.setdefault(faq.names or faq.question, []).append(faq)
    return list(topics.values())


def _fit(faq: Faq, need: Need) -> float:
    if faq.kind in need.kinds:
        return _ASKED if faq.kind == need.kinds[0] else _SECOND_BEST
    return _GENERAL if faq.kind in GENERAL else 1.0
