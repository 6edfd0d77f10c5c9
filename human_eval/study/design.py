"""The seeded parts of a study's design: the sample, the sides, and attention checks."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

import pandas as pd

from storage.errors import InputError


def stratified_sample(questions: pd.DataFrame, size: int | None, seed: int | None) -> pd.DataFrame:
    """As equal a number from each data set as their sizes allow, in the rows' own order."""
    if size is None:
        return questions
    if not 1 <= size <= len(questions):
        raise InputError(f"The sample must be between 1 and the {len(questions):,} questions.")
    rng = Random(f"{seed}/sample")
    shuffled = questions.iloc[rng.sample(range(len(questions)), len(questions))]
    turn = shuffled.groupby("dataset").cumcount().sort_values(kind="stable")
    return questions[questions.index.isin(turn.index[:size])]


def balanced_sides(pairs: Sequence[tuple[str, str]], rng: Random) -> list[tuple[str, str]]:
    """Each pair as (left, right), with every system on the left in half of its pairs (±1).

    Pairs are edges between systems. A walk leaves each system as often as it enters, except at
    its two ends, so the edges are used up in walks that start where their number is odd.
    """
    unused: dict[str, dict[int, str]] = defaultdict(dict)
    for edge in rng.sample(range(len(pairs)), len(pairs)):
        one, other = pairs[edge]
        unused[one][edge], unused[other][edge] = other, one
    sides = list(pairs)
    while waiting := [system for system, edges in unused.items() if edges]:
        left = rng.choice([system for system in waiting if len(unused[system]) % 2] or waiting)
        while unused[left]:
            edge, right = unused[left].popitem()
            del unused[right][edge]
            sides[edge], left = (left, right), right
    return sides


def decoy(summaries: Sequence[str], rng: Random) -> str:
    """Words of several summaries in random order: nonsense to anyone who reads it."""
    chosen = rng.choices(summaries, k=4)
    found = [word.strip("?.,") for summary in chosen for word in summary.split()]
    filler = ["of", "the", "whether", "than", "an"]
    return " ".join(rng.sample(found + filler, min(10, len(found) + len(filler)))) + "?"
