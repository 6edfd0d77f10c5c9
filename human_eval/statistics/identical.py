"""Ratings for summaries that nobody is shown, because two systems wrote the same words."""

import numpy as np
import pandas as pd

from human_eval.statistics.coding import PAIR, in_system_order
from human_eval.study.labels import IDENTICAL, QUESTION

_STRATUM = ["dataset", *PAIR]


def identical_ties(
    ratings: pd.DataFrame, shown: pd.DataFrame, identical: pd.DataFrame, pooled: bool = False
) -> pd.DataFrame:
    """Weighted ties for each `identical` item, given the `ratings` of the `shown` items.

    An identical item weighs the mean number of ratings per shown item of its data set and pair of
    systems. That is one tie for each rater, weighted by the share of those items that they rated.
    Where a data set and pair has no shown item, the mean is that of the whole study. In a pool,
    whose many raters each rate little, the shares are added up and cut into whole ties.
    """
    ratings, shown, identical = (
        frame.assign(**in_system_order(frame)) for frame in (ratings, shown, identical)
    )
    if pooled:
        ratings = ratings.assign(rater=IDENTICAL)
    raters = ["criterion", "rater"]
    sizes = shown.groupby(_STRATUM).size().reset_index(name="shown")
    shares = ratings.groupby([*_STRATUM, *raters], sort=False).size().reset_index(name="rated")
    overall = ratings.groupby(raters, sort=False).size().reset_index(name="rated")
    identical = identical.merge(sizes, on=_STRATUM, how="left")
    ties = pd.concat(
        [
            identical.merge(shares, on=_STRATUM),
            identical[identical["shown"].isna()].assign(shown=len(shown)).merge(overall, "cross"),
        ],
        ignore_index=True,
    )
    ties = ties.assign(weight=ties["rated"] / ties["shown"], points=0.0, source=IDENTICAL)
    if pooled:
        ties = ties.loc[ties.index.repeat(np.ceil(ties["weight"]).astype(int))]
        earlier = ties.groupby(level=0).cumcount()
        ties["weight"] = (ties["weight"] - earlier).clip(upper=1)
        ties["rater"] = f"{IDENTICAL}-" + (earlier + 1).astype(str)
    return ties.drop(columns=[*PAIR, "rated", "shown"]).reset_index(drop=True)


def identical_copies(ratings: pd.DataFrame, identical: pd.DataFrame) -> pd.DataFrame:
    """Where summaries are rated alone: system_a takes the ratings of its twin, system_b."""
    twins = identical[[*QUESTION, "system_a", "system_b"]]
    copies = ratings.drop(columns="system_b").rename(columns={"system_a": "system_b"})
    copies = copies.merge(twins, on=[*QUESTION, "system_b"])
    return copies.assign(
        system_b="", source=IDENTICAL, seconds=float("nan"), comment="", better_summary=""
    )
