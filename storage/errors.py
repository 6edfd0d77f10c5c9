"""Errors that reach the user as one sentence, the wording they share, and how commands end."""

import sys
from collections.abc import Callable, Iterable


class InputError(ValueError):
    """A mistake that the user can correct. The message is one sentence that says how."""


class StorageError(OSError):
    """The database could not be read or written. Nothing was changed."""


def listing(things: Iterable[object], most: int = 10) -> str:
    """Join things for a message, naming the first few and counting the rest."""
    names = [str(thing) for thing in things]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def counted(number: int, noun: str) -> str:
    """'1 item' or '2,000 items'."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def run_command(command: Callable[[], object]) -> None:
    """Run a command line program, turning a user's mistake into a sentence and exit status 2."""
    try:
        command()
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(2) from None
