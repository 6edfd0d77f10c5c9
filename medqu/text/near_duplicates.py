"""Near-duplicate detection for questions that were trimmed, re-punctuated or lightly edited."""

import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

# Mail labels and de-identification placeholders differ between copies of one question.
_NOISE = {"subject", "message", "name", "location", "contact"}
_SHARED_FRACTION = 0.6
_MIN_SHARED = 6
Hashes = NDArray[np.int64]


def words(text: str) -> tuple[str, ...]:
    """The text's words, without case, punctuation, mail labels or placeholders."""
    found = re.findall(r"\w+", unicodedata.normalize("NFKC", text).casefold())
    return tuple(word for word in found if word not in _NOISE)


def _trigrams(text: str) -> Hashes:
    tokens = words(text)
    trigrams = {tokens[start : start + 3] for start in range(max(1, len(tokens) - 2))}
    return np.fromiter(map(hash, trigrams), np.int64)


class QuestionIndex:
    """A set of questions for which `text in index` also holds for near copies.

    Two texts match when 60% of the shorter one's word trigrams, and six at least, are in the
    other. A text with fewer than six must be there whole and be half of the other or more, since
    short questions about different things share most of their words.

    Candidates come from prefix filtering: any match must share one of the shorter text's rarest
    40% of trigrams. Looking up only those keeps a search quick among hundreds of thousands of
    questions that share their common phrases.
    """

    def __init__(self, questions: Iterable[str]) -> None:
        self._questions = list(map(_trigrams, set(questions)))
        self._all = _Postings(self._questions)
        self._rare = _Postings(list(map(self._rarest, self._questions)))

    def __contains__(self, text: str) -> bool:
        trigrams = _trigrams(text)
        own = set(trigrams.tolist())
        candidates = self._all.texts_containing(
            self._rarest(trigrams)
        ) | self._rare.texts_containing(trigrams)
        others = (self._questions[number].tolist() for number in candidates)
        return any(_match(len(own.intersection(other)), len(own), len(other)) for other in others)

    def _rarest(self, trigrams: Hashes) -> Hashes:
        starts, ends = self._all.spans(trigrams)
        may_differ = len(trigrams) - math.floor(_SHARED_FRACTION * len(trigrams))
        return trigrams[np.argsort(ends - starts)[: may_differ + 1]]


class _Postings:
    """An inverted index from each trigram to the texts that contain it."""

    def __init__(self, texts: list[Hashes]) -> None:
        trigrams = np.concatenate([np.empty(0, np.int64), *texts])
        order = np.argsort(trigrams)
        self._trigrams = trigrams[order]
        self._texts = np.repeat(np.arange(len(texts)), [len(text) for text in texts])[order]

    def spans(self, trigrams: Hashes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        return self._trigrams.searchsorted(trigrams), self._trigrams.searchsorted(trigrams, "right")

    def texts_containing(self, trigrams: Hashes) -> set[int]:
        starts, ends = (bounds.tolist() for bounds in self.spans(trigrams))
        spans = zip(starts, ends, strict=True)
        return {n for start, end in spans if end > start for n in self._texts[start:end].tolist()}


def _match(shared: int, size: int, other_size: int) -> bool:
    shorter, longer = sorted((size, other_size))
    if shorter < _MIN_SHARED:
        return shared == shorter and 2 * shorter >= longer
    return shared >= max(_MIN_SHARED, _SHARED_FRACTION * shorter)
