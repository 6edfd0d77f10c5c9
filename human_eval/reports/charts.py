"""A diverging chart of wins, ties and losses beside a plot of the scores' intervals."""

import io

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from human_eval.reports.report import Report
from human_eval.statistics.coding import ALL
from storage.errors import InputError

_BLUE, _GREY, _ORANGE = "#2166ac", "#d9d9d9", "#f4a582"  # they differ in lightness too
_MOST_ROWS = 120


def chart(report: Report, file_format: str) -> bytes:
    """Both charts, over all data sets, as PNG or PDF."""
    scores = report.tables["scores"].dropna(subset="score")
    scores = scores[(scores["dataset"] == ALL) & scores["system"].isin(report.shown)]
    if not 0 < len(scores) <= _MOST_ROWS:
        raise InputError(f"A chart needs 1 to {_MOST_ROWS} scores; this study has {len(scores)}.")
    alone, paired = len(report.shown) == 1, report.data.protocol.paired
    labels = scores["criterion"] if alone else scores["criterion"] + ": " + scores["system"]
    figure = Figure(figsize=(10, 1.5 + 0.36 * len(scores)), layout="constrained")
    bars, intervals = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    _diverging(bars, scores, ("losses", "ties", "wins") if paired else _GRADES)
    _intervals(intervals, scores, paired)
    bars.set_yticks(range(len(scores)), labels, parse_math=False)
    bars.invert_yaxis()
    bars.set_xlabel(f"% of ratings{f' of {report.shown[0]}' if alone else ''}", parse_math=False)
    for axes in (bars, intervals):
        axes.spines[["top", "right"]].set_visible(False)
    buffer = io.BytesIO()
    undated = {"CreationDate": None} if file_format == "pdf" else None
    figure.savefig(buffer, format=file_format, dpi=150, metadata=undated)
    return buffer.getvalue()


_GRADES = ("incorrect", "acceptable", "perfect")


def _diverging(axes: Axes, scores: pd.DataFrame, names: tuple[str, str, str]) -> None:
    counts = scores[list(names)].to_numpy()
    shares = 100 * counts / counts.sum(axis=1, keepdims=True)
    left = -shares[:, 0] - shares[:, 1] / 2
    for n, (colour, ink) in enumerate([(_ORANGE, "black"), (_GREY, "black"), (_BLUE, "white")]):
        drawn = axes.barh(range(len(scores)), shares[:, n], left=left, color=colour, label=names[n])
        texts = np.where(shares[:, n] >= 4, counts[:, n].astype(str), "").tolist()
        axes.bar_label(drawn, texts, label_type="center", color=ink, fontsize=9)
        left = left + shares[:, n]
    axes.xaxis.set_major_formatter(lambda value, _: f"{abs(value):.0f}")
    axes.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)


def _intervals(axes: Axes, scores: pd.DataFrame, paired: bool) -> None:
    axes.hlines(range(len(scores)), scores["ci_low"], scores["ci_high"], color=_BLUE)
    axes.plot(scores["score"], range(len(scores)), "o", color=_BLUE)
    if paired:
        axes.axvline(0, color="grey", linewidth=0.8, linestyle="--")
    axes.set_xlabel("score with 95% interval")
