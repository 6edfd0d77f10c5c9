"""How well a clinic's FAQs are matched, measured on messages that the clinic has labelled."""

import re
from pathlib import Path

import pandas as pd

from medqu.answers.collection import open_collection
from medqu.answers.matching import Answer
from medqu.evaluation.inbox_report import InboxReport, Outcome, check_plot_file
from medqu.inference.row_notes import where_possible
from medqu.pipeline import Pipeline
from medqu.progress import progress_bar
from storage.errors import InputError
from storage.tables.reading import Table, read_table


def evaluate_inbox(
    model: str | Path, faq: Path, labelled: Path, precision: float = 0.9, plot: Path | None = None
) -> InboxReport:
    """`labelled` has the columns `question` and `faq_id`, which is blank where no FAQ is right.

    `precision` is what the suggested threshold must reach.
    """
    if not 0 < precision <= 1:
        raise InputError("The precision is a share; give one above 0 and up to 1, such as 0.9.")
    if plot:
        check_plot_file(plot)
    table = read_table(labelled, ["question", "faq_id"])
    collection = open_collection(faq)
    if not collection.has_ids:
        raise InputError(f"{faq.name} has no column 'id'; add one, with the ids that faq_id uses.")
    labels = _right_ids(table, {own.id for own in collection.index.faqs} - {""}, faq.name)
    questions, pipeline = table["question"].tolist(), Pipeline(model)
    with progress_bar() as bar:
        task = bar.add_task("Answering", total=len(set(questions)))
        answers, notes = where_possible(
            questions,
            pipeline.tokenizer.question,
            lambda fit: pipeline.answer(fit, collection, 1, lambda n: bar.advance(task, n), 0),
        )
    rows = zip(table.frame.index, questions, labels, answers, notes, strict=True)
    report = InboxReport([_outcome(*row) for row in rows], precision)
    if plot:
        report.save_plot(plot)
    return report


def _right_ids(table: Table, known: set[str], faq_file: str) -> list[list[str]]:
    """Each row's ids. Where several FAQs are right, semicolons or commas separate them."""
    whole = {own.removesuffix(".0"): own for own in known}  # pandas writes 3 as 3.0 beside blanks

    def ids_in(cell: str) -> list[str]:
        parts = [cell] if cell in known else filter(None, map(str.strip, re.split("[;,|]", cell)))
        return [p if p in known else whole.get(p.removesuffix(".0"), p) for p in parts]

    labels = [ids_in(cell) for cell in table["faq_id"]]
    table.refuse(
        pd.Series([not known.issuperset(ids) for ids in labels], table.frame.index),
        f"the faq_id is not an id in {faq_file}; correct it, or leave it blank if no FAQ is right",
    )
    return labels


def _outcome(row: int, question: str, ids: list[str], answer: Answer | None, note: str) -> Outcome:
    if answer and answer.matches:
        first = answer.matches[0]
        return Outcome(row, question, ids, first.id, first.question, first.probability)
    urgent = bool(answer and answer.urgent)
    return Outcome(row, question, ids, note="Marked urgent." if urgent else note, urgent=urgent)
