"""Running a model over many rows. A row that it cannot take gets a note; the rest succeed."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from medqu.inference.batching import Output
from medqu.inference.model import Advance, Model
from medqu.inference.results import Verdict
from medqu.notices import NOTICES
from storage.errors import InputError

Row = TypeVar("Row", bound=Hashable)


def summaries_or_notes(
    model: Model, questions: Sequence[str], advance: Advance = None
) -> tuple[list[str], list[str]]:
    """Each question's summary, and for each that has none, why not."""
    found, notes = where_possible(
        questions, model.tokenizer.question, lambda fit: model.summarize(fit, advance)
    )
    notes = [f if f in NOTICES else note for f, note in zip(found, notes, strict=True)]
    return ["" if note else f or "" for f, note in zip(found, notes, strict=True)], notes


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
