"""Files as each format version wrote them must open whole. Never regenerate them: add new ones."""

import shutil
from pathlib import Path

import pytest

import medqu
from human_eval.rating import flow
from human_eval.study import annotators
from tests.fixtures.studies import open_lab

HERE = Path(__file__).parent


def test_database_0001(tmp_path):
    """Ann preferred mtl on all three differing items, and bob called one equal; all scripted."""
    lab = open_lab(f"sqlite:///{shutil.copy(HERE / 'database-0001.db', tmp_path)}")
    row = lab.row("pilot")
    identical = 4 / 3  # the one identical pair weighs as much as a shown item: 4 ratings over 3
    counts = [row[key] for key in ("wins", "ties", "losses", "identical_ties")]
    assert counts == pytest.approx([3, 1 + identical, 0, identical])
    assert set(lab.report("pilot").tables["ratings"]["comment"]) == {"", "naïve =1+1"}
    people = annotators.roster(lab.database, lab.links, "pilot")
    assert people[["name", "done"]].to_numpy().tolist() == [["ann", 3], ["bob", 1]]
    screen = flow.current_screen(lab.database, "2nheonxhzbnkjzbzhz6indmkguq5u5du")
    assert (screen.item.position, screen.item.summaries) == (2, ["south 0?", "north 0?"])


def test_database_0001_with_a_pool_under_way(tmp_path):
    """Four items need two ratings each. Ann gave four, bob one and eve, who is excluded, one."""
    lab = open_lab(f"sqlite:///{shutil.copy(HERE / 'database-0001-pool.db', tmp_path)}")
    standings = annotators.roster(lab.database, lab.links, "pool")["standing"]
    assert standings.str.contains("earlier consent").tolist() == [True, True, True, False]
    dan = "5exq6pgqfq3e2tk3kxq4h4p6w4nqzkdj"
    annotators.change_annotators(lab.database, lab.links, "pool", ["bob"], "revoke")
    assert len(lab.rate(dan)) == 3
    assert "complete" in annotators.pool_status(lab.database, "pool")[0]


def test_database_0002(tmp_path):
    """Scripted preferences for mtl on three questions: ann 2, 2, 2 and bob -1, 1, 1."""
    lab = open_lab(f"sqlite:///{shutil.copy(HERE / 'database-0002.db', tmp_path)}")
    assert lab.row("scale")["mean_preference"] == pytest.approx(7 / 6)
    tables = lab.report("scale").tables
    assert sorted(tables["better_summaries"]["row_id"]) == ["q7", "q8", "q9"]
    assert tables["metrics"]["metric"].tolist() == ["rouge"]
    assert tables["judge_ratings"]["rater"].tolist() == ["judge"]
    assert "1 row was left out" in lab.json("scale")["methods"]
    (disputed,) = lab.rate("trcxrnhpz5dsnbpcijujx7wodobfgdd3", lambda item: "0")  # the adjudicator
    assert disputed.question == "Patient 0 asks about symptom 0"


@pytest.mark.parametrize("runtime", ["auto", "torch"])
def test_model_format_1(monkeypatch, runtime):
    monkeypatch.chdir(HERE)  # the model names its base by a relative path
    monkeypatch.setenv("MEDQU_RUNTIME", runtime)
    model, question = medqu.load("model-1"), "Hello, my son has gout. Why did he get it?"
    assert model.summarize([question]) == ["What causes gout?"]
    assert model.entail([(question, "What causes gout?")])[0].probability == pytest.approx(
        0.581, abs=0.03
    )


def test_model_format_2():
    """It adds the papers' other systems, of which the recurrent ones carry a vocabulary."""
    model = medqu.load(HERE / "model-2")
    assert model.summarize(["Hello, my son has gout. Why did he get it?"]) == ["What causes gout?"]


def test_model_format_3(monkeypatch):
    """It adds the thresholds of the checks on a summary. This model warns of every one."""
    monkeypatch.chdir(HERE)
    (summary,) = medqu.load("model-3").summarize(["Hello, my son has gout. Why did he get it?"])
    assert (summary, bool(summary.warning)) == ("What causes gout?", True)
