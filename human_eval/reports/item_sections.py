"""The report's sections about single annotators and items."""

import pandas as pd

from human_eval.reports import formatting as show
from human_eval.reports.formatting import Columns, words
from human_eval.reports.listings import ATTENTION_CHECK
from human_eval.reports.report import Report
from storage.documents.sections import Section
from storage.errors import counted

_MAX_ITEMS = 20
_MAX_EXAMPLES = 60
_MAX_ROWS = 2_000  # of what an owner has to read in full
_REMARKS = words(("Flags", "tags"), ("Comment", "comment"), ("Better summary", "better_summary"))
_TEXTS = words(("Question", "question"), ("Summaries", "summaries"))


def annotators(report: Report) -> Section | None:
    """Each annotator's habits and checks."""
    rows, cut = show.first_rows(report.tables["annotators"], _MAX_ROWS)
    columns: Columns = {
        "Annotator": ("rater", str),
        "Items": ("items", str),
        "Skipped": ("skipped", str),
        "Chose left": ("left_rate", show.SHARE),
        "Median seconds": ("median_seconds", show.number("{:.1f}")),
        "Checks": ("checks", str),
        "Failed": ("failed_checks", str),
        "Excluded": ("excluded", lambda excluded: "yes" if excluded else "no"),
    }
    if not report.scale.paired:
        del columns["Chose left"]
    return Section("Annotators", cut, show.table(rows, columns), 1) if len(rows) else None


def examples(report: Report) -> Section | None:
    """Clear wins and losses, where the study has texts to show."""
    rows = report.tables["examples"]
    if rows.empty:
        return None
    rows = rows[
        rows["system"].isin(report.shown) & (rows["summary"] + rows["opponent_summary"] != "")
    ]
    rows = rows.rename(columns={"summary": "first_summary", "opponent_summary": "second_summary"})
    rows = rows.assign(first=rows["system"], second=rows["opponent"])
    about = (
        "Questions on which the annotators' verdict was one-sided. The margin is the mean "
        "difference in points, over all criteria."
    )
    columns = words(("System", "system"), ("Outcome", "outcome"))
    columns |= {"Margin": ("margin", show.SIGNED)} | _TEXTS
    return _listing("Clear wins and losses", [about], rows, columns, _MAX_EXAMPLES)


def disagreement(report: Report) -> Section | None:
    """The items on which annotators differ most, and who chose what."""
    if (rows := report.tables["items"]).empty:
        return None
    about = "The share of pairs of annotators who differ, over all criteria."
    columns: Columns = {"Disagreement": ("disagreement", show.SHARE)}
    columns |= _TEXTS | words(("Who chose what", "choices"))
    return _listing(
        "Items by disagreement", [about], rows[rows["disagreement"] > 0], columns, _MAX_ITEMS
    )


def comments(report: Report) -> Section | None:
    """Every flag, comment and better summary that the list of skips does not have."""
    rows = report.tables["comments"]
    rows = rows[(rows["kind"] != "skip") | ~rows["rater"].isin(report.tables["skips"]["rater"])]
    columns = words(("Annotator", "rater")) | _REMARKS | _TEXTS
    return _listing("Flags and comments", [], rows, columns, _MAX_ROWS)


def skips(report: Report) -> Section | None:
    """Every skipped item."""
    columns = words(("Annotator", "rater")) | _REMARKS | _TEXTS
    return _listing("Skipped items", [], report.tables["skips"], columns, _MAX_ROWS)


def short_items(report: Report) -> Section | None:
    """The items of a pool that lack ratings."""
    rows = report.tables["short_items"]
    rows = rows.sort_values("ratings", kind="stable").assign(first_summary="", second_summary="")
    columns = words(("Systems", "summaries"), ("Ratings", "ratings"), ("Planned", "planned"))
    return _listing("Items short of ratings", [], rows, columns, 10 * _MAX_ITEMS)


def _listing(
    title: str, about: list[str], rows: pd.DataFrame, columns: Columns, most: int
) -> Section | None:
    """A table of items, without the columns that are blank throughout."""
    if rows.empty:
        return None
    rows, cut = show.first_rows(rows, most)
    rows = rows.assign(
        label=[_label(row) for _, row in rows.iterrows()],
        summaries=[_summaries(row) for _, row in rows.iterrows()],
    )
    table = show.table(rows, words(("Item", "label")) | columns)
    table = table.loc[:, (table != "").any()]
    size = cut or [f"{counted(len(rows), 'row')} in all."]
    return Section(title, [*about, *size], table, len(table.columns), prose=True)


def _label(row: "pd.Series[str]") -> str:
    own_id = (
        f" (id {row['row_id']})" if pd.notna(row["row_id"]) and row["row_id"] != row["item"] else ""
    )
    return f"{row['dataset']} {row['item']}{own_id}".strip()


def _summaries(row: "pd.Series[str]") -> str:
    if row.get("kind") == ATTENTION_CHECK:
        return f"({ATTENTION_CHECK})"
    sides = [(row[side], row[f"{side}_summary"]) for side in ("first", "second") if row[side]]
    if not any(summary for _, summary in sides):
        return " vs ".join(system for system, _ in sides)
    return "\n".join(f"{system}: {summary}" for system, summary in sides)
