"""The `medqu` command. Heavy imports wait inside the commands, so that --help is quick."""

import json
from pathlib import Path
from typing import Annotated

import typer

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
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@cli.command()
def summarize(
    text: Annotated[str | None, typer.Argument(help="A patient's question.")] = None,
    model: Annotated[
        list[str] | None, typer.Option(help="mtl (default), baseline or a folder. Repeatable.")
    ] = None,
    source: Input = None,
    column: Annotated[str, typer.Option(help="The input's column of questions.")] = "question",
    output: Output = None,
    overwrite: Overwrite = False,
) -> None:
    """Turn a long question, or a file of them, into the short one a doctor would ask."""
    models = model or ["mtl"]
    if text is None and source and output:
        from medqu.inference.tables import summarize_table

        summarize_table(source, column, models, output, overwrite)
    elif text is not None and not (source or output):
        from medqu import load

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
        from medqu.inference.tables import entail_table

        entail_table(source, model, output, overwrite)
    elif chq is not None and faq is not None and not (source or output):
        from medqu import load

        verdict = load(model).entail([(chq, faq)])[0]
        fields = {"entails": verdict.entails, "probability": verdict.probability}
        print(json.dumps(fields) if as_json else verdict)
    else:
        raise InputError("Give either a question and an FAQ, or both --input and --output.")


@cli.command()
def train(
    recipe: Annotated[str, typer.Argument(help="mtl, baseline, small, paper, or a TOML file.")],
    output: Annotated[Path, typer.Option(help="The model's folder. A stopped run resumes there.")],
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, as in epochs=2."),
    ] = None,
) -> None:
    """Train a model from a recipe."""
    from medqu.training.recipe import Recipe

    settings = Recipe.read(recipe, overrides or [])

    from medqu.training import loop

    loop.train(settings, output)
    print(output)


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


def main() -> None:
    """Entry point of `medqu`."""
    run_command(cli)
