"""Hybrid retrieval: by the embeddings of topics' titles, by topics' names, and by BM25 on text."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import bm25s
import numpy as np

from medqu.answers.embeddings import embed
from medqu.answers.query import Query
from medqu.answers.topics import ACRONYM, Name, names_of, title, topics_of
from medqu.answers.vocabulary import STOP_TERMS, Vocabulary
from medqu.data.faqs import Faq
from medqu.inference.onnx.minilm import Vectors
from medqu.text.words import plain_words, stems
from storage.errors import InputError

_RETRIEVED = 12  # topics by each method
_OPENING = 1000  # characters of an answer; more than the encoder reads
_FEW_FAQS = 10


@dataclass(frozen=True)
class Retrieved:
    """The topics found for a query, and the scores by which they were found."""

    topics: list[int]
    title_cosines: Vectors  # of the query with every topic's title
    cosines: Vectors  # with its title or an everyday synonym, whichever is nearer
    message_cosines: Vectors
    answer_cosines: Vectors  # with every answer of a table
    term_scores: dict[str, Vectors]  # each keyword's BM25 score in every FAQ
    bm25: Vectors  # their sum


class FaqIndex:
    """A searchable collection of FAQs."""

    def __init__(
        self,
        faqs: Sequence[Faq],
        names: list[Name],
        vocabulary: Vocabulary,
        bm25: Any,
        vectors: Vectors,
    ) -> None:
        """`vectors` are the topics' titles, then the `everyday` names, then a table's answers."""
        self.faqs, self.vocabulary, self.vectors = faqs, vocabulary, vectors
        self.topics, self._bm25 = topics_of(faqs), bm25
        self._synonym_topics = np.array([name.topic for name in names if name.everyday], int)
        self._topic_of = {place: n for n, places in enumerate(self.topics) for place in places}
        self.names: list[list[Name]] = [[] for _ in self.topics]
        self._names_with: dict[str, list[Name]] = {}
        for name in names:
            self.names[name.topic].append(name)
            for term in name.terms:
                self._names_with.setdefault(term, []).append(name)

    @classmethod
    def build(
        cls, faqs: Sequence[Faq], advance: Callable[[float], None] = lambda share: None
    ) -> "FaqIndex":
        """`advance` is called with shares of the work that add up to 1."""
        topics = topics_of(faqs)
        names = [name for n, places in enumerate(topics) for name in names_of(faqs[places[0]], n)]
        if not any(name.terms for name in names):
            raise InputError("No question in the collection has a word to search by; add some.")
        words = [plain_words(" ".join([faq.question, *faq.names, faq.answer])) for faq in faqs]
        topic_words = [{word for place in places for word in words[place]} for places in topics]
        vocabulary = Vocabulary.of((name.text for name in names), topic_words)
        advance(0.1)
        stem = dict(zip(vocabulary.known_words, stems(vocabulary.known_words), strict=True))
        bm25 = bm25s.BM25()
        bm25.index([[stem[word] for word in text] for text in words], show_progress=False)
        advance(0.1)
        titles = [title(faqs[places[0]]) for places in topics]
        synonyms = [name.text for name in names if name.everyday]
        # MedQuAD has too many answers to embed, and its names and types say what each is about.
        answers = [(faq.answer or faq.question)[:_OPENING] for faq in faqs if not faq.names]
        vectors = embed([*titles, *synonyms, *answers], lambda share: advance(0.8 * share))
        return cls(faqs, names, vocabulary, bm25, vectors)

    def save(self, folder: Path) -> None:
        self._bm25.save(folder, show_progress=False)
        np.save(folder / "vectors.npy", self.vectors)
        tables = (self.faqs, [name for names in self.names for name in names], [self.vocabulary])
        parts = [
            [[getattr(row, field) for field in row.__dataclass_fields__] for row in rows]
            for rows in tables
        ]
        (folder / "faqs.json").write_text(json.dumps(parts), "utf-8")

    @classmethod
    def load(cls, folder: Path) -> "FaqIndex":
        faqs, names, (vocabulary,) = json.loads((folder / "faqs.json").read_bytes())
        return cls(
            [Faq(q, a, url, source, tuple(ns), *rest) for q, a, url, source, ns, *rest in faqs],
            [Name(*name) for name in names],
            Vocabulary(*vocabulary),
            bm25s.BM25.load(folder, show_progress=False),
            np.load(folder / "vectors.npy"),
        )

    @property
    def has_topics(self) -> bool:
        """Whether FAQs name their focus and type, as MedQuAD's do and a table's do not."""
        return bool(self.faqs[0].names)

    def retrieve(self, query: Query) -> Retrieved:
        """The best topics by each method together."""
        # Not by BLAS, whose threads would go on spinning while the model needs the cores.
        vectors = np.stack([query.vector, query.message_vector])
        of_names = np.einsum("nd,qd->qn", self._name_vectors, self._centred(vectors))
        title_cosines = of_names[0, : len(self.topics)]
        cosines, message_cosines = map(self._best_of_each_topic, of_names)
        answer_cosines = np.einsum("nd,d->n", self.vectors[len(self._name_vectors) :], query.vector)
        known = [term for term in query.keywords if term in self.vocabulary.frequencies]
        term_scores = {term: self._bm25.get_scores([term]) for term in known}
        bm25 = sum(term_scores.values(), np.zeros(len(self.faqs), np.float32))
        topics = {
            *_highest(cosines),
            *_highest(message_cosines),
            *(self._topic_of[place] for place in _highest(answer_cosines)),
            *self._named_topics(query, query.terms),
            *self._named_topics(query, query.message_terms),
            *(self._topic_of[place] for place in _highest(bm25) if bm25[place]),
        }
        return Retrieved(
            sorted(topics),
            title_cosines,
            cosines,
            message_cosines,
            answer_cosines,
            term_scores,
            bm25,
        )

    def name_match(self, name: Name, terms: set[str], query: Query) -> tuple[float, float]:
        """The share of the name that is among `terms`, by IDF, and the IDF of that part."""
        if name.text not in query.acronyms and ACRONYM.fullmatch(name.text):
            return 0.0, 0.0
        found = sum(self.vocabulary.idf(term) for term in name.terms if term in terms)
        return (found / sum(map(self.vocabulary.idf, name.terms)) if found else 0.0), found

    @cached_property
    def _name_vectors(self) -> Vectors:
        return self._centred(self.vectors[: len(self.topics) + len(self._synonym_topics)])

    def _centred(self, vectors: Vectors) -> Vectors:
        """Without what a table's questions all share, such as their one disease.

        The mean of a few questions says little, so it is shrunk.
        """
        if self.has_topics:
            return vectors
        shared = self.vectors[: len(self.topics)].sum(axis=0) / (len(self.topics) + _FEW_FAQS)
        return (vectors - shared) / np.linalg.norm(vectors - shared, axis=1, keepdims=True)

    def _best_of_each_topic(self, scores: Vectors) -> Vectors:
        best = scores[: len(self.topics)].copy()
        np.maximum.at(best, self._synonym_topics, scores[len(self.topics) :])
        return best

    def _named_topics(self, query: Query, terms: Iterable[str]) -> list[int]:
        present, scores = set(terms), dict[int, float]()
        names = {id(n): n for term in present - STOP_TERMS for n in self._names_with.get(term, [])}
        for name in names.values():
            share, found = self.name_match(name, present, query)
            scores[name.topic] = max(scores.get(name.topic, 0), share**2 * found)
        return sorted(scores, key=lambda topic: (-scores[topic], topic))[:_RETRIEVED]


def _highest(scores: Vectors) -> list[int]:
    return list(np.argsort(-scores, kind="stable")[:_RETRIEVED].tolist())
