"""Finding a question again after it was trimmed, re-punctuated or lightly edited."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

# Mail labels and de-identification placeholders differ between copies of one question.
_NOISE = {"subject", "message", "name", "location", "contact"}
_SHARED_FRACTION = 0.6
_FEWEST_SHARED = 6


def words(text: str) -> tuple[str, ...]:
    """The text's words, without case, punctuation, mail labels or placeholders."""
    found = re.findall(r"\w+", unicodedata.normalize("NFKC", text).casefold())
    return tuple(word for word in found if word not in _NOISE)


def _trigrams(tokens: tuple[str, ...]) -> set[tuple[str, ...]]:
    return {tokens[start : start + 3] for start in range(max(1, len(tokens) - 2))}


class QuestionIndex:
    """A set of questions for which `text in index` also holds for near copies.

    Two texts match when 60% of the shorter one's word trigrams, and six at least, are in the
    other. A text with fewer than six must be there whole and be half of the other or more, since
    short questions about different things share most of their words.
    """

    def __init__(self, questions: Iterable[str]) -> None:
        self._sizes: list[int] = []
        self._holders: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for number, tokens in enumerate({words(question) for question in questions}):
            trigrams = _trigrams(tokens)
            self._sizes.append(len(trigrams))
            for trigram in trigrams:
                self._holders[trigram].append(number)

    def __contains__(self, text: str) -> bool:
        trigrams = _trigrams(words(text))
        shared = Counter(n for trigram in trigrams for n in self._holders.get(trigram, ()))
        return any(_match(count, len(trigrams), self._sizes[n]) for n, count in shared.items())


def _match(shared: int, size: int, other_size: int) -> bool:
    shorter, longer = sorted((size, other_size))
    if shorter < _FEWEST_SHARED:
        return shared == shorter and 2 * shorter >= longer
    return shared >= max(_FEWEST_SHARED, _SHARED_FRACTION * shorter)
