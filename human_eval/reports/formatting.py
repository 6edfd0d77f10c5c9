"""Turning the report's numbers into the texts of a table's cells."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from human_eval.reports.report import Report
from human_eval.statistics.coding import Scale
from human_eval.study.labels import ALL
from storage.errors import listing

Format = Callable[[Any], str]
Columns = dict[str, tuple[str, Format]]  # by heading: the source column and its format


def number(pattern: str) -> Format:
    """A format that shows what is undefined as n/a."""
    return lambda value: "n/a" if pd.isna(value) else pattern.format(value)


def signed_percent(value: float) -> str:
    """As the paper prints it: +11.25%, -2.50%, 0%."""
    return "0%" if value == 0 else number("{:+.2f}%")(value)


def p_value(value: float) -> str:
    """To three places."""
    return "<0.001" if value < 0.001 else number("{:.3f}")(value)


def count(value: float) -> str:
    """Whole, unless identical summaries make it a fraction."""
    return f"{value:.0f}" if value % 1 == 0 else f"{value:.1f}"


TWO, THREE, SHARE = number("{:z.2f}"), number("{:z.3f}"), number("{:.0%}")
SIGNED = number("{:+z.2f}")


def score_format(scale: Scale) -> Format:
    """That of a protocol's `score`."""
    if scale.paired:
        return signed_percent
    return number("{:.2f}%") if scale.three_point else TWO


def bound_format(scale: Scale) -> Format:
    """That of the ends of its interval."""
    return number("{:z.1f}") if scale.paired or scale.three_point else TWO


def words(*headings_and_columns: tuple[str, str]) -> Columns:
    """Columns that are shown as they are."""
    return {heading: (name, str) for heading, name in headings_and_columns}


def table(frame: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """The frame's cells as text."""
    return pd.DataFrame(
        {heading: [*map(show, frame[name])] for heading, (name, show) in columns.items()}
    )


def intervals(frame: pd.DataFrame, show: Format, prefix: str = "") -> list[str]:
    """The columns `ci_low` and `ci_high`, after a prefix, as '[low, high]'."""
    bounds = zip(frame[f"{prefix}ci_low"], frame[f"{prefix}ci_high"], strict=True)
    return ["n/a" if pd.isna(low) else f"[{show(low)}, {show(high)}]" for low, high in bounds]


def rows_of(report: Report, name: str, overall: bool = False) -> pd.DataFrame:
    """A table's rows for the shown systems. With one data set, `all` would repeat its rows."""
    frame, datasets = report.tables[name], list(report.data.questions)
    if "system" in frame:
        frame = frame[frame["system"].isin(report.shown)]
    if "dataset" in frame and (overall or len(datasets) == 1):
        frame = frame[frame["dataset"] == (ALL if overall else datasets[0] or ALL)]
    return frame


def cell_columns(frame: pd.DataFrame) -> Columns:
    """The data set, criterion and system, each only where it tells rows apart."""
    candidates = (("Data set", "dataset"), ("Criterion", "criterion"), ("System", "system"))
    return words(
        *(
            (heading, name)
            for heading, name in candidates
            if name in frame and (name == "criterion" or frame[name].nunique() > 1)
        )
    )


def notes(frame: pd.DataFrame, labels: Columns) -> list[str]:
    """Each note once, after the labels of the rows that it is about."""
    found = []
    for note, rows in frame.dropna(subset="note").groupby("note", sort=False):
        places = [" / ".join(row) for row in table(rows, labels).to_numpy()]
        found.append(str(note) if len(rows) == len(frame) else f"{listing(places)}: {note}")
    return found


def first_rows(frame: pd.DataFrame, most: int) -> tuple[pd.DataFrame, list[str]]:
    """The first rows of a table that can run to thousands, and a note if there are more."""
    if len(frame) <= most:
        return frame, []
    return frame.head(most), [f"{most:,} of {len(frame):,} rows; the workbook has them all."]
