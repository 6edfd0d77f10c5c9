"""Other versions of a summary pair, so that a small set can be read many times."""

import re
from collections.abc import Sequence
from random import Random

from medqu.data.pairs import Pair
from medqu.text.question_types import DRUG_TYPES, focus_of
from medqu.text.support import support

_SHORTEST_MISSPELT = 7
_SOUND_ALIKE = {
    "a": "eo", "e": "ai", "i": "ey", "o": "au", "u": "o", "y": "i", "c": "sk", "s": "cz", "z": "s",
}  # fmt: skip


def varied(pairs: Sequence[Pair], share: float, rng: Random) -> list[Pair]:
    """Each pair may get another's disease or drug, and then a misspelling in its question."""
    if not share:
        return list(pairs)
    foci: dict[bool, list[str]] = {True: [], False: []}
    for pair in pairs:
        if focus := _quoted_focus(pair):
            foci[_about_a_drug(pair)].append(focus)
    versions = []
    for pair in pairs:
        if rng.random() < share and (focus := _quoted_focus(pair)):
            other = rng.choice(foci[_about_a_drug(pair)])
            pair = Pair(_replaced(pair.chq, focus, other), _replaced(pair.faq, focus, other))
        versions.append(_misspelt(pair, rng) if rng.random() < share else pair)
    return versions


def _quoted_focus(pair: Pair) -> str | None:
    """The summary's focus, if the question has it in the same words and nowhere in part."""
    focus = focus_of(pair.faq)
    if not (focus and all(_phrase(focus).search(text) for text in (pair.chq, pair.faq))):
        return None
    return None if support(_replaced(pair.chq, focus, ""), focus).kept else focus


def _about_a_drug(pair: Pair) -> bool:
    return any(kind.occurs_in(pair.faq) for kind in DRUG_TYPES)


def _misspelt(pair: Pair, rng: Random) -> Pair:
    """The question with one of the words that its summary keeps spelt as by ear."""
    kept = [pair.chq[start:end] for start, end in support(pair.chq, pair.faq).kept]
    if not (words := [w for w in kept if len(w) >= _SHORTEST_MISSPELT and w.isalpha()]):
        return pair
    word = rng.choice(words)
    at = rng.randrange(2, len(word) - 1)
    letter, following = word[at], word[at + 1]
    slips = [following, following + letter, letter * 2 + following]
    slips += 2 * [alike + following for alike in _SOUND_ALIKE.get(letter, "")]
    return Pair(_replaced(pair.chq, word, word[:at] + rng.choice(slips) + word[at + 2 :]), pair.faq)


def _phrase(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b{re.escape(words)}\b", re.IGNORECASE)


def _replaced(text: str, old: str, new: str) -> str:
    return _phrase(old).sub(lambda _: new, text)
