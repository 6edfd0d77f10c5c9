"""A diverging chart of the answers beside a plot of the scores' intervals."""

import io
import textwrap
import unicodedata

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from human_eval.reports.fonts import Lettering, lettering
from human_eval.reports.formatting import count, rows_of
from human_eval.reports.report import Report
from human_eval.statistics.coding import Scale
from human_eval.statistics.scores import count_names
from storage.errors import InputError

# From the worst answer to the best, each with its ink. They differ in lightness too.
_BLUE = "#2166ac"
_THREE_COLOURS = [("#f4a582", "black"), ("#d9d9d9", "black"), (_BLUE, "white")]
_FIVE_COLOURS = [("#b2182b", "white"), *_THREE_COLOURS[:2], ("#92c5de", "black"), (_BLUE, "white")]
_MAX_BARS = 60  # with more, each criterion gets a panel of intervals
_PANELS_IN_A_ROW = 4
_LABEL_WIDTH = 40  # characters


def chart(report: Report, file_format: str) -> bytes:
    """The chart for all data sets together, as PNG or PDF."""
    if not report.rated:
        raise InputError("There is no rating to chart yet; try again once someone has rated.")
    scores = rows_of(report, "scores", overall=True)
    letters = lettering([*scores["criterion"], *scores["system"]])
    if len(scores) <= _MAX_BARS or len(report.shown) == 1:
        figure = _bars_and_intervals(report, scores, letters)
    else:
        figure = _panels(report.scale, scores, letters)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    buffer = io.BytesIO()
    undated = {"CreationDate": None} if file_format == "pdf" else None
    dpi = min(150, 12_000 / figure.get_figheight())
    figure.savefig(buffer, format=file_format, dpi=dpi, metadata=undated)
    return buffer.getvalue()


def _bars_and_intervals(report: Report, scores: pd.DataFrame, letters: Lettering) -> Figure:
    alone = len(report.shown) == 1
    names = scores["criterion"] if alone else scores["criterion"] + ": " + scores["system"]
    labels = [_label(name, letters) for name in names]
    figure = Figure(figsize=(10, 1.5 + _height(labels, 0.36)), layout="constrained")
    bars, intervals = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    _diverging(bars, scores, report.scale)
    _intervals(intervals, scores, report.scale)
    _name_rows(bars, labels, letters)
    whose = f" of {_label(report.shown[0], letters)}" if alone else ""
    bars.set_xlabel(f"% of ratings{whose}", parse_math=False, family=letters.families)
    return figure


def _panels(scale: Scale, scores: pd.DataFrame, letters: Lettering) -> Figure:
    """Systems from best to worst, with a panel of intervals for each criterion."""
    systems = scores.groupby("system")["score"].mean().sort_values(ascending=False).index
    labels = [_label(system, letters) for system in systems]
    criteria = scores.groupby("criterion", sort=False)
    columns = min(len(criteria), _PANELS_IN_A_ROW)
    rows = -(-len(criteria) // columns)
    size = (3 + 2.5 * columns, rows * (1 + _height(labels, 0.2)))
    figure = Figure(figsize=size, layout="constrained")
    for position, (criterion, own) in enumerate(criteria):
        axes = figure.add_subplot(rows, columns, position + 1)
        _intervals(axes, own.set_index("system").reindex(systems), scale)
        _name_rows(axes, labels, letters, labelled=position % columns == 0)
        title = _label(str(criterion), letters, width=24)
        axes.set_title(title, parse_math=False, family=letters.families)
    return figure


def _label(name: str, letters: Lettering, width: int = _LABEL_WIDTH) -> str:
    text = letters.drawable(name)
    wide = any(unicodedata.east_asian_width(character) == "W" for character in text)
    return textwrap.fill(text, width // 2 if wide else width)


def _height(labels: list[str], least: float) -> float:
    """In inches, for rows that each have room for the label with the most lines."""
    return len(labels) * max(least, 0.18 * max(len(label.splitlines()) for label in labels))


def _name_rows(axes: Axes, labels: list[str], letters: Lettering, labelled: bool = True) -> None:
    named = labels if labelled else []
    axes.set_yticks(range(len(named)), named, parse_math=False, family=letters.families)
    axes.set_ylim(len(labels) - 0.4, -0.6)


def _diverging(axes: Axes, scores: pd.DataFrame, scale: Scale) -> None:
    names = count_names(scale)[::-1]
    counts = scores[names].to_numpy(float)
    shares = 100 * counts / counts.sum(axis=1, keepdims=True)
    middle = (len(names) - 1) / 2
    left = -shares @ np.clip(middle - np.arange(len(names)) + 0.5, 0, 1)
    palette = _THREE_COLOURS if len(names) == 3 else _FIVE_COLOURS
    for n, name in enumerate(names):
        colour, ink = palette[round(n / (len(names) - 1) * (len(palette) - 1))]
        label = name.replace("rated_", "")
        drawn = axes.barh(range(len(scores)), shares[:, n], left=left, color=colour, label=label)
        texts = [
            count(c) if s >= 6 else "" for c, s in zip(counts[:, n], shares[:, n], strict=True)
        ]
        axes.bar_label(drawn, texts, label_type="center", color=ink, fontsize=9)
        left = left + shares[:, n]
    axes.xaxis.set_major_formatter(lambda value, _: f"{abs(value):.0f}")
    axes.legend(ncols=len(names), loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)


def _intervals(axes: Axes, scores: pd.DataFrame, scale: Scale) -> None:
    if "mean_preference" in scores:
        name, columns = "mean preference", ["mean_preference", "mean_ci_low", "mean_ci_high"]
    else:
        name, columns = "score", ["score", "ci_low", "ci_high"]
    estimate, low, high = scores[columns].to_numpy(float).T
    axes.hlines(range(len(scores)), low, high, color=_BLUE)
    axes.plot(estimate, range(len(scores)), "o", color=_BLUE, markersize=5)
    if scale.paired:
        axes.axvline(0, color="grey", linewidth=0.8, linestyle="--")
    axes.set_xlabel(f"{name} with 95% interval")
