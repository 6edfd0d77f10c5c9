"""Checks for the owner: annotators' habits, disagreement, kinds of error, and clear cases."""

import pandas as pd

from human_eval.statistics.coding import PAIR, question_differences
from human_eval.statistics.scores import by_system

EXAMPLES = 3  # of wins, and of losses, for each system


def annotator_habits(ratings: pd.DataFrame) -> pd.DataFrame:
    """From coded ratings: items rated, the share of untied choices on the left, median seconds."""
    people = ratings[ratings["by_person"]]
    items = people.drop_duplicates(["rater", "unit"]).groupby("rater", sort=False)
    untied = people[(people["points"] != 0) & (people["second"] != "")]
    left = (untied["points"] * untied["side"] > 0).groupby(untied["rater"]).mean()
    habits = pd.DataFrame({"items": items.size(), "median_seconds": items["seconds"].median()})
    return habits.assign(left_rate=left)


def disagreement(ratings: pd.DataFrame) -> "pd.Series[float]":
    """From coded ratings: by unit, the share of pairs of annotators who differ, on all criteria."""
    alike = ratings[ratings["by_person"]].groupby(["unit", "criterion", "points"]).size()
    raters = alike.groupby(["unit", "criterion"]).sum()
    agreeing = (alike * (alike - 1)).groupby("unit").sum()
    return 1 - agreeing / (raters * (raters - 1)).groupby("unit").sum()


def error_types(ratings: pd.DataFrame) -> pd.DataFrame:
    """From coded grades: how often each system's summaries were marked with each error.

    An annotator marks a summary once, though the mark is stored with each criterion.
    """
    tagged = ratings.loc[ratings["tags"] != "", ["first", "rater", "unit", "tags"]]
    errors = tagged.assign(error=tagged["tags"].str.split(";")).explode("error")
    errors = errors.drop_duplicates(["rater", "unit", "error"])
    counts = errors.groupby(["first", "error"]).size().reset_index(name="count")
    return counts.rename(columns={"first": "system"}).astype({"system": str})


def clear_cases(ratings: pd.DataFrame) -> pd.DataFrame:
    """From coded ratings: each system's clearest wins and losses, by mean `margin` in points.

    A win is clear when most ratings of the pair favour the system and none favours the opponent.
    Where summaries are rated alone, that is asked of the criteria's means.
    """
    if (ratings["second"] == "").any():
        cells = ratings.groupby("criterion")
        ratings = pd.concat(question_differences(cell) for _, cell in cells)
        ratings = ratings.rename(columns={"difference": "points"})
    sides = by_system(ratings[[*PAIR, "question", "points"]])
    cases = sides.assign(won=sides["points"] > 0).groupby(["system", "opponent", "question"])
    summary = cases["points"].agg(margin="mean", worst="min", support="size")
    wins = summary[(cases["won"].mean() > 0.5) & (summary["worst"] >= 0)].reset_index()
    wins = wins.sort_values(["margin", "support"], ascending=False, kind="stable")
    losses = wins.assign(system=wins["opponent"], opponent=wins["system"], margin=-wins["margin"])
    chosen = pd.concat([wins.assign(outcome="win"), losses.assign(outcome="loss")])
    chosen = (
        chosen.groupby(["system", "outcome"]).head(EXAMPLES).sort_values("system", kind="stable")
    )
    columns = ["system", "outcome", "opponent", "margin", "question"]
    return chosen[columns].astype({"system": str, "opponent": str})
