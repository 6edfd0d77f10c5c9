"""Renaming, deleting and restoring studies."""

import shutil

import pytest

from human_eval.study import annotators, settings
from human_eval.study.access import Links, back_up_with_links
from storage.database.connection import Database
from storage.database.migrate import NoDatabase
from storage.database.schema import Base
from storage.errors import InputError
from tests.fixtures.studies import open_lab, outputs_frame


def test_renaming_keeps_links_and_never_overwrites(lab):
    study, other = lab.create(2), lab.create(2)
    with pytest.raises(InputError, match="exists"):
        settings.rename_study(lab.database, study.name, other.name)
    settings.rename_study(lab.database, study.name, "main")
    lab.rate(study.links["ann"])
    assert lab.row("main")["wins"] == 2


def test_deleting_removes_every_row_of_one_study_only(any_lab):
    def counts():
        return {table: any_lab.count(table) for table in Base.metadata.tables}

    any_lab.rate(any_lab.create(2).links["ann"])
    before = counts()
    doomed = any_lab.create(2, attention_checks=1)
    any_lab.rate(doomed.links["ann"])
    settings.delete_study(any_lab.database, doomed.name)
    assert counts() == before


def test_deleted_texts_are_in_no_file_while_the_app_has_the_database_open(lab):
    def stored():
        return b"".join(file.read_bytes() for file in lab.database.file.parent.iterdir())

    frame = outputs_frame(3).assign(question=[f"okapi {n} " * 900 for n in range(3)], mtl="quagga")
    study = lab.create(frame, name="zebra", annotators=["tapir"])
    lab.rate(study.links["tapir"], comment="gecko", better_summary="lemur")
    words = (b"okapi", b"quagga", b"zebra", b"tapir", b"gecko", b"lemur")
    assert all(word in stored() for word in words)
    assert settings.delete_study(Database(), "zebra") == ["Deleted 'zebra'."]
    assert not [word for word in words if word in stored()]


def test_a_backup_restores_every_link_even_beside_another_secret(lab, tmp_path):
    links = Links.of(lab.database, "https://example.org/study")
    study = lab.create()
    published = settings.set_open_link(lab.database, links, study.name, True)
    back_up_with_links(lab.database, links, tmp_path / "copy.db")
    open_lab(f"sqlite:///{tmp_path}/new.db").database.engine.dispose()
    restored = open_lab(f"sqlite:///{shutil.copy(tmp_path / 'copy.db', tmp_path / 'new.db')}")
    assert restored.links.owner == links.owner
    assert annotators.roster(restored.database, restored.links, study.name).equals(
        annotators.roster(lab.database, links, study.name)
    )
    assert settings.set_open_link(restored.database, restored.links, study.name, True) == published


def test_a_published_link_is_not_replaced_under_another_secret(lab):
    study = lab.create()
    published = settings.set_open_link(lab.database, lab.links, study.name, True)
    with pytest.raises(InputError, match="still works"):
        settings.set_open_link(lab.database, Links("other", lab.links.url), study.name, True)
    assert settings.set_open_link(lab.database, lab.links, study.name, True) == published


def test_reading_creates_no_database(tmp_path):
    (tmp_path / "empty.db").touch()
    for name in ("typo/study.db", "empty.db"):
        with pytest.raises(NoDatabase):
            Database(f"sqlite:///{tmp_path / name}", create=False)
    assert [(file.name, file.stat().st_size) for file in tmp_path.iterdir()] == [("empty.db", 0)]
