"""The `human-eval` command. Heavy imports wait inside the commands, so that --help is quick."""

import sys
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from storage.errors import InputError, run_command
from storage.files import check_output, replacing

if TYPE_CHECKING:
    from human_eval.study.access import Links
    from storage.database.connection import Database

cli = typer.Typer(
    help="Make blinded human studies of summaries, and report on them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Name = Annotated[str, typer.Argument(help="The study's name.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")]
Criteria = Annotated[
    list[str] | None,
    typer.Option("--criterion", metavar="'NAME: QUESTION'", help="Repeat for each criterion."),
]
Instructions = Annotated[str | None, typer.Option(help="What annotators read first.")]


def _open() -> "tuple[Database, Links]":
    from human_eval.study.access import Links
    from storage.database.connection import Database

    database = Database()
    return database, Links.of(database)


def _tell(notices: Iterable[str]) -> None:
    for notice in notices:
        print(notice, file=sys.stderr)


def _print_links(links: Mapping[str, str | None]) -> None:
    for annotator, link in links.items():
        print(annotator, link or "no link", sep="\t")


@cli.command()
def create(
    name: Name,
    source: Annotated[
        Path, typer.Option("--input", help="A row per question, a column per system.")
    ],
    systems: Annotated[str, typer.Option(help="Columns, as A,B. Default: all others.")] = "",
    column: Annotated[str, typer.Option(help="The column of questions.")] = "question",
    sample: Annotated[int | None, typer.Option(help="Questions to draw. Default: all.")] = None,
    annotators: Annotated[str, typer.Option(help="Names, as a,b.")] = "annotator-1,annotator-2",
    seed: Annotated[int | None, typer.Option(help="Default: random, and recorded.")] = None,
    protocol: Annotated[str, typer.Option(help="best-worst, or grading (0/1/2).")] = "best-worst",
    ratings_per_item: Annotated[int | None, typer.Option(help="Share items out as a pool.")] = None,
    items_per_annotator: Annotated[int | None, typer.Option(help="A cap, in a pool.")] = None,
    attention_checks: Annotated[int, typer.Option(help="How many each annotator gets.")] = 0,
    criteria: Criteria = None,
    instructions: Instructions = None,
) -> None:
    """Make a study, and print each annotator's name and link."""
    from human_eval.study.annotators import split_names
    from human_eval.study.creation import Plan, create_study
    from human_eval.study.outputs_table import Columns, read_outputs
    from human_eval.study.settings import Wording, parse_criteria
    from storage.tables.reading import read_table

    names, columns = split_names(annotators), Columns(column, systems=split_names(systems))
    wording = Wording(parse_criteria(criteria) if criteria else None, instructions)
    plan = Plan(
        name, names, protocol, sample, seed, ratings_per_item, items_per_annotator,
        attention_checks, wording,
    )  # fmt: skip
    outputs = read_outputs(read_table(source, [column, *columns.systems]), columns)
    created = create_study(*_open(), plan, outputs)
    _tell(created.notices)
    _print_links(created.links)


@cli.command("import-ratings")
def import_ratings(
    name: Name,
    file: Annotated[
        Path, typer.Argument(help="criterion, rater, item, system_a, system_b, choice")
    ],
    skip_invalid: Annotated[
        bool, typer.Option("--skip-invalid", help="Leave out rows with an invalid choice.")
    ] = False,
) -> None:
    """Store ratings that were collected elsewhere as a new study."""
    from human_eval.study import importing

    _tell(importing.import_ratings(_open()[0], name, file, skip_invalid))


@cli.command()
def report(
    name: Name,
    file_format: Annotated[
        str | None,
        typer.Option("--format", help="md, json, csv, xlsx, tex; png or pdf for the charts."),
    ] = None,
    output: Annotated[Path | None, typer.Option(help="Default: standard output.")] = None,
    table: Annotated[
        str | None, typer.Option(help="One table, such as percentages, agreement or ratings.")
    ] = None,
    system: Annotated[str | None, typer.Option(help="Of two, whose scores to show.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a study's results, by default in the output's format or as Markdown."""
    from human_eval.reports.exports import export
    from human_eval.reports.report import study_report

    suffix = output.suffix[1:] if output else ""
    file_format = (file_format or suffix or ("csv" if table else "md")).lower()
    if output:
        check_output(output, overwrite)
    elif file_format in ("xlsx", "png", "pdf") and sys.stdout.isatty():
        raise InputError(f"{file_format} is not text; give --output.")
    content = export(study_report(_open()[0], name, system), file_format, table)
    if output:
        with replacing(output) as scratch:
            scratch.write_bytes(content)
    else:
        sys.stdout.buffer.write(content)


@cli.command("list")
def list_studies() -> None:
    """List the studies."""
    from storage.database.studies import all_studies

    with _open()[0].reading() as session:
        for study in all_studies(session):
            print(study.name, study.protocol, "closed" if study.closed_at else "open", sep="\t")


@cli.command()
def status(name: Name) -> None:
    """Show each annotator's progress and link."""
    from human_eval.study.annotators import roster
    from storage.tables.writing import delimited

    sys.stdout.buffer.write(delimited(roster(*_open(), name), "\t"))


@cli.command()
def annotators(
    action: Annotated[Literal["add", "revoke", "renew", "exclude", "include"], typer.Argument()],
    name: Name,
    people: Annotated[str, typer.Argument(help="Annotators' names, as a,b.")],
) -> None:
    """Add annotators, revoke or renew their links, or exclude them from results and back."""
    from human_eval.study.annotators import add_annotators, change_annotators, split_names

    change = add_annotators if action == "add" else partial(change_annotators, change=action)
    _print_links(change(*_open(), name, split_names(people)))


@cli.command()
def edit(
    name: Name,
    criteria: Criteria = None,
    instructions: Instructions = None,
    consent: Annotated[str | None, typer.Option(help="What annotators must accept.")] = None,
    background: Annotated[str | None, typer.Option(help="An optional question to them.")] = None,
    recruitment: Annotated[str | None, typer.Option(help="For the methods paragraph.")] = None,
    pay: Annotated[str | None, typer.Option(help="For the methods paragraph.")] = None,
    approval: Annotated[str | None, typer.Option(help="For the methods paragraph.")] = None,
) -> None:
    """Change a study's texts. Criteria and instructions lock at the first rating."""
    from human_eval.study.settings import Wording, edit_study, parse_criteria

    parsed = parse_criteria(criteria) if criteria else None
    wording = Wording(parsed, instructions, consent, background, recruitment, pay, approval)
    edit_study(_open()[0], name, wording)


@cli.command("open-link")
def open_link(
    name: Name,
    code: Annotated[str, typer.Option(help="The completion code. Default: random.")] = "",
    off: Annotated[bool, typer.Option("--off", help="End the link.")] = False,
) -> None:
    """Print one link for a crowd platform, which appends each worker's id."""
    from human_eval.study.settings import set_open_link

    link, completion_code = set_open_link(*_open(), name, not off, code)
    if link:
        print(f"link\t{link}\ncompletion code\t{completion_code}")


@cli.command()
def close(
    name: Name,
    reopen: Annotated[bool, typer.Option("--reopen", help="Open it again.")] = False,
) -> None:
    """Stop taking ratings."""
    from human_eval.study.settings import set_closed

    set_closed(_open()[0], name, not reopen)


@cli.command()
def backup(output: Path, overwrite: Overwrite = False) -> None:
    """Copy the database, also while the app runs. Point MEDQU_DATABASE_URL at it to restore."""
    from storage.database.backup import back_up

    check_output(output, overwrite)
    back_up(_open()[0].file, output)


@cli.command("owner-link")
def owner_link() -> None:
    """Print the link that opens the owner's pages."""
    print(_open()[1].owner)


def main() -> None:
    """Entry point of `human-eval`."""
    run_command(cli)
