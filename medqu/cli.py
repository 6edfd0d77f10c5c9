"""The `medqu` command. Heavy imports wait inside the commands, so that --help is quick."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from medqu import load
from medqu.tokens import checked_text
from storage.errors import InputError, run_command

cli = typer.Typer(
    help="Summarize patients' health questions and recognise question entailment.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Model = Annotated[str, typer.Option(help="mtl, baseline, or a folder written by `medqu train`.")]
Input = Annotated[Path | None, typer.Option("--input", help="A CSV, TSV, XLSX or JSON Lines file.")]
Output = Annotated[Path | None, typer.Option(help="Where to write the input with the results.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")]
Column = Annotated[str, typer.Option(help="The input's column of questions.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, as in epochs=2."),
]
Scale = Annotated[
    Literal["cpu", "paper"],
    typer.Option(help="paper: the papers' settings. cpu: BART-base with adapters, on a budget."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@cli.command()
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
        from medqu.inference import tables
        from storage.read_table import read_table

        tables.check_destination(source, output, overwrite)
        table = (
            read_table(source, [column])
            if source
            else tables.dataset_table(dataset or "", sample, seed)
        )
        tables.summarize_table(table, column, [load(name) for name in models], output)
    elif text is not None and not (source or output or dataset):
        checked_text(text)
        for loaded in [load(name) for name in models]:
            summary = loaded.summarize([text])[0]
            print(f"{loaded.name}: {summary}" if len(models) > 1 else summary)
    else:
        raise InputError("Give either a question or both --input and --output.")


@cli.command()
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
        from medqu.inference import tables
        from storage.read_table import read_table

        tables.check_destination(source, output, overwrite)
        tables.entail_table(read_table(source, ["chq", "faq"]), load(model), output)
    elif chq is not None and faq is not None and not (source or output):
        checked_text(chq)
        checked_text(faq, "FAQ")
        verdict = load(model).entail([(chq, faq)])[0]
        print(json.dumps(asdict(verdict)) if as_json else verdict)
    else:
        raise InputError("Give either a question and an FAQ, or both --input and --output.")


@cli.command()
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
        from medqu.inference import tables
        from storage.read_table import read_table

        for read in (source, faq):
            tables.check_destination(read, output, overwrite)
        tables.answer_table(read_table(source, [column]), column, load(model), faq, most, output)
    elif text is not None and not (source or output):
        checked_text(text)
        (found,) = load(model).answer([text], faq, most)
        print(json.dumps(asdict(found)) if as_json else found)
    else:
        raise InputError("Give either a question or both --input and --output.")


@cli.command()
def train(
    recipe: Annotated[
        str,
        typer.Argument(
            help="mtl, baseline, small, paper, a baseline of the papers, or a TOML file."
        ),
    ],
    output: Annotated[Path, typer.Option(help="The model's folder. A stopped run resumes there.")],
    overrides: Overrides = None,
    scale: Scale = "paper",
) -> None:
    """Train a model from a recipe."""
    from medqu.training.recipe import Recipe

    settings = Recipe.read(recipe, overrides or [], scale)

    from medqu.training import loop

    loop.train(settings, output)
    print(output)


@cli.command()
def reproduce(
    name: Annotated[
        Literal["ablations", "summarization", "rqe", "lambda", "low-resource", "pointer-generator"],
        typer.Argument(
            metavar="NAME",
            help="Of Mrini et al. 2021: ablations (Table 2), summarization (Table 3), rqe (Table "
            "5), lambda (Figure 3), low-resource (Figure 4). Of the 2019 paper: pointer-generator.",
        ),
    ],
    output: Annotated[Path, typer.Option(help="For tables and runs. Experiments can share one.")],
    scale: Scale = "cpu",
    dataset: Annotated[
        list[str] | None, typer.Option(help="A data set or your own file. Default: the paper's.")
    ] = None,
    overrides: Overrides = None,
    base: Annotated[str | None, typer.Option(help="Another BART to start from.")] = None,
    bert: Annotated[str | None, typer.Option(help="Another BERT to start from.")] = None,
) -> None:
    """Rerun a table or figure of the papers. It goes on from where it stopped."""
    if int(os.environ.get("WORLD_SIZE") or 1) > 1:
        raise InputError("reproduce runs in one process; launch `medqu train` on several instead.")
    from medqu.experiments import reproduce, runs

    runner = runs.Runner(output, scale, overrides or [], base, bert)
    print(reproduce.reproduce(name, runner, dataset or []), end="")


@cli.command()
def evaluate(
    dataset: Annotated[str, typer.Option(help="meqsum, mediqa-rqe, liveqa, or a file.")],
    model: Model = "mtl",
    split: Annotated[str | None, typer.Option(help="train, dev or test (default).")] = None,
    against: Annotated[
        str | None, typer.Option(help="Another model, to report the difference from it.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Score a model: ROUGE on summaries, accuracy on entailment pairs."""
    from medqu import evaluation

    scores = evaluation.evaluate(model, dataset, split, against)
    print(json.dumps(scores) if as_json else evaluation.describe(scores))


@cli.command()
def bench(
    model: Model = "mtl",
    questions: Annotated[int, typer.Option(min=2, max=100, help="How many to time.")] = 20,
    training: Annotated[
        bool, typer.Option("--training", help="Time an epoch on the model's base instead.")
    ] = False,
    random: Annotated[
        bool, typer.Option("--random", help="Time a BART-large of random weights; no download.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Time the default path beside its peers, on LiveQA questions. It takes some minutes."""
    from medqu import bench as benchmark

    with benchmark.timed_model(None if random else model) as folder:
        rows = benchmark.run_training(folder) if training else benchmark.run(folder, questions)
    print(rows.to_json(orient="records") if as_json else rows.round(2).to_string(index=False))


def main() -> None:
    """Entry point of `medqu`."""
    run_command(cli)
