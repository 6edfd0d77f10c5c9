"""Writing files so that a crash or a slip of the hand loses nothing."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from storage.errors import InputError


def sync(path: Path) -> None:
    """Wait until a written file is on disk."""
    with path.open("rb+") as written:
        os.fsync(written.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once it is written in full."""
    scratch = path.with_name(f".{secrets.token_hex(4)}-{path.name}")
    try:
        yield scratch
        sync(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def check_output(path: Path, overwrite: bool) -> None:
    """Refuse, before any work is done, an output that cannot or should not be written."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; give a file name.")
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist; create it first.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"The folder {path.parent} cannot be written to; choose another.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists; choose another name or pass --overwrite.")
