"""Running a model over many rows. A row that it cannot take gets a note; the rest succeed.

Files, HTTP and the demo all give these rows, so they agree on every result.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from medqu.inference.batching import Output
from medqu.inference.model import Advance, Model
from medqu.inference.results import Summary, Verdict
from medqu.inference.urgency import urgency
from medqu.notices import NOTICES
from storage.errors import InputError

Row = TypeVar("Row", bound=Hashable)


@dataclass(frozen=True)
class SummaryRow:
    """A summary, or a `note` that says why there is none.

    `urgent` is judged in either case, and `advice` is then the line to show. False does not mean
    safe. `warning` is empty unless the model doubts its summary.
    """

    summary: str
    urgent: bool
    advice: str
    warning: str
    note: str


@dataclass(frozen=True)
class VerdictRow:
    """A verdict, or a `note` that says why there is none. `urgent` is about the question."""

    entails: bool | None
    probability: float | None
    urgent: bool
    advice: str
    note: str


def summary_rows(
    model: Model, questions: Sequence[str], advance: Advance = None
) -> list[SummaryRow]:
    """One row for each question. A notice, such as "asks no question", is a note."""
    summaries, notes = where_possible(
        questions, model.tokenizer.question, lambda fit: model.summarize(fit, advance)
    )
    rows = []
    for question, summary, note in zip(questions, summaries, notes, strict=True):
        found = Summary("", urgency([question])[0]) if summary is None else summary
        text, note = ("", str(found)) if found in NOTICES else (str(found), note)
        rows.append(SummaryRow(text, found.urgent, found.advice, found.warning, note))
    return rows


def verdict_rows(model: Model, pairs: Sequence[tuple[str, str]]) -> list[VerdictRow]:
    """One row for each (question, FAQ)."""
    questions = list(dict.fromkeys(question for question, _ in pairs))
    urgencies = dict(zip(questions, urgency(questions), strict=True))
    rows = []
    for (question, _), verdict, note in zip(pairs, *verdicts_or_notes(model, pairs), strict=True):
        urgent, advice = urgencies[question].urgent, urgencies[question].advice
        if verdict is None:
            rows.append(VerdictRow(None, None, urgent, advice, note))
        else:
            rows.append(
                VerdictRow(verdict.entails, verdict.probability, urgent, advice, verdict.note)
            )
    return rows


def refuse_unread(note: str, advice: str = "") -> None:
    """Where one text was asked about, a note that the model could not read it is an error."""
    if note and note not in NOTICES:
        raise InputError(f"{advice} {note}".strip())


def summaries_or_notes(
    model: Model, questions: Sequence[str], advance: Advance = None
) -> tuple[list[str], list[str]]:
    """Each question's summary, and for each that has none, why not."""
    rows = summary_rows(model, questions, advance)
    return [row.summary for row in rows], [row.note for row in rows]


def verdicts_or_notes(
    model: Model, pairs: Sequence[tuple[str, str]], advance: Advance = None
) -> tuple[list[Verdict | None], list[str]]:
    """Each pair's verdict, and for each that has none, why not."""
    return where_possible(
        pairs, lambda pair: model.tokenizer.pair(*pair), lambda fit: model.entail(fit, advance)
    )


def where_possible(
    rows: Sequence[Row],
    check: Callable[[Row], object],
    run: Callable[[list[Row]], Sequence[Output]],
) -> tuple[list[Output | None], list[str]]:
    """Run each distinct row that passes the check, once."""
    notes = {}
    for row in dict.fromkeys(rows):
        try:
            check(row)
            notes[row] = ""
        except InputError as error:
            notes[row] = str(error)
    fit = [row for row, note in notes.items() if not note]
    results = dict(zip(fit, run(fit), strict=True))
    return [results.get(row) for row in rows], [notes[row] for row in rows]
