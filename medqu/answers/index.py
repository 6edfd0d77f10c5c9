"""Finding the FAQs that may answer a question: first their topic, then what they ask about it.

BM25 searches the topics' names and synonyms, and sentence embeddings their titles.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import bm25s
import numpy as np
from numpy.typing import NDArray

from medqu.answers.brands import with_generics
from medqu.answers.embeddings import embed
from medqu.answers.needs import GENERAL, Need, needs_of
from medqu.answers.topics import ACRONYM, Name, names_of, title, topics_of
from medqu.answers.vocabulary import Vocabulary
from medqu.data.faqs import Faq
from medqu.inference.onnx.minilm import Vectors
from medqu.text.cleaning import prepare
from storage.errors import InputError

_NAMES_SEARCHED, _TITLES_SEARCHED, _TOPICS_KEPT = 200, 10, 10
_MOST_NEEDS = 4
_IN_CLAUSE, _IN_SUMMARY, _IN_ORIGINAL = 1.0, 0.85, 0.25  # what a term is worth where it is found
_LEAST_COVERED = 0.4  # of a topic's name, by IDF: "heart" alone does not name "heart block"
# The cosine at which a topic needs no word in common. A clinic's questions are few and general
# ("insurance" for "Aetna"), so the entailment model is left to turn them down.
_ALIKE_NAME, _ALIKE_QUESTION = 0.62, 0.1
_UNLIKE = 0.33  # below this, part of a name is there by chance: "long covid" and "long bones"
_MEANING = 0.6  # the embeddings' share of a topic's score
_AS_WRITTEN = 0.33  # the original's share of it, since a summary can name the wrong topic
_SCATTERED = 0.75  # the factor for a name whose words stand apart
_ONLY_A_LIST = "These resources address the diagnosis or management"  # 1,085 of MedQuAD's answers
_ASKED, _SECOND_BEST, _GENERAL = 1.4, 1.35, 1.2  # factors for an FAQ's type


@dataclass(frozen=True)
class Candidate:
    """An FAQ, and the name or synonym by which its topic was found."""

    faq: Faq
    name: str
    score: float


class _Mention(NamedTuple):
    """How well a topic's name is matched by the question's words."""

    score: float
    name: str
    whole: bool = False  # all of it is in the summary


class FaqIndex:
    """A searchable collection of FAQs."""

    def __init__(
        self,
        faqs: Sequence[Faq],
        names: list[Name],
        vocabulary: Vocabulary,
        bm25: Any,
        titles: Vectors,
    ) -> None:
        self.faqs, self._names, self._vocabulary, self._bm25 = faqs, names, vocabulary, bm25
        self._topics, self._titles = topics_of(faqs), titles

    @classmethod
    def build(
        cls, faqs: Sequence[Faq], advance: Callable[[float], None] = lambda share: None
    ) -> "FaqIndex":
        topics = topics_of(faqs)
        if not (names := list(names_of(topics))):
            raise InputError("No question in the collection has a word to search by; add some.")
        bm25 = bm25s.BM25()
        bm25.index([name.terms for name in names], show_progress=False)
        texts = [" ".join(f"{faq.question} {faq.answer}" for faq in topic) for topic in topics]
        vocabulary = Vocabulary.of((name.text for name in names), texts)
        return cls(faqs, names, vocabulary, bm25, embed(list(map(title, topics)), advance))

    def save(self, folder: Path) -> None:
        self._bm25.save(folder, show_progress=False)
        np.save(folder / "titles.npy", self._titles)
        tables = (self.faqs, self._names, [self._vocabulary])
        parts = [[list(vars(row).values()) for row in rows] for rows in tables]
        (folder / "faqs.json").write_text(json.dumps(parts), "utf-8")

    @classmethod
    def load(cls, folder: Path) -> "FaqIndex":
        faqs, names, (vocabulary,) = json.loads((folder / "faqs.json").read_bytes())
        return cls(
            [Faq(q, a, url, source, tuple(ns), *rest) for q, a, url, source, ns, *rest in faqs],
            [Name(*name) for name in names],
            Vocabulary(*vocabulary),
            bm25s.BM25.load(folder, show_progress=False),
            np.load(folder / "titles.npy"),
        )

    def search(self, summary: str, original: str = "") -> list[list[Candidate]]:
        """For each thing that the summary asks, candidates in order of promise."""
        # In a message in capitals ALL is a word, and in a signature MD is no disease.
        acronyms = re.findall(r"\w+", "" if summary.isupper() else summary)
        acronyms += re.findall(r"\w{3,}", "" if original.isupper() else original)
        needs = needs_of(summary)[:_MOST_NEEDS]
        summary, original = with_generics(summary), with_generics(original)
        of_original, of_summary = map(self._vocabulary.terms, (original, summary))
        worth = dict.fromkeys(of_original, _IN_ORIGINAL) | dict.fromkeys(of_summary, _IN_SUMMARY)
        running = f" {' '.join([*of_original, '|', *of_summary])} "
        nearest = sorted({*self._nearest_names(of_original), *self._nearest_names(of_summary)})
        names = [
            (name, f" {' '.join(name.terms)} " in running)
            for name in map(self._names.__getitem__, nearest)
            if name.text in acronyms or not ACRONYM.fullmatch(name.text)
        ]
        clauses = [with_generics(need.clause) for need in needs]
        message, whole, *parts = self._cosines([prepare(original) or summary, summary, *clauses])
        as_written = dict.fromkeys(of_original or of_summary, _IN_CLAUSE)
        written = self._likely_topics(self._named_topics(names, as_written), message)
        found = []
        for need, clause, part in zip(needs, clauses, parts, strict=True):
            in_clause = dict.fromkeys(self._vocabulary.terms(clause), _IN_CLAUSE)
            named = self._named_topics(names, worth | in_clause)
            asked = self._likely_topics(named, np.maximum(whole, part))
            found.append(self._ranked(asked, written, need))
        return found

    def _cosines(self, texts: list[str]) -> list[Vectors]:
        """Of each text with every title. A summary with one need is its own clause."""
        distinct = list(dict.fromkeys(texts))
        # Not by BLAS, whose threads would go on spinning while the model needs the cores.
        cosines = np.einsum("td,qd->qt", self._titles, embed(distinct))
        return [cosines[distinct.index(text)] for text in texts]

    def _nearest_names(self, terms: list[str]) -> list[int]:
        if not (known := [term for term in dict.fromkeys(terms) if term in self._vocabulary.idf]):
            return []
        scores = self._bm25.get_scores(known)
        return _highest(scores, np.flatnonzero(scores), _NAMES_SEARCHED)

    def _named_topics(
        self, names: list[tuple[Name, bool]], worth: dict[str, float]
    ) -> dict[int, _Mention]:
        """Each topic's best score and name. `names` come with whether each stood as one phrase."""
        idf = self._vocabulary.idf
        best: dict[int, _Mention] = {}
        for name, as_phrase in names:
            shared = [term for term in name.terms if term in worth]
            covered = sum(idf[term] for term in shared) / sum(idf[term] for term in name.terms)
            if not shared or (covered < _LEAST_COVERED and self._topics[name.topic][0].names):
                continue
            score = covered**2 * sum(idf[term] * worth[term] for term in shared)
            score *= name.weight * (1 if as_phrase else _SCATTERED)
            if name.topic not in best or score > best[name.topic].score:
                whole = all(worth.get(term, 0) >= _IN_SUMMARY for term in name.terms)
                best[name.topic] = _Mention(score, name.text, whole)
        return best

    def _likely_topics(self, named: dict[int, _Mention], alike: Vectors) -> dict[int, _Mention]:
        """Topics by their words and meaning together, with scores up to one."""
        least = _ALIKE_NAME if self.faqs[0].names else _ALIKE_QUESTION
        similar = _highest(alike, np.flatnonzero(alike >= least), _TITLES_SEARCHED)
        topics = {topic: _Mention(0, title(self._topics[topic])) for topic in similar} | named
        top = max((mention.score for mention in named.values()), default=1.0)
        most_alike = max(least, float(alike.max()))
        return {
            topic: _Mention(
                (1 - _MEANING) * score / top + _MEANING * alike[topic] / most_alike, name
            )
            for topic, (score, name, whole) in topics.items()
            if whole or alike[topic] >= min(least, _UNLIKE)
        }

    def _ranked(
        self, asked: dict[int, _Mention], written: dict[int, _Mention], need: Need
    ) -> list[Candidate]:
        """The FAQs of the topics that the summary and the original point to."""
        scores: dict[int, float] = defaultdict(float)
        for share, mentions in ((1 - _AS_WRITTEN, asked), (_AS_WRITTEN, written)):
            for topic, mention in mentions.items():
                scores[topic] += share * float(mention.score)
        topics = written | asked
        candidates = [
            Candidate(faq, topics[topic].name, scores[topic] * _fit(faq, need))
            for topic in sorted(scores, key=lambda topic: -scores[topic])[:_TOPICS_KEPT]
            for faq in self._topics[topic]
        ]
        return sorted(candidates, key=lambda c: (-round(c.score, 4), _emptiness(c.faq)))


def interleaved(lists: Sequence[Sequence[Candidate]]) -> list[Candidate]:
    """The best of each list, then the second best of each, and so on; no FAQ twice."""
    merged: dict[Faq, Candidate] = {}
    for tier in zip_longest(*lists):
        for candidate in sorted(filter(None, tier), key=lambda candidate: -candidate.score):
            merged.setdefault(candidate.faq, candidate)
    return list(merged.values())


def _highest(scores: Vectors, among: NDArray[np.intp], count: int) -> list[int]:
    return list(among[np.argsort(-scores[among], kind="stable")[:count]].tolist())


def _emptiness(faq: Faq) -> tuple[bool, bool]:
    """Among equals, an answer comes first, then a link, then a list of other pages' titles."""
    return faq.answer.startswith(_ONLY_A_LIST), not faq.answer


def _fit(faq: Faq, need: Need) -> float:
    if faq.kind in need.kinds:
        return _ASKED if faq.kind == need.kinds[0] else _SECOND_BEST
    return _GENERAL if faq.kind in GENERAL else 1.0
