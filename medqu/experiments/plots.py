"""Plotting an experiment: one panel of ROUGE-1 or accuracy for each data set."""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from storage.documents.titles import METRIC_TITLES

_BLUE, _ORANGE = "#2166ac", "#d6604d"


def plot(scores: pd.DataFrame, axis: str, file: Path) -> None:
    """Plot curves against `axis`; if it is empty, each system's score beside the paper's."""
    shown = scores[scores["measure"].isin(["rouge1", "accuracy"])].dropna(subset="score")
    panels = list(shown.groupby("dataset", sort=False))
    figure = Figure(figsize=(7, 3.4 * len(panels)), layout="constrained")
    for (axes,), (name, rows) in zip(
        figure.subplots(len(panels), squeeze=False), panels, strict=True
    ):
        measure = f"{METRIC_TITLES[rows['measure'].iloc[0]]} with 95% interval"
        if axis:
            _curves(axes, rows)
            axes.set(xlabel=axis, ylabel=measure)
        else:
            _systems(axes, rows)
            axes.set(xlabel=measure)
        axes.set_title(str(name), loc="left", parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 1))
    figure.savefig(file, dpi=150)


def _curves(axes: Axes, rows: pd.DataFrame) -> None:
    styles = ((_BLUE, "o-"), (_ORANGE, "s--"))
    for (name, line), (colour, style) in zip(rows.groupby("curve"), styles, strict=False):
        axes.plot(line["x"], line["score"], style, color=colour, label=name)
        axes.fill_between(
            line["x"], line["ci_low"], line["ci_high"], color=colour, alpha=0.12, lw=0
        )
    positions = sorted(set(rows["x"]))
    if positions[0] > 1:
        axes.set_xscale("log")
        axes.minorticks_off()
    axes.set_xticks(positions, [f"{x:,g}" for x in positions])


def _systems(axes: Axes, rows: pd.DataFrame) -> None:
    positions = range(len(rows))
    axes.hlines(positions, rows["ci_low"], rows["ci_high"], color=_BLUE)
    axes.plot(rows["score"], positions, "o", color=_BLUE, label="This run")
    if rows["paper"].notna().any():
        axes.plot(rows["paper"], positions, "x", color=_ORANGE, label="Paper")
    axes.set_yticks(positions, rows["system"])
    axes.invert_yaxis()
