"""Answers to many questions, with a note for each that the model cannot read."""

from collections.abc import Sequence
from dataclasses import dataclass

from medqu.answers.collection import Collection
from medqu.answers.matching import Answer
from medqu.inference.row_notes import where_possible
from medqu.inference.urgency import urgency
from medqu.pipeline import Pipeline

DEFAULT_MATCHES, MAX_MATCHES = 3, 12


@dataclass(frozen=True)
class AnswerRow(Answer):
    """A question's summary and matches, best first, or a `note` that says why there are none.

    An urgent question has no matches, and `advice` is the line to show. False does not mean safe.
    """

    note: str = ""


def answer_rows(
    model: Pipeline,
    questions: Sequence[str],
    faqs: Collection,
    most: int = DEFAULT_MATCHES,
    threshold: float | None = None,
) -> list[AnswerRow]:
    """One row for each question."""
    answers, notes = where_possible(
        questions,
        model.tokenizer.question,
        lambda fit: model.answer(fit, faqs, most, threshold=threshold),
    )
    rows = []
    for question, answer, note in zip(questions, answers, notes, strict=True):
        if answer is None:
            (found,) = urgency([question])
            answer = Answer("", [], faqs.caveat, urgent=found.urgent, advice=found.advice)
        rows.append(AnswerRow(**vars(answer), note=note))
    return rows
