"""Opening the study database, and its transactions."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
from sqlalchemy import Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from storage.database.migrate import NoDatabase, migrate
from storage.errors import InputError, StorageError

_WAIT_SECONDS = 60  # longer than the largest import holds the lock


def data_folder() -> Path:
    """The user's own data folder, which the web server never serves."""
    folder = platformdirs.user_data_path("medqu")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


class Database:
    """MEDQU_DATABASE_URL, or SQLite in the user's data folder, brought to the current schema.

    Without `create`, a database that does not exist yet raises `NoDatabase`.
    """

    def __init__(self, url: str | None = None, *, create: bool = True) -> None:
        url = url or os.environ.get("MEDQU_DATABASE_URL") or f"sqlite:///{data_folder()}/medqu.db"
        try:
            sqlite = make_url(url).get_backend_name() == "sqlite"
            options = {"timeout": _WAIT_SECONDS} if sqlite else {}
            self.engine = create_engine(
                url, connect_args=options, hide_parameters=True, pool_pre_ping=not sqlite
            )
        except (ArgumentError, ImportError) as error:
            raise InputError(f"MEDQU_DATABASE_URL cannot be used: {error}.") from None
        self.file: Path | None = None
        if sqlite:
            self.file = _private_file(self.engine.url.database, create)
            _configure_sqlite(self.engine)
        snapshot = {} if sqlite else {"isolation_level": "REPEATABLE READ"}
        self._reader = self.engine.execution_options(**snapshot)
        self._writer = self.engine.execution_options(writing=True)
        # Threads queue here in order; SQLite's own waiting polls, and would add to the latency.
        self._turn = threading.Lock()
        with self._explained():
            migrate(self.engine, self._writer, self.file, create)
            if sqlite:  # only now, so that a database that is refused stays untouched
                with self.engine.connect() as connection:
                    connection.connection.cursor().execute("PRAGMA journal_mode=WAL")

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """A view of the database at one moment, which no writer waits for."""
        with self._explained(), Session(self._reader) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """A transaction: on disk when the block ends, or undone whole."""
        if not self._turn.acquire(timeout=_WAIT_SECONDS):
            raise StorageError("The database is busy; try again.")
        try:
            session = Session(self._writer, expire_on_commit=False)
            with self._explained(), session, session.begin():
                yield session
        finally:
            self._turn.release()

    def erase_deleted(self) -> bool:
        """Rewrite a SQLite file and empty its log, so that no deleted text is left in either.

        Returns False if the log could not be emptied, because another program is reading it.
        """
        with self._turn, self._explained(), self.engine.connect() as connection:
            cursor = connection.connection.cursor()  # these cannot run in a transaction
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            busy, *_ = cursor.fetchall()[0]
        return not busy

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            cause = str(getattr(error, "orig", error)).splitlines()[0]
            raise StorageError(f"The database {self.engine.url} failed: {cause}.") from error


def _private_file(name: str | None, create: bool) -> Path:
    if not name or name == ":memory:":
        raise InputError("MEDQU_DATABASE_URL must name a file, or ratings would be lost at exit.")
    file = Path(name).resolve()
    if not file.exists():
        if not create:
            raise NoDatabase(file)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(mode=0o600)
    return file


def _configure_sqlite(engine: Engine) -> None:
    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None  # `begin` below starts transactions instead
        connection.execute("PRAGMA foreign_keys=ON")
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute("PRAGMA secure_delete=ON")  # overwrite what is deleted

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A transaction that reads first and asks for the write lock later fails without waiting.
        writing = connection.get_execution_options().get("writing")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
