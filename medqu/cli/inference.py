"""The commands summarize, entail and answer."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from medqu import load
from medqu.cli.options import Column, Input, Json, Model, Output, Overwrite
from medqu.text.cleaning import checked_text
from storage.errors import InputError


def summarize(
    text: Annotated[str | None, typer.Argument(help="A patient's question.")] = None,
    model: Annotated[
        list[str] | None, typer.Option(help="mtl (default), baseline or a folder. Repeatable.")
    ] = None,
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
    models = model or ["mtl"]
    if sample is not None and not dataset:
        raise InputError("--sample goes with --dataset; add that or leave it out.")
    if text is None and output and bool(source) != bool(dataset):
        from medqu.cli import file_jobs
        from medqu.data.export import dataset_table
        from storage.tables.reading import read_table

        file_jobs.check_destination(source, output, overwrite)
        table = (
            read_table(source, [column]) if source else dataset_table(dataset or "", sample, seed)
        )
        file_jobs.summarize_table(table, column, [load(name) for name in models], output)
    elif text is not None and not (source or output or dataset):
        checked_text(text)
        for loaded in [load(name) for name in models]:
            summary = loaded.summarize([text])[0]
            print(f"{loaded.name}: {summary}" if len(models) > 1 else summary)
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
    if chq is None and source and output:
        from medqu.cli import file_jobs
        from storage.tables.reading import read_table

        file_jobs.check_destination(source, output, overwrite)
        file_jobs.entail_table(read_table(source, ["chq", "faq"]), load(model), output)
    elif chq is not None and faq is not None and not (source or output):
        checked_text(chq)
        checked_text(faq, "FAQ")
        verdict = load(model).entail([(chq, faq)])[0]
        print(json.dumps(asdict(verdict)) if as_json else verdict)
    else:
        raise InputError("Give either a question and an FAQ, or both --input and --output.")


def answer(
    text: Annotated[str | None, typer.Argument(help="A patient's question.")] = None,
    faq: Annotated[
        Path | None, typer.Option(help="Your own table of question and answer. Default: MedQuAD.")
    ] = None,
    most: Annotated[int, typer.Option(min=1, max=12, help="Matches to give at most.")] = 3,
    model: Model = "mtl",
    as_json: Json = False,
    source: Input = None,
    column: Column = "question",
    output: Output = None,
    overwrite: Overwrite = False,
) -> None:
    """Find experts' answers to a question, or to a file of them."""
    if text is None and source and output:
        from medqu.cli import file_jobs
        from storage.tables.reading import read_table

        for read in (source, faq):
            file_jobs.check_destination(read, output, overwrite)
        file_jobs.answer_table(read_table(source, [column]), column, load(model), faq, most, output)
    elif text is not None and not (source or output):
        checked_text(text)
        (found,) = load(model).answer([text], faq, most)
        print(json.dumps(asdict(found)) if as_json else found)
    else:
        raise InputError("Give either a question or both --input and --output.")
