"""Commands for a study while it runs, and for renaming and deleting it."""

import sys
from functools import partial
from typing import Annotated, Literal

import typer

from human_eval.cli.console import open_database, open_with_links, print_links, print_notices
from human_eval.cli.options import Criteria, Instructions, Name


def list_studies() -> None:
    """List the studies."""
    from storage.database.studies import all_studies

    with open_database().reading() as session:
        for study in all_studies(session):
            print(study.name, study.protocol, "closed" if study.closed_at else "open", sep="\t")


def status(name: Name) -> None:
    """Show each annotator's progress and link."""
    from human_eval.study.annotators import pool_status, roster
    from storage.tables.writing import delimited

    database, links = open_with_links()
    sys.stdout.buffer.write(delimited(roster(database, links, name), "\t"))
    print_notices(pool_status(database, name))


def annotators(
    action: Annotated[Literal["add", "revoke", "renew", "exclude", "include"], typer.Argument()],
    name: Name,
    people: Annotated[str, typer.Argument(help="Annotators' names, as a,b.")],
) -> None:
    """Add annotators, revoke or renew their links, or exclude them from results and back."""
    from human_eval.study.annotators import add_annotators, change_annotators, split_names

    change = add_annotators if action == "add" else partial(change_annotators, change=action)
    print_links(change(*open_with_links(), name, split_names(people)))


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
    edit_study(open_database(), name, wording)


def open_link(
    name: Name,
    code: Annotated[str, typer.Option(help="The completion code. Default: random.")] = "",
    off: Annotated[bool, typer.Option("--off", help="End the link.")] = False,
) -> None:
    """Print one link for a crowd platform, which appends each worker's id."""
    from human_eval.study.settings import set_open_link

    link, completion_code = set_open_link(*open_with_links(), name, not off, code)
    if link:
        print(f"link\t{link}\ncompletion code\t{completion_code}")


def close(
    name: Name,
    reopen: Annotated[bool, typer.Option("--reopen", help="Open it again.")] = False,
) -> None:
    """Stop taking ratings."""
    from human_eval.study.settings import set_closed

    set_closed(open_database(), name, not reopen)


def adjudicate(
    name: Name,
    people: Annotated[str, typer.Option("--annotators", help="The adjudicators' names, as a,b.")],
) -> None:
    """Send only the disputed items to a third person, and print their link."""
    from human_eval.study import adjudication
    from human_eval.study.annotators import split_names

    begun = adjudication.adjudicate(*open_with_links(), name, split_names(people))
    print_notices(begun.notices)
    print_links(begun.links)


def rename(name: Name, new_name: Annotated[str, typer.Argument(help="Its new name.")]) -> None:
    """Give a study another name. Its links go on working."""
    from human_eval.study.settings import rename_study

    rename_study(open_database(), name, new_name)


def delete(
    name: Name,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first on a terminal.")] = False,
) -> None:
    """Erase a study, with its texts and ratings, from the database."""
    from human_eval.study.settings import delete_study
    from storage.database.studies import find_study

    database = open_database()
    if sys.stdin.isatty() and not yes:
        with database.reading() as session:
            name = find_study(session, name).name
        typer.confirm(f"Erase '{name}' and all its ratings for good?", abort=True, err=True)
    print_notices(delete_study(database, name))


def owner_link() -> None:
    """Print the link that opens the owner's pages."""
    print(open_with_links()[1].owner)
