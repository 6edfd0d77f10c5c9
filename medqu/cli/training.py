"""The commands train and reproduce."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from medqu.cli.options import Overrides, Scale
from storage.errors import InputError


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
    """Rerun a table or figure of the papers. A stopped run resumes."""
    if int(os.environ.get("WORLD_SIZE") or 1) > 1:
        raise InputError("reproduce runs in one process; launch `medqu train` on several instead.")
    from medqu.experiments import reproduce, runs

    runner = runs.Runner(output, scale, overrides or [], base, bert)
    print(reproduce.reproduce(name, runner, dataset or []), end="")
