"""Seeded splits for a corpus that was published without any."""

from collections.abc import Mapping, Sequence
from random import Random

from medqu.data.pairs import Pair
from medqu.text.near_duplicates import words

_SEED = 2021
_DEV_SHARE = 0.1


def question_key(pair: Pair) -> str:
    """A key that identifies a question regardless of case, spacing and punctuation."""
    return " ".join(words(pair.chq))


def seeded_splits(pairs: Sequence[Pair]) -> dict[str, list[Pair]]:
    """Questions go 8:1:1 to train, dev and test, as in Mrini et al. 2021, with all their pairs."""
    groups: dict[str, list[Pair]] = {}
    for pair in pairs:
        groups.setdefault(question_key(pair), []).append(pair)
    return split_groups(groups)


def split_groups(groups: Mapping[str, Sequence[Pair]]) -> dict[str, list[Pair]]:
    """Split 8:1:1 as `seeded_splits` does, given pairs already grouped by `question_key`."""
    order = sorted(groups)
    Random(_SEED).shuffle(order)
    train, dev = len(order) * 8 // 10, len(order) * 9 // 10
    parts = {"train": order[:train], "dev": order[train:dev], "test": order[dev:]}
    return {name: [pair for key in keys for pair in groups[key]] for name, keys in parts.items()}


def train_and_dev(pairs: Sequence[Pair], seed: int) -> dict[str, list[Pair]]:
    """Hold out a tenth of the questions as dev: at least two, but never more than half."""
    keys = list(map(question_key, pairs))
    questions = sorted(set(keys))
    size = min(len(questions) // 2, max(2, round(_DEV_SHARE * len(questions))))
    held_out = set(Random(seed).sample(questions, size))
    splits: dict[str, list[Pair]] = {"train": [], "dev": []}
    for pair, key in zip(pairs, keys, strict=True):
        splits["dev" if key in held_out else "train"].append(pair)
    return splits
