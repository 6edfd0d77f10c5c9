"""Precision against coverage for a labelled inbox, a suggested threshold, and the errors."""

import textwrap
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from scipy.stats import binomtest

from medqu.answers.matching import DEFAULT_THRESHOLD
from storage.errors import InputError
from storage.files import replacing

_PLOT_FORMATS = (".png", ".pdf", ".svg")
_ERRORS_PRINTED = 20


@dataclass(frozen=True)
class Outcome:
    """A labelled message and its best FAQ. `note` says why there is none."""

    row: int
    question: str
    right_ids: list[str]
    faq_id: str = ""
    faq: str = ""
    probability: float | None = None
    note: str = ""
    urgent: bool = False

    def is_answered(self, threshold: float) -> bool:
        return self.probability is not None and self.probability >= threshold

    def error(self, threshold: float) -> str:
        """What went wrong at this threshold; empty if nothing did."""
        if not self.is_answered(threshold):
            return "missed" if self.right_ids else ""
        if self.faq_id in self.right_ids:
            return ""
        return "wrong FAQ" if self.right_ids else "no FAQ is right"


@dataclass(frozen=True)
class Point:
    """Coverage is the share of messages answered, and precision the share of those answered right.

    Recall is the share answered right of the messages that have a right FAQ.
    """

    threshold: float
    answered: int
    right: int
    coverage: float
    precision: float | None
    recall: float | None

    def __str__(self) -> str:
        if self.precision is None:
            return "no message is answered"
        low, high = binomtest(self.right, self.answered).proportion_ci(method="wilson")
        return (
            f"coverage {self.coverage:.0%}, precision {self.precision:.0%} "
            f"({self.right} of {self.answered}; 95% interval {low:.0%} to {high:.0%})"
        )


@dataclass(frozen=True)
class InboxReport:
    """`str()` words it for a terminal, and `as_dict()` is its JSON."""

    outcomes: Sequence[Outcome]
    wanted_precision: float

    def at(self, threshold: float) -> Point:
        answered = [outcome for outcome in self.outcomes if outcome.is_answered(threshold)]
        right = sum(not outcome.error(threshold) for outcome in answered)
        answerable = sum(bool(outcome.right_ids) for outcome in self.outcomes)
        return Point(
            threshold,
            len(answered),
            right,
            coverage=len(answered) / len(self.outcomes),
            precision=right / len(answered) if answered else None,
            recall=right / answerable if answerable else None,
        )

    @cached_property
    def curve(self) -> list[Point]:
        return [self.at(percent / 100) for percent in range(100)]

    @cached_property
    def suggested(self) -> Point | None:
        """Of the thresholds with the wanted precision, the one with the most right answers.

        Among equals it has the fewest wrong ones, and then is the nearest to the default.
        """
        return min(
            (point for point in self.curve if (point.precision or 0) >= self.wanted_precision),
            key=lambda p: (-p.right, p.answered, abs(p.threshold - DEFAULT_THRESHOLD)),
            default=None,
        )

    @cached_property
    def errors(self) -> list[Outcome]:
        """Those at the default threshold, the most confident first."""
        wrong = [outcome for outcome in self.outcomes if outcome.error(DEFAULT_THRESHOLD)]
        return sorted(wrong, key=lambda outcome: -(outcome.probability or 0))

    def as_dict(self) -> dict[str, Any]:
        return {
            "n": len(self.outcomes),
            "urgent": sum(outcome.urgent for outcome in self.outcomes),
            **asdict(self.at(DEFAULT_THRESHOLD)),
            "wanted_precision": self.wanted_precision,
            "suggested_threshold": self.suggested and self.suggested.threshold,
            "curve": [asdict(point) for point in self.curve],
            "errors": [asdict(o) | {"error": o.error(DEFAULT_THRESHOLD)} for o in self.errors],
        }

    def __str__(self) -> str:
        answerable = sum(bool(outcome.right_ids) for outcome in self.outcomes)
        urgent = sum(outcome.urgent for outcome in self.outcomes)
        goal = f"a precision of {self.wanted_precision:.0%}"
        lines = [
            f"Messages: {len(self.outcomes):,}. With a right FAQ: {answerable:,}. "
            f"Marked urgent, and so given no FAQ: {urgent:,}.",
            "",
            "Threshold  Answered  Coverage  Precision  Recall",
            *(
                f"{p.threshold:9.2f}  {p.answered:8,}  {p.coverage:8.0%}  "
                f"{_percent(p.precision):>9}  {_percent(p.recall):>6}"
                for p in self.curve[::10]
            ),
            "",
            f"At the default threshold of {DEFAULT_THRESHOLD}: {self.at(DEFAULT_THRESHOLD)}.",
            f"Suggested for {goal}: --threshold {self.suggested.threshold}, with {self.suggested}."
            if self.suggested
            else f"No threshold reaches {goal}.",
            "",
            f"Errors at the default threshold: {len(self.errors):,}.",
            *map(_error_line, self.errors[:_ERRORS_PRINTED]),
        ]
        if len(self.errors) > _ERRORS_PRINTED:
            lines.append("--json lists them all.")
        return "\n".join(lines)

    def save_plot(self, file: Path) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(6, 4), layout="constrained")
        axes = figure.subplots()
        points = [point for point in self.curve if point.precision is not None]
        axes.plot([p.coverage for p in points], [p.precision or 0 for p in points], marker=".")
        axes.axhline(self.wanted_precision, color="grey", linestyle=":", label="Wanted precision")
        marks = {"Default": (self.at(DEFAULT_THRESHOLD), "o"), "Suggested": (self.suggested, "*")}
        for name, (point, marker) in marks.items():
            if point and point.precision is not None:
                label = f"{name} threshold, {point.threshold}"
                axes.plot(point.coverage, point.precision, marker, markersize=11, label=label)
        axes.set(xlim=(0, 1.03), xlabel="Coverage: share of messages answered")
        axes.set(ylim=(0, 1.05), ylabel="Precision: share of answers that are right")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(loc="lower left", frameon=False)
        with replacing(file) as scratch:
            figure.savefig(scratch, format=file.suffix[1:].lower(), dpi=150)


def check_plot_file(file: Path) -> None:
    """Refuse, before any work is done, a file that the plot could not be saved as."""
    if file.suffix.lower() not in _PLOT_FORMATS:
        raise InputError(f"A plot cannot be saved as {file.name}; use {', '.join(_PLOT_FORMATS)}.")
    if not file.parent.is_dir():
        raise InputError(f"The folder {file.parent} does not exist; make it, or choose another.")


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


def _error_line(outcome: Outcome) -> str:
    best = outcome.note or "No FAQ was found."
    if outcome.probability is not None:
        best = f"Best: {outcome.faq_id} ({outcome.probability:.2f}) {outcome.faq}"
    right = f" Right: {', '.join(outcome.right_ids)}." if outcome.right_ids else ""
    message = textwrap.shorten(outcome.question, 100, placeholder=" ...")
    return f"Row {outcome.row}, {outcome.error(DEFAULT_THRESHOLD)}: {message}\n   {right} {best}"
