"""How commands open the database and print: results to standard output, notices to the other."""

import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from human_eval.study.access import Links
    from storage.database.connection import Database


def open_database(create: bool = False) -> "Database":
    """Only commands that make a study create one, so a mistyped URL is not an empty database."""
    from storage.database.connection import Database

    return Database(create=create)


def open_with_links(create: bool = False) -> "tuple[Database, Links]":
    """The database, and the maker of its links."""
    from human_eval.study.access import Links

    database = open_database(create)
    return database, Links.of(database)


def print_notices(notices: Iterable[str]) -> None:
    """One sentence a line, on standard error."""
    for notice in notices:
        print(notice, file=sys.stderr)


def print_links(links: Mapping[str, str | None]) -> None:
    """Each person's name and link, with a tab between."""
    for person, link in links.items():
        print(person, link or "no link", sep="\t")
