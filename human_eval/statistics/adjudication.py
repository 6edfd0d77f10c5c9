"""Items on which annotators disagree, and the ratings after an adjudicator has decided them."""

from collections.abc import Callable

import pandas as pd

# The item that was shown: a copy for an identical summary has that of its twin.
_KEY = ["shown_id", "criterion"]


def disputes(ratings: pd.DataFrame, in_dispute: Callable[[float, float], bool]) -> pd.DataFrame:
    """From coded ratings: each item and criterion whose lowest and highest points are disputed."""
    ranges = ratings[ratings["by_person"]].groupby(_KEY, sort=False)["points"].agg(["min", "max"])
    disputed = [in_dispute(*points) for points in ranges.to_numpy().tolist()]
    return ranges.loc[disputed].reset_index()[_KEY]


def adjudicated(ratings: pd.DataFrame, decisions: pd.DataFrame) -> pd.DataFrame:
    """Coded ratings in which adjudicators' `decisions` take the place of the first answers.

    An item keeps its weight, so that a disputed item counts no less than an agreed one. Several
    adjudicators of one item share that weight.
    """
    decided = decisions[_KEY].assign(
        decision=decisions["points"], share=1 / decisions.groupby(_KEY)["points"].transform("size")
    )
    after = ratings.merge(decided, on=_KEY, how="left")
    return after.assign(
        points=after["decision"].fillna(after["points"]),
        weight=after["weight"] * after["share"].fillna(1),
    )
