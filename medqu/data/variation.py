"""Augmenting summary pairs with swapped diseases or drugs and with typos, against overfitting."""

import re
from collections.abc import Sequence
from random import Random

from medqu.data.pairs import Pair
from medqu.text.question_types import DRUG_TYPES, focus_of
from medqu.text.support import support

_MIN_TYPO_WORD_LENGTH = 7
_SOUND_ALIKE = {
    "a": "eo", "e": "ai", "i": "ey", "o": "au", "u": "o", "y": "i", "c": "sk", "s": "cz", "z": "s",
}  # fmt: skip


def varied(pairs: Sequence[Pair], probability: float, rng: Random) -> list[Pair]:
    """Swap in another pair's disease or drug, then add a typo, each with this probability."""
    if not probability:
        return list(pairs)
    foci: dict[bool, list[str]] = {True: [], False: []}
    for pair in pairs:
        if focus := _replaceable_focus(pair):
            foci[_about_a_drug(pair)].append(focus)
    versions = []
    for pair in pairs:
        if rng.random() < probability and (focus := _replaceable_focus(pair)):
            other = rng.choice(foci[_about_a_drug(pair)])
            pair = Pair(_replaced(pair.chq, focus, other), _replaced(pair.faq, focus, other))
        versions.append(_with_typo(pair, rng) if rng.random() < probability else pair)
    return versions


def _replaceable_focus(pair: Pair) -> str | None:
    """The summary's focus, if the question has it verbatim and has no partial mention of it."""
    focus = focus_of(pair.faq)
    if not (focus and all(_phrase(focus).search(text) for text in (pair.chq, pair.faq))):
        return None
    return None if support(_replaced(pair.chq, focus, ""), focus).kept else focus


def _about_a_drug(pair: Pair) -> bool:
    return any(kind.occurs_in(pair.faq) for kind in DRUG_TYPES)


def _with_typo(pair: Pair, rng: Random) -> Pair:
    """The pair with a typo in the question, in a word that the summary also uses."""
    kept = [pair.chq[start:end] for start, end in support(pair.chq, pair.faq).kept]
    if not (words := [w for w in kept if len(w) >= _MIN_TYPO_WORD_LENGTH and w.isalpha()]):
        return pair
    word = rng.choice(words)
    at = rng.randrange(2, len(word) - 1)
    letter, following = word[at], word[at + 1]
    typos = [following, following + letter, letter * 2 + following]
    typos += 2 * [alike + following for alike in _SOUND_ALIKE.get(letter, "")]
    return Pair(_replaced(pair.chq, word, word[:at] + rng.choice(typos) + word[at + 2 :]), pair.faq)


def _phrase(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b{re.escape(words)}\b", re.IGNORECASE)


def _replaced(text: str, old: str, new: str) -> str:
    return _phrase(old).sub(lambda _: new, text)
