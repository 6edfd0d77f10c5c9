"""The commands summarize, entail and answer."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from medqu import load
from medqu.cli.options import Column, Input, Json, Model, Output, Overwrite, Prompt
from medqu.text.cleaning import MAX_CHARACTERS, checked_text
from storage.errors import InputError

if TYPE_CHECKING:
    from medqu.pipeline import Pipeline
    from storage.tables.reading import Table


def summarize(
    text: Annotated[str | None, typer.Argument(help="A patient's question.")] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(help="mtl (default), baseline, a folder or a hub's model. Repeatable."),
    ] = None,
    prompt: Prompt = None,
    as_json: Json = False,
    source: Input = None,
    column: Column = "question",
    dataset: Annotated[
        str | None, typer.Option(help="In place of --input: a data set's test questions.")
    ] = None,
    sample: Annotated[int | None, typer.Option(help="How many of --dataset to draw.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="For --sample.")] = 0,
    output: Output = None,
    overwrite: Overwrite = False,
) -> None:
    """Turn a long question, or a file of them, into the short one a doctor would ask."""
    from medqu.inference.row_notes import refuse_unread, summary_rows

    names = model or ["mtl"]
    if sample is not None and not dataset:
        raise InputError("--sample goes with --dataset; add that or leave it out.")
    if text is None and output and bool(source) != bool(dataset):
        from medqu.cli import file_jobs
        from medqu.data.export import dataset_table

        if source:
            table = _read_input(source, [column], output, overwrite)
        else:
            file_jobs.check_destination(None, output, overwrite)
            table = dataset_table(dataset or "", sample, seed)
        file_jobs.summarize_table(table, column, _load_all(names, prompt), output)
    elif text is not None and not (source or output or dataset):
        _check_message(text)
        for loaded in _load_all(names, prompt):
            (row,) = summary_rows(loaded, [text])
            refuse_unread(row.note)
            label = f"{loaded.name}: " if len(names) > 1 else ""
            _warn(row.warning, label)
            fields = {"model": loaded.name, **asdict(row)}
            print(json.dumps(fields) if as_json else label + (row.summary or row.note))
    else:
        raise InputError("Give either a question or both --input and --output.")


def entail(
    chq: Annotated[str | None, typer.Argument(help="A patient's question.")] = None,
    faq: Annotated[str | None, typer.Argument(help="A frequently asked question.")] = None,
    model: Model = "mtl",
    as_json: Json = False,
    source: Input = None,
    output: Output = None,
    overwrite: Overwrite = False,
) -> None:
    """Tell whether an FAQ's answer would answer a question. A file has columns chq and faq."""
    from medqu.inference.results import Verdict
    from medqu.inference.row_notes import refuse_unread, verdict_rows

    if chq is None and source and output:
        from medqu.cli import file_jobs

        table = _read_input(source, ["chq", "faq"], output, overwrite)
        file_jobs.entail_table(table, load(model), output)
    elif chq is not None and faq is not None and not (source or output):
        _check_message(chq)
        checked_text(faq, "FAQ")
        (row,) = verdict_rows(load(model), [(chq, faq)])
        refuse_unread(row.note)
        verdict = Verdict(bool(row.entails), row.probability or 0.0, row.note)
        print(json.dumps(asdict(row)) if as_json else verdict)
    else:
        raise InputError("Give either a question and an FAQ, or both --input and --output.")


def answer(
    text: Annotated[str | None, typer.Argument(help="A patient's question.")] = None,
    faq: Annotated[
        Path | None, typer.Option(help="Your own table of question and answer. Default: MedQuAD.")
    ] = None,
    most: Annotated[int, typer.Option(min=1, max=12, help="Matches to give at most.")] = 3,
    threshold: Annotated[
        float | None, typer.Option(help="The least probability of a match, from 0 to 1.")
    ] = None,
    model: Model = "mtl",
    as_json: Json = False,
    source: Input = None,
    column: Column = "question",
    output: Output = None,
    overwrite: Overwrite = False,
) -> None:
    """Find experts' answers to a question, or to a file of them. An urgent one gets none."""
    from medqu.answers.collection import open_collection
    from medqu.inference.row_notes import refuse_unread
    from medqu.serving.answer_rows import answer_rows

    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError("--threshold is a probability; give one from 0 to 1.")
    if text is None and source and output:
        from medqu.cli import file_jobs

        file_jobs.check_destination(faq, output, overwrite)
        table = _read_input(source, [column], output, overwrite)
        file_jobs.answer_table(table, column, load(model), faq, most, threshold, output)
    elif text is not None and not (source or output):
        _check_message(text)
        (row,) = answer_rows(load(model), [text], open_collection(faq), most, threshold)
        refuse_unread(row.note)
        _warn(row.warning)
        print(json.dumps(asdict(row)) if as_json else row)
    else:
        raise InputError("Give either a question or both --input and --output.")


def _load_all(names: list[str], prompt: str | None) -> "list[Pipeline]":
    from medqu.inference.loading import prompts_for

    prompts = prompts_for(names, prompt)
    return [load(name, prompt=own) for name, own in zip(names, prompts, strict=True)]


def _read_input(source: Path, columns: list[str], output: Path, overwrite: bool) -> "Table":
    """The table, once it is known that the output can be written and can hold it."""
    from medqu.cli.file_jobs import check_destination
    from storage.tables.reading import read_table
    from storage.tables.writing import check_writable

    check_destination(source, output, overwrite)
    table = read_table(source, columns)
    check_writable(table.frame, output)
    return table


def _check_message(text: str) -> None:
    """Refuse an empty text, and tell of an urgent one at once: a first start takes minutes."""
    from medqu.inference.urgency import urgency
    from medqu.progress import console

    checked_text(text[:MAX_CHARACTERS])  # an overlong one is refused later
    (found,) = urgency([text])
    if found.urgent:  # on standard error, since programs read standard output as the result
        console.print(f"URGENT: {found.advice}", style="bold red")


def _warn(warning: str, label: str = "") -> None:
    from medqu.progress import console

    if warning:
        console.print(f"Warning: {label}{warning}", style="yellow")
