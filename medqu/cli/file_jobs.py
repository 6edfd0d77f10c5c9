"""Running a model over a table, and writing the table with the results."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any

import pandas as pd
from rich.markup import escape

from medqu.inference.model import Model
from medqu.inference.row_notes import summaries_or_notes, verdicts_or_notes, where_possible
from medqu.pipeline import Pipeline
from medqu.progress import console, progress_bar
from storage.errors import InputError
from storage.files import check_output
from storage.tables.formats import table_suffix
from storage.tables.reading import Table, column_key
from storage.tables.writing import write_table


def check_destination(source: Path | None, output: Path, overwrite: bool) -> None:
    """Refuse a bad output before the model has run."""
    table_suffix(output)
    if source and source.exists() and output.exists() and output.samefile(source):
        raise InputError(f"{output} is the input; choose another name for the output.")
    check_output(output, overwrite)


def summarize_table(table: Table, column: str, models: Sequence[Model], output: Path) -> None:
    """Write the table with a column of summaries for each model."""
    _check_free(table, [model.name for model in models])
    for model in models:
        model.require(summaries=True)
    columns, notes = {}, [""] * len(table.frame)
    with progress_bar() as bar:
        for model in models:
            task = bar.add_task(escape(model.name), total=table[column].nunique())
            columns[model.name], own = summaries_or_notes(
                model, table[column].tolist(), partial(bar.advance, task)
            )
            notes = [earlier or note for earlier, note in zip(notes, own, strict=True)]
    _write(table, columns, notes, output)


def entail_table(table: Table, model: Model, output: Path) -> None:
    """Write the table with the columns entails and probability."""
    _check_free(table, ["entails", "probability"])
    pairs = list(zip(table["chq"], table["faq"], strict=True))
    with progress_bar() as bar:
        advance = partial(bar.advance, bar.add_task("Entailment", total=len(set(pairs))))
        verdicts, notes = verdicts_or_notes(model, pairs, advance)
    columns: dict[str, list[Any]] = {
        "entails": [verdict and verdict.entails for verdict in verdicts],
        "probability": [verdict and verdict.probability for verdict in verdicts],
    }
    _write(table, columns, notes, output)


def answer_table(
    table: Table, column: str, model: Pipeline, faq: Path | None, most: int, output: Path
) -> None:
    """Write the table with each question's summary and its best matches, side by side."""
    fields = {
        "faq": "question",
        **{name: name for name in ("probability", "answer", "source", "url")},
    }
    titles = {
        title if n == 0 else f"{title}_{n + 1}": (n, field)
        for n in range(most)
        for title, field in fields.items()
    }
    _check_free(table, ["summary", "matches", *titles])
    with progress_bar() as bar:
        advance = partial(bar.advance, bar.add_task("Answering", total=table[column].nunique()))
        answers, notes = where_possible(
            table[column].tolist(),
            model.tokenizer.question,
            lambda fit: model.answer(fit, faq, most, advance),
        )
    columns: dict[str, list[Any]] = {
        "summary": [answer and answer.summary for answer in answers],
        "matches": [answer and len(answer.matches) for answer in answers],
    }
    for title, (n, field) in titles.items():
        columns[title] = [
            getattr(a.matches[n], field) if a and n < len(a.matches) else None for a in answers
        ]
    _write(table, columns, notes, output)
    if first := next(filter(None, answers), None):
        console.print(first.collection, first.disclaimer)


def _check_free(table: Table, names: Sequence[str]) -> None:
    if len(set(map(column_key, names))) < len(names):
        raise InputError("Two models have the same name; rename one's folder.")
    if taken := [name for name in names if name in table]:
        raise InputError(f"{table.name} already has a column '{taken[0]}'; rename or remove it.")


def _write(
    table: Table, columns: Mapping[str, Sequence[Any]], notes: list[str], output: Path
) -> None:
    frame = table.frame.copy()
    for name, cells in columns.items():
        frame[name] = pd.Series(cells, index=frame.index, dtype=object)
    if failed := sum(map(bool, notes)):
        name = next(n for n in chain(["note"], map("note {}".format, count(2))) if n not in table)
        frame[name] = notes
        console.print(f"{failed:,} of {len(notes):,} rows have no result; see the column '{name}'.")
    write_table(frame, output)
