"""Checks for the owner: annotators' habits, disputed items, and kinds of error."""

import pandas as pd

from human_eval.statistics.coding import QUESTION


def annotator_habits(ratings: pd.DataFrame) -> pd.DataFrame:
    """From coded ratings: items rated, the share of untied choices on the left, median seconds."""
    people = ratings[ratings["by_person"]]
    items = people.drop_duplicates(["rater", "unit"]).groupby("rater", sort=False)
    untied = people[(people["outcome"] != 0) & (people["second"] != "")]
    left = (untied["outcome"] * untied["side"] == 1).groupby(untied["rater"]).mean()
    habits = pd.DataFrame({"items": items.size(), "median_seconds": items["seconds"].median()})
    return habits.assign(left_rate=left).rename_axis("rater").reset_index()


def disputed_items(ratings: pd.DataFrame) -> pd.DataFrame:
    """From coded ratings: items with their texts and comments, most disputed first.

    Disagreement is the share of pairs of annotators who differ, over all criteria.
    """
    people = ratings[ratings["by_person"]]
    alike = people.groupby(["unit", "criterion", "outcome"]).size()
    raters = alike.groupby(["unit", "criterion"]).sum()
    agreeing = (alike * (alike - 1)).groupby("unit").sum()
    rows = people.drop_duplicates("unit").set_index("unit")
    as_shown = rows["side"] == 1
    remarks = people[(people["comment"] != "") | (people["tags"] != "")]
    remarks = remarks.drop_duplicates(["unit", "rater", "tags", "comment"])
    tags = ("[" + remarks["tags"] + "] ").replace("[] ", "")
    said = (remarks["rater"] + ": " + tags + remarks["comment"]).str.strip()
    items = rows[[*QUESTION, "first", "second"]].assign(
        disagreement=1 - agreeing / (raters * (raters - 1)).groupby("unit").sum(),
        question=rows["text"],
        first_summary=rows["summary_a"].where(as_shown, rows["summary_b"]),
        second_summary=rows["summary_b"].where(as_shown, rows["summary_a"]),
        comments=said.groupby(remarks["unit"]).agg("\n".join),
    )
    items["comments"] = items["comments"].astype(object).fillna("")
    return items.sort_values("disagreement", ascending=False, kind="stable").reset_index(drop=True)


def error_types(ratings: pd.DataFrame) -> pd.DataFrame:
    """From coded grades: how often each system's summaries were marked with each error."""
    tagged = ratings[ratings["tags"] != ""]
    errors = tagged.assign(error=tagged["tags"].str.split(";")).explode("error")
    counts = errors.groupby(["first", "error"]).size().rename("count").reset_index()
    return counts.rename(columns={"first": "system"})
