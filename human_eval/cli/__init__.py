"""The `human-eval` command. Heavy imports wait inside the commands, so that --help is quick."""

from collections.abc import Callable
from typing import Annotated

import typer

from human_eval.cli import creating, reporting, running
from storage.errors import run_command

cli = typer.Typer(
    help="Make blinded human studies of summaries, and report on them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"human-eval {version('medqu')}")
        raise typer.Exit


@cli.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


_COMMANDS: dict[str, Callable[..., None]] = {
    "create": creating.create,
    "import-ratings": creating.import_ratings,
    "list": running.list_studies,
    "status": running.status,
    "annotators": running.annotators,
    "edit": running.edit,
    "open-link": running.open_link,
    "adjudicate": running.adjudicate,
    "close": running.close,
    "report": reporting.report,
    "archive": reporting.archive,
    "rename": running.rename,
    "delete": running.delete,
    "backup": reporting.backup,
    "owner-link": running.owner_link,
}
for name, command in _COMMANDS.items():
    cli.command(name)(command)


def main() -> None:
    """Entry point of `human-eval`."""
    run_command(cli)
