"""The `medqu` command. Heavy imports wait inside the commands, so that --help is quick."""

import typer

from medqu.cli import evaluation, inference, training
from storage.errors import run_command

cli = typer.Typer(
    help="Summarize patients' health questions and recognise question entailment.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for command in (
    inference.summarize,
    inference.entail,
    inference.answer,
    training.train,
    training.reproduce,
    evaluation.evaluate,
    evaluation.bench,
):
    cli.command()(command)


def main() -> None:
    """Entry point of `medqu`."""
    run_command(cli)
