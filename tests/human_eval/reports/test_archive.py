import io
import zipfile

import pytest

from human_eval.rating import flow
from human_eval.reports.exports import export
from human_eval.study import annotators, settings
from human_eval.study.adjudication import adjudicate
from human_eval.study.protocols import CONSENT, PROTOCOLS
from tests.fixtures.studies import open_lab, outputs_frame

SECRETS = ["Dr Quagga", "WORKER-A7", "a nurse in Ypres", "second thoughts", "Judge Okapi"]


def eventful_study(lab, protocol, pool=None):
    """A study with something of every kind in it."""
    frame = outputs_frame(5, ("baseline", "mtl", "z")[: 3 if pool else 2]).assign(
        dataset=[*"ababa"]
    )
    frame.loc[4, "mtl"] = frame.loc[4, "baseline"]
    frame.loc[0, "question"] += " 日本\u2028=1+1"
    study = lab.create(
        frame,
        annotators=[SECRETS[0], SECRETS[1], "eve", "idle"],
        protocol=protocol,
        ratings_per_item=pool,
        attention_checks=1,
        wording=settings.Wording({"fluency": "Well?", "truth": "True?"}, pay="15 euros"),
    )
    first, second, third, _ = study.links.values()
    low, *_, high = PROTOCOLS[protocol].values
    tags = PROTOCOLS[protocol].tags[:1]
    token = lab.begin(first)
    flow.accept(lab.database, token, CONSENT, SECRETS[2])
    flow.skip(
        lab.database, token, flow.current_screen(lab.database, token).item.position, SECRETS[3]
    )
    flow.save(lab.database, token, flow.Answer(1, {"fluency": high, "truth": high}))
    lab.rate(first, lambda item: high, seconds=1.5)
    token = lab.begin(second)
    position = flow.current_screen(lab.database, token).item.position
    flow.skip(lab.database, token, position, "Unclear")
    lab.rate(
        second,
        lambda i: low if "1?" in i.summaries[0] or "2?" in i.summaries[0] else high,
        tags=tags,
        better_summary="Why?",
    )
    lab.rate(third, lambda item: low, most=2, tags=tags)
    annotators.change_annotators(lab.database, lab.links, study.name, ["eve"], "exclude")
    for link in adjudicate(lab.database, lab.links, study.name, [SECRETS[4]]).links.values():
        lab.rate(link, lambda item: high)
    return study


def files_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize(
    ("protocol", "pool"),
    [("best-worst", None), ("preference", 2), ("grading", 2), ("likert", None)],
)
def test_an_archive_names_nobody_and_gives_the_same_report_elsewhere(
    lab, command, tmp_path, monkeypatch, protocol, pool
):
    study, file = eventful_study(lab, protocol, pool), tmp_path / "study.zip"
    assert command("human-eval", "archive", study.name, "--output", file)[0] == 0
    files = files_of(file.read_bytes())
    everything = b"".join(files.values()).decode()
    tokens = [link.rpartition("#")[2] for link in study.links.values()]
    assert [secret for secret in [*SECRETS, *tokens] if secret in everything] == []
    for table in ("outputs", "ratings", "checks", "comments", "consent", "adjudicated"):
        assert f"tables/{table}.csv" in files
    assert b"| 3.2.1 Number of evaluators | 2 |" in files["datasheet.md"]

    monkeypatch.setenv("MEDQU_DATABASE_URL", url := f"sqlite:///{tmp_path}/other.db")
    other = open_lab(url)
    other.create(2, name="already here")  # so that the rows get other ids
    status, _, err = command("human-eval", "import-ratings", study.name, file)
    assert status == 0, err
    again = files_of(export(other.report(study.name), "zip"))
    for name in (name for name in files if not name.startswith("data/")):
        assert again[name] == files[name], name
    other.database.engine.dispose()


def test_an_archive_of_an_unrated_study_comes_back_in_each_kind_of_database(
    any_lab, command, tmp_path
):
    study, file = any_lab.create(2, ratings_per_item=1), tmp_path / "study.zip"
    for name in ("unrated", "rated"):
        file.write_bytes(export(any_lab.report(study.name), "zip"))
        assert command("human-eval", "import-ratings", name, file)[0] == 0
        assert any_lab.json(name) == any_lab.json(study.name) | {"study": name}
        any_lab.rate(study.links["ann"])


@pytest.mark.parametrize(
    ("name", "damage", "said"),
    [
        ("manifest.json", None, "not a whole study archive"),
        ("manifest.json", (b'"format": 1', b'"format": 2'), "newer MedQU"),
        ("data/judgement.jsonl", (b'"weight": 1.0', b'"weight": "x"'), "line 1 of data/judgement"),
        ("data/judgement.jsonl", (b'"value": "A"', b'"value": "Q"'), "give no report"),
        ("data/output.jsonl", (b'{"id": 1,', b'{"id": 99,'), "lacks a row"),
    ],
)
def test_a_damaged_archive_is_refused_whole(lab, command, tmp_path, name, damage, said):
    study, file = lab.create(2), tmp_path / "damaged.zip"
    lab.rate(study.links["ann"])
    files = files_of(export(lab.report(study.name), "zip"))
    with zipfile.ZipFile(file, "w") as archive:
        for member, content in files.items():
            if member != name or damage:
                changed = content.replace(*damage) if member == name else content
                archive.writestr(f"repacked/{member}", changed)
    status, _, err = command("human-eval", "import-ratings", "again", file)
    assert (status, lab.count("study")) == (2, 1)
    assert said in err
