"""Turning choices of a side into outcomes for systems, and splitting ratings into report cells."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

UNRATED = "No person has rated this."
ALL = "all"
IDENTICAL = "identical"
QUESTION = ["dataset", "item"]
_NEEDED = [
    *("criterion", "dataset", "rater", "first", "second"),
    *("side", "outcome", "question", "unit", "by_person"),
]
# For side A. Grades are put on the same scale, so that the same estimators serve both protocols.
_OUTCOME = {"A": 1, "tie": 0, "B": -1, "2": 1, "1": 0, "0": -1}


def system_order(systems: Iterable[str]) -> list[str]:
    """The baseline first, then by name: an order that no way of storing ratings changes."""
    named = set(systems) - {""}
    return sorted(named, key=lambda name: (name.casefold() != "baseline", name.casefold(), name))


def in_system_order(ratings: pd.DataFrame) -> dict[str, "pd.Series[str]"]:
    """Each rating's `first` and `second` system, whichever side they were on."""
    a, b = ratings["system_a"], ratings["system_b"]
    rank = {name: n for n, name in enumerate([*system_order([*a.unique(), *b.unique()]), ""])}
    swapped = a.map(rank) > b.map(rank)
    return {"first": a.mask(swapped, b), "second": b.mask(swapped, a)}


def coded(ratings: pd.DataFrame) -> pd.DataFrame:
    """Ratings with `outcome` (1, 0 or -1 for the first system) and numbered questions and units."""
    frame = ratings.rename(columns={"question": "text"}).assign(**in_system_order(ratings))
    side = np.where(frame["first"] == frame["system_a"], 1, -1)
    return frame.assign(
        side=side,
        outcome=ratings["choice"].map(_OUTCOME).astype(int) * side,
        question=frame.groupby(QUESTION).ngroup(),
        unit=frame.groupby([*QUESTION, "first", "second"]).ngroup(),
        by_person=ratings["source"] != IDENTICAL,
    )


def cells(ratings: pd.DataFrame) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """The labels and rows of each data set and criterion, and last of all data sets together."""
    criteria = ratings["criterion"].unique()
    ratings = ratings[_NEEDED]
    named = [(str(name), rows) for name, rows in ratings.groupby("dataset", sort=False) if name]
    for dataset, rows in [*named, (ALL, ratings)]:
        groups = {name: group for name, group in rows.groupby("criterion")}
        for criterion in (criterion for criterion in criteria if criterion in groups):
            yield {"dataset": dataset, "criterion": criterion}, groups[criterion]


def systems_in(ratings: pd.DataFrame) -> list[str]:
    """The systems on either side of these coded ratings."""
    return system_order([*ratings["first"].unique(), *ratings["second"].unique()])
