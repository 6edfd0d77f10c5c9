"""Copying a SQLite database, also while it is in use."""

import sqlite3
from contextlib import closing
from pathlib import Path

from storage.errors import InputError, StorageError
from storage.files import replacing


def back_up(file: Path | None, copy: Path, installation: tuple[str, str] | None = None) -> None:
    """Write a consistent copy that only its owner can read, with the secret and URL if given."""
    if file is None:
        raise InputError("Only SQLite is backed up here; use pg_dump for PostgreSQL.")
    if copy.exists() and copy.samefile(file):
        raise InputError(f"{copy} is the database itself; choose another name.")
    with replacing(copy) as scratch:
        scratch.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(file)) as source, closing(sqlite3.connect(scratch)) as to:
                source.backup(to)
                to.execute("PRAGMA journal_mode=DELETE")  # one file, with nothing beside it
                if installation:
                    to.execute("REPLACE INTO installation VALUES (1, ?, ?)", installation)
                    to.commit()
        except sqlite3.Error as error:
            raise StorageError(f"The backup to {copy} failed: {error}.") from error
