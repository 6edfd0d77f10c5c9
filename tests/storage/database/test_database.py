import contextlib
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event, text

from human_eval.rating import flow
from human_eval.study import annotators
from storage.database import connection as database_module
from storage.database import migrate
from storage.database.connection import Database
from storage.database.schema import Base
from storage.errors import InputError, StorageError
from tests.fixtures.studies import CRITERIA, open_lab

ANSWER = flow.Answer(1, dict.fromkeys(CRITERIA, "A"), comment="x" * 2000)


def test_migrations_make_the_schema(any_lab):
    with any_lab.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_sqlite_is_durable_strict_and_private(lab):
    with lab.database.reading() as session:
        pragmas = [
            session.scalar(text(f"PRAGMA {p}"))
            for p in ("journal_mode", "synchronous", "foreign_keys")
        ]
    assert pragmas == ["wal", 2, 1]
    files = [file for file in lab.database.file.parent.glob("study.db*") if file.suffix != ".lock"]
    assert {file.stat().st_mode & 0o077 for file in files} == {0}


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (
            "CREATE TABLE alembic_version AS SELECT '9999' AS version_num",
            "newer",
        ),
        ("CREATE TABLE recipes (name)", "another program"),
    ],
)
def test_newer_or_foreign_database_is_refused_untouched(tmp_path, script, message):
    with closing(sqlite3.connect(tmp_path / "x.db")) as connection:
        connection.executescript(script)
    before = (tmp_path / "x.db").read_bytes()
    with pytest.raises(InputError, match=message):
        Database(f"sqlite:///{tmp_path}/x.db")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize("fails", [False, True])
def test_upgrade_is_backed_up_first_and_all_or_nothing(lab, tmp_path, monkeypatch, fails):
    study = lab.create()
    lab.rate(study.links["ann"])
    before = lab.json(study.name)
    future = shutil.copytree(migrate.MIGRATIONS, tmp_path / "future")
    head = max(path.name[:4] for path in (future / "versions").glob("[0-9]*.py"))
    (future / "versions/9000_next.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9000', '{head}'\n"
        f"def upgrade():\n    op.execute('CREATE TABLE added (x)')\n    assert not {fails}\n"
    )
    with monkeypatch.context() as patch:
        patch.setattr(migrate, "MIGRATIONS", future)
        with pytest.raises(AssertionError) if fails else contextlib.nullcontext():
            Database()
    assert lab.count("sqlite_master WHERE name = 'added'") == (not fails)
    (backup,) = tmp_path.glob("study.db.*.backup")
    assert open_lab(f"sqlite:///{backup}").json(study.name) == before


def test_backup_during_rating_restores(lab, command, tmp_path):
    study = lab.create(60)
    lab.rate(study.links["ann"])
    with ThreadPoolExecutor() as pool:
        rated = pool.submit(lab.rate, study.links["bob"])
        assert command("human-eval", "backup", tmp_path / "copy.db")[0] == 0
        rated.result()
    restored = open_lab(f"sqlite:///{tmp_path}/copy.db")
    assert (
        restored.count("judgement") == 4 * restored.count("assignment WHERE state = 'done'") >= 240
    )
    restored.rate(study.links["bob"])  # the old links go on working
    assert restored.row(study.name)["wins"] == 120
    assert command("human-eval", "backup", tmp_path / "copy.db")[0] == 2
    assert command("human-eval", "backup", lab.database.file, "--overwrite")[0] == 2


@pytest.mark.parametrize("fault", ["query_only = ON", "max_page_count = 1"])  # read-only; disk full
def test_failed_save_is_told_stores_nothing_and_can_be_retried(lab, fault):
    token = lab.begin(lab.create().links["ann"])

    def impose(connection, *_):
        connection.execute(f"PRAGMA {fault}")

    event.listen(lab.database.engine, "checkout", impose)
    with pytest.raises(StorageError, match=r"readonly|full"):
        flow.save(lab.database, token, ANSWER)
    event.remove(lab.database.engine, "checkout", impose)
    lab.database.engine.dispose()
    assert (lab.count("judgement"), flow.current_screen(lab.database, token).item.position) == (
        0,
        1,
    )
    assert flow.save(lab.database, token, ANSWER).item.position == 2


def test_locked_database_still_reports_and_tells_a_writer(lab, monkeypatch):
    study = lab.create()
    token = lab.begin(study.links["ann"])
    monkeypatch.setattr(database_module, "_WAIT_SECONDS", 0.1)
    with closing(sqlite3.connect(lab.database.file)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        impatient = open_lab(None)
        assert impatient.row(study.name)["wins"] == 0
        with pytest.raises(StorageError, match="locked"):
            flow.save(impatient.database, token, ANSWER)
    assert flow.save(impatient.database, token, ANSWER).item.position == 2


def test_two_servers_and_many_annotators_lose_and_double_nothing(any_lab):
    study = any_lab.create(8, annotators=list("abcdef"), ratings_per_item=3)
    servers = [any_lab, open_lab(None)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n, link: servers[n % 2].rate(link), range(6), study.links.values()))
    assert (
        any_lab.report(study.name).tables["ratings"].groupby("item").size().tolist() == [3 * 4] * 8
    )
    assert annotators.roster(any_lab.database, any_lab.links, study.name)["done"].sum() == 24


def test_failed_creation_leaves_nothing(any_lab):
    with pytest.raises(InputError, match="already an annotator"):
        any_lab.create(annotators=["ann", "Ann"])
    assert {any_lab.count(table) for table in Base.metadata.tables} == {0}
