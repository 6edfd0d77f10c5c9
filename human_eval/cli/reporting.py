"""Commands that write a study's results, its archive, or a copy of the database."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from human_eval.cli.console import open_database, open_with_links, print_notices
from human_eval.cli.options import Name, Overwrite
from storage.errors import InputError
from storage.files import check_output, replacing

_BINARY_FORMATS = ("xlsx", "png", "pdf", "zip")


def report(
    name: Name,
    file_format: Annotated[
        str | None,
        typer.Option("--format", help="md, json, csv, xlsx, tex; png or pdf for the charts."),
    ] = None,
    output: Annotated[Path | None, typer.Option(help="Default: standard output.")] = None,
    table: Annotated[
        str | None,
        typer.Option(
            help="One table, such as percentages, agreement, ratings or better_summaries; or "
            "section, the LaTeX evaluation section alone."
        ),
    ] = None,
    system: Annotated[str | None, typer.Option(help="Of two, whose scores to show.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a study's results, by default in the output's format or as Markdown."""
    default = {None: "md", "section": "tex"}.get(table, "csv")
    file_format = (file_format or (output.suffix[1:] if output else "") or default).lower()
    if output:
        check_output(output, overwrite)
    elif file_format in _BINARY_FORMATS and sys.stdout.isatty():
        raise InputError(f"{file_format} is not text; give --output.")
    _export(name, file_format, output, table, system)


def archive(
    name: Name,
    output: Annotated[Path, typer.Option(metavar="FILE.zip", help="The archive to write.")],
    overwrite: Overwrite = False,
) -> None:
    """Write one anonymous zip, from which import-ratings gives anyone the same report."""
    from human_eval.reports.archive import NOTICE

    if output.suffix.lower() != ".zip":
        raise InputError(f"An archive is a zip file; end the name {output.name} in .zip.")
    check_output(output, overwrite)
    _export(name, "zip", output)
    print_notices([NOTICE])


def backup(output: Path, overwrite: Overwrite = False) -> None:
    """Copy the database, also while the app runs. Point MEDQU_DATABASE_URL at it to restore."""
    from human_eval.study.access import back_up_with_links

    check_output(output, overwrite)
    back_up_with_links(*open_with_links(), output)


def _export(
    name: str,
    file_format: str,
    output: Path | None,
    table: str | None = None,
    system: str | None = None,
) -> None:
    from human_eval.reports.exports import export
    from human_eval.reports.report import study_report

    database = open_database()
    if output and database.file and output.resolve() == database.file:
        raise InputError(f"{output} is the database itself; choose another name.")
    content = export(study_report(database, name, system), file_format, table)
    if output:
        with replacing(output) as scratch:
            scratch.write_bytes(content)
    else:
        sys.stdout.buffer.write(content)
