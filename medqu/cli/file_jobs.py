"""Running a model over a table, and writing the table with the results."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from medqu.answers.collection import open_collection
from medqu.cli.journal import Result, journal_for
from medqu.inference.model import Model
from medqu.inference.row_notes import summary_rows, verdict_rows
from medqu.pipeline import Pipeline
from medqu.progress import console
from medqu.serving.answer_rows import answer_rows
from storage.errors import InputError
from storage.files import check_output
from storage.tables.formats import table_suffix
from storage.tables.reading import Table, column_key
from storage.tables.writing import write_table

Columns = Mapping[str, Sequence[Any]]
# A match's columns, each with its field.
_MATCH_COLUMNS = {
    "faq": "question", "faq_id": "id", "probability": "probability", "answer": "answer",
    "source": "source", "url": "url",
}  # fmt: skip


def check_destination(source: Path | None, output: Path, overwrite: bool) -> None:
    """Refuse a bad output before the model has run."""
    table_suffix(output)
    if source and source.exists() and output.exists() and output.samefile(source):
        raise InputError(f"{output} is the input; choose another name for the output.")
    check_output(output, overwrite)


def summarize_table(table: Table, column: str, models: Sequence[Model], output: Path) -> None:
    """Write the table with a column of summaries for each model, and `urgent`."""
    _check_free(table, [model.name for model in models])
    for model in models:
        model.require(summaries=True)
    questions = table[column].tolist()
    with journal_for(output) as journal:
        results = {
            model.name: journal.run(
                model.name, ["summarize", model.signature], questions, partial(summary_rows, model)
            )
            for model in models
        }
        columns = {name: [row["summary"] for row in rows] for name, rows in results.items()}
        by_row = zip(*results.values(), strict=True)
        remarks = [_joined(dict(zip(results, rows, strict=True))) for rows in by_row]
        _write(table, columns | {"urgent": [row["urgent"] for row in remarks]}, remarks, output)


def entail_table(table: Table, model: Model, output: Path) -> None:
    """Write the table with the columns entails and probability, and `urgent` if any row is."""
    _check_free(table, ["entails", "probability"])
    pairs = list(zip(table["chq"], table["faq"], strict=True))
    with journal_for(output) as journal:
        settings = ["entail", model.signature]
        rows = journal.run("Entailment", settings, pairs, partial(verdict_rows, model))
        names = ["entails", "probability"]
        if any(row["urgent"] for row in rows):
            names.append("urgent")
        columns = {name: [row[name] for row in rows] for name in names}
        _write(table, columns, rows, output)


def answer_table(
    table: Table,
    column: str,
    model: Pipeline,
    faq: Path | None,
    most: int,
    threshold: float | None,
    output: Path,
) -> None:
    """Write the table with each question's summary, `urgent`, and its matches side by side."""
    faqs = open_collection(faq)
    titles = {
        title if rank == 0 else f"{title}_{rank + 1}": (rank, field)
        for rank in range(most)
        for title, field in _MATCH_COLUMNS.items()
        if field != "id" or faqs.has_ids
    }
    # A labelled inbox has a faq_id of its own, which stays beside ours.
    _check_free(table, ["summary", "matches", *(t for t in titles if titles[t][1] != "id")])
    faq_hash = hashlib.sha256(faq.read_bytes()).hexdigest() if faq else None
    settings = ["answer", model.signature, faq_hash, most, threshold]
    work = partial(answer_rows, model, faqs=faqs, most=most, threshold=threshold)
    with journal_for(output) as journal:
        rows = journal.run("Answering", settings, table[column].tolist(), work)
        columns = {name: [row[name] for row in rows] for name in ("summary", "urgent")}
        columns["matches"] = [None if row["note"] else len(row["matches"]) for row in rows]
        for title, (rank, field) in titles.items():
            found = [row["matches"][rank : rank + 1] for row in rows]
            columns[title] = [match[0][field] if match else None for match in found]
        _write(table, columns, rows, output)
    console.print(faqs.caveat, rows[0]["disclaimer"])


def _joined(rows: Mapping[str, Result]) -> Result:
    """What several models say about one question. Urgency is the same for all."""
    warnings = [
        f"{name}: {row['warning']}" if len(rows) > 1 else row["warning"]
        for name, row in rows.items()
        if row["warning"]
    ]
    note = next((row["note"] for row in rows.values() if row["note"]), "")
    return next(iter(rows.values())) | {"warning": " ".join(warnings), "note": note}


def _check_free(table: Table, names: Sequence[str]) -> None:
    if len(set(map(column_key, names))) < len(names):
        raise InputError("Two models have the same name; rename one's folder.")
    if taken := [name for name in names if name in table]:
        raise InputError(f"{table.name} already has a column '{taken[0]}'; rename or remove it.")


def _write(table: Table, columns: Columns, rows: Sequence[Result], output: Path) -> None:
    """Add the columns, and advice, warning and note where any row has one, and say so."""
    remarks = {name: [row.get(name, "") for row in rows] for name in ("advice", "warning", "note")}
    frame, titles = table.frame.copy(), {}
    for name, cells in [*columns.items(), *((n, c) for n, c in remarks.items() if any(c))]:
        titles[name] = name
        while column_key(titles[name]) in map(column_key, frame.columns):
            titles[name] = f"medqu_{titles[name]}"
        frame[titles[name]] = pd.Series(cells, index=frame.index, dtype=object)
    write_table(frame, output)
    for remark, name, what in (
        ("note", "note", "have no result"),
        ("warning", "warning", "have a doubtful summary"),
        ("advice", "urgent", "may be urgent and need someone now"),
    ):
        if count := sum(map(bool, remarks[remark])):
            line = f"{count:,} of {len(rows):,} rows {what}; see the column '{titles[name]}'."
            console.print(line, style="bold red" if name == "urgent" else None)
