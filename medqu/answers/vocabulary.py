"""A collection's search terms: their IDF, and correcting misspelt names."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from rapidfuzz import process
from rapidfuzz.distance import OSA

from medqu.text.words import plain_words, stems, typos_allowed


@dataclass(frozen=True)
class Vocabulary:
    """The words of a collection."""

    idf: dict[str, float]  # of each term in a topic's name
    topic_words: list[str]
    known_words: list[str]

    @classmethod
    def of(cls, names: Iterable[str], texts: Sequence[str]) -> "Vocabulary":
        """A term is weighed by how few of the texts use it: "new" is rare only among names."""
        topic_words = sorted(set(plain_words(" ".join(names))))
        counts = Counter(word for text in texts for word in set(plain_words(text)))
        used: Counter[str] = Counter()
        for stem, count in zip(stems(list(counts)), counts.values(), strict=True):
            used[stem] = max(used[stem], count)
        idf = {term: math.log(1 + len(texts) / (1 + used[term])) for term in stems(topic_words)}
        return cls(idf, topic_words, sorted({*counts, *topic_words}))

    def terms(self, text: str) -> list[str]:
        """The text's terms in order, with misspelt topic words mended."""
        words = plain_words(text)
        mended = {word: self._mend(word) for word in set(words)}
        return stems([mended[word] for word in words])

    @cached_property
    def _known(self) -> set[str]:
        return set(self.known_words)

    @cached_property
    def _by_initial(self) -> dict[str, list[str]]:
        return {
            initial: list(words) for initial, words in groupby(self.topic_words, lambda w: w[0])
        }

    def _mend(self, word: str) -> str:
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
