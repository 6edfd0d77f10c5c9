"""Turning answers about sides into points for systems, and splitting ratings into report cells."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from human_eval.study.labels import ALL, IDENTICAL, QUESTION

UNRATED = "No person has rated this."
PAIR = ["first", "second"]
_NEEDED = [
    *("criterion", "dataset", "rater", *PAIR),
    *("side", "points", "weight", "question", "unit", "by_person"),
]


@dataclass(frozen=True)
class Scale:
    """The range of a protocol's points, and whether they compare two summaries."""

    paired: bool
    lowest: float
    highest: float

    @property
    def three_point(self) -> bool:
        """Best-worst and grading, as against the five-point preference and Likert scales."""
        return self.highest - self.lowest == 2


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
    """Ratings with `points` for the first system, and with numbered questions and units.

    `side` is 1 where the first system was side A, and -1 where it was side B.
    """
    frame = ratings.rename(columns={"question": "text"}).assign(**in_system_order(ratings))
    side = np.where(frame["first"] == frame["system_a"], 1, -1)
    systems = system_order([*frame["first"].unique(), *frame["second"].unique()])
    frame = frame.astype(dict.fromkeys(PAIR, pd.CategoricalDtype([*systems, ""], ordered=True)))
    return frame.assign(
        side=side,
        points=ratings["points"] * side,
        question=frame.groupby(QUESTION, sort=False).ngroup(),
        unit=frame.groupby([*QUESTION, *PAIR], sort=False).ngroup(),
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


def question_differences(ratings: pd.DataFrame) -> pd.DataFrame:
    """From one criterion's coded ratings: how much better `first` is than `second` on a question.

    That is the mean preference for it or, where summaries are rated alone, the difference between
    the two mean ratings.
    """
    means = ratings.groupby([*PAIR, "question"])["points"].mean().reset_index(name="difference")
    if (means["second"] == "").any():
        own = means.drop(columns="second")
        other = own.rename(columns={"first": "second", "difference": "other"})
        both = own.merge(other, on="question")
        both = both[both["first"] < both["second"]]
        means = both[[*PAIR, "question"]].assign(difference=both["difference"] - both["other"])
    return means.round({"difference": 9})  # so that equal differences are tied
