"""The `medqu` command. Heavy imports wait inside the commands, so that --help is quick."""

import io
import sys
from typing import Annotated

import typer

from medqu.cli import evaluation, inference, training
from storage.errors import run_command

cli = typer.Typer(
    help="Summarize patients' health questions, match them to FAQs, and score summaries.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"medqu {version('medqu')}")
        raise typer.Exit


@cli.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


for command in (
    inference.summarize,
    inference.entail,
    inference.answer,
    evaluation.export,
    evaluation.score,
    evaluation.evaluate,
    training.train,
    training.reproduce,
):
    cli.command()(command)
cli.command(hidden=True)(evaluation.bench)


def main() -> None:
    """Entry point of `medqu`."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows would refuse λ or ≥
        sys.stdout.reconfigure(encoding="utf-8")
    run_command(cli)
