"""A collection's search terms: their IDF, and correcting misspelt names."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

from bm25s.stopwords import STOPWORDS_EN_PLUS
from rapidfuzz import process
from rapidfuzz.distance import OSA

from medqu.text.words import plain_words, stems, typos_allowed

STOP_TERMS = frozenset(stems(list(STOPWORDS_EN_PLUS)))


@dataclass(frozen=True)
class Vocabulary:
    """The words of a collection, and in how many of its topics each term occurs."""

    topic_count: int
    frequencies: dict[str, int]
    name_words: list[str]
    known_words: list[str]

    @classmethod
    def of(cls, names: Iterable[str], topics: Sequence[set[str]]) -> "Vocabulary":
        """From the topics' names, and the words in all of each topic's FAQs."""
        known_words = sorted(set().union(*topics))
        stem = dict(zip(known_words, stems(known_words), strict=True))
        frequencies = Counter(term for words in topics for term in {stem[w] for w in words})
        name_words = sorted(set(plain_words(" ".join(names))))
        return cls(len(topics), dict(frequencies), name_words, known_words)

    def idf(self, term: str) -> float:
        """Inverse document frequency, scaled to be 1 for an unknown term in any collection."""
        rarity = self.topic_count / (1 + self.frequencies.get(term, 0))
        return math.log1p(rarity) / math.log1p(self.topic_count)

    def terms(self, text: str) -> list[str]:
        """The text's terms in order, with misspelt names corrected and "heart burn" joined."""
        words = plain_words(text)
        corrected = {word: self._corrected(word) for word in set(words)}
        joined = [first + second for first, second in pairwise(words) if len(second) > 2]
        compounds = [word for word in joined if word in self._in_names]
        return stems([*(corrected[word] for word in words), *compounds])

    @cached_property
    def name_terms(self) -> set[str]:
        """The terms that occur in some topic's name."""
        return set(stems(self.name_words))

    @cached_property
    def _in_names(self) -> set[str]:
        return set(self.name_words)

    @cached_property
    def _known(self) -> set[str]:
        return set(self.known_words)

    @cached_property
    def _by_initial(self) -> dict[str, list[str]]:
        return {initial: list(words) for initial, words in groupby(self.name_words, lambda w: w[0])}

    def _corrected(self, word: str) -> str:
        """Only a word that the collection never uses, and only if one word is clearly nearest."""
        if not typos_allowed(word) or word in self._known or not word.isalpha():
            return word
        near = process.extract(
            word,
            self._by_initial.get(word[0], []),
            scorer=OSA.distance,
            score_cutoff=typos_allowed(word),
        )
        nearest = [match for match, distance, _ in near if distance == near[0][1]]
        return nearest[0] if len(set(stems(nearest))) == 1 else word
