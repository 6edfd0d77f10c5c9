"""Two-way augmentation (Mrini et al. 2021, §3.2): one task's data from the other's.

Callers pass one split at a time, so that nothing crosses between splits.
"""

from collections.abc import Sequence
from random import Random

from medqu.data.pairs import Pair
from medqu.text.near_duplicates import words
from storage.errors import InputError


def entailment_from_summaries(pairs: Sequence[Pair], rng: Random) -> list[Pair]:
    """With equal probability keep each pair as entailed, or give it another pair's summary."""
    return [pair if rng.random() < 0.5 else random_negative(pair, pairs, rng) for pair in pairs]


def summaries_from_entailment(pairs: Sequence[Pair], rng: Random) -> list[Pair]:
    """Keep each entailed pair as a summary, and replace each other by a random entailed one."""
    entailed = [pair for pair in pairs if pair.entails]
    if pairs and not entailed:
        raise InputError("No pair is entailed, so there are no summaries; add true pairs.")
    return [pair if pair.entails else rng.choice(entailed) for pair in pairs]


def random_negative(pair: Pair, pairs: Sequence[Pair], rng: Random) -> Pair:
    """A negative pair: the question with another, randomly chosen and different, summary."""
    start = rng.randrange(len(pairs))
    for offset in range(len(pairs)):
        other = pairs[(start + offset) % len(pairs)]
        if other.chq != pair.chq and words(other.faq) != words(pair.faq):
            return Pair(pair.chq, other.faq, entails=False)
    raise InputError("Multi-task training needs two different summaries in each split; add more.")
