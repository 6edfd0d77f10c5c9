"""Bringing a database to the current schema, with Alembic."""

import glob
from pathlib import Path

from sqlalchemy import Connection, Engine, inspect, text

from storage.database.backup import back_up
from storage.database.schema import now
from storage.errors import InputError

MIGRATIONS = Path(__file__).with_name("migrations")


class NoDatabase(InputError):
    """A command that only reads found no database to read."""

    def __init__(self, place: object) -> None:
        super().__init__(
            f"There is no study database at {place}; check MEDQU_DATABASE_URL, or create a study."
        )


def migrate(reader: Engine, writer: Engine, file: Path | None, create: bool) -> None:
    """Upgrade in one transaction, after a backup. A newer or foreign database is left alone."""
    # A migration's file name starts with its revision, so a current database needs no Alembic.
    known = sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
    with reader.connect() as connection:
        revision = _revision(connection)
    if revision == known[-1]:
        return
    if revision is None and not create:
        raise NoDatabase(file or reader.url)
    if revision is not None and revision not in known:
        raise InputError("The database was written by a newer MedQU; upgrade to open it.")
    if revision is not None and file is not None:
        back_up(file, file.with_name(f"{file.name}.{revision}-{now():%Y%m%d-%H%M%S}.backup"))

    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with writer.begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def upgrade_backups(file: Path) -> list[Path]:
    """The copies that `migrate` has written beside a database."""
    return sorted(file.parent.glob(f"{glob.escape(file.name)}.*.backup"))


def _revision(connection: Connection) -> str | None:
    tables = inspect(connection).get_table_names()
    if "alembic_version" in tables:
        return connection.scalar(text("SELECT version_num FROM alembic_version"))
    if tables:
        raise InputError("MEDQU_DATABASE_URL names another program's database; name a new one.")
    return None
