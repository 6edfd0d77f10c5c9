import json
import subprocess
import sys
from importlib.metadata import version

import pytest

from tests.fixtures.studies import outputs_frame

RATINGS = "criterion,rater,item,system_a,system_b,choice\n"
CLEAN = (
    RATINGS
    + "fluency,NA,007,x,y,A\nfluency,None,007,y,x,tie\nfluency,NA,7,x,y,B\nfluency,null,7,x,y,B\n"
)


def links_of(out):
    return dict(line.split("\t") for line in out.splitlines())


def test_from_a_file_to_a_report(lab, command, tmp_path):
    frame = outputs_frame(8).assign(dataset=["a"] * 6 + ["b"] * 2, id="x", reference="r", note="")
    frame.to_csv(tmp_path / "in.csv")
    status, out, err = command(
        "human-eval",
        "create",
        "pilot",
        "--input",
        tmp_path / "in.csv",
        "--sample",
        4,
        "--annotators",
        "ann, bob",
        "--seed",
        3,
    )
    assert status == 0
    assert "systems baseline, mtl; seed 3" in err
    assert ("Start the app" in err, "`human-eval status pilot`" in err) == (True, True)
    links = links_of(out)
    links |= links_of(command("human-eval", "annotators", "add", "pilot", "eve")[1])
    assert [len(lab.rate(link)) for link in links.values()] == [4, 4, 4]
    command("human-eval", "annotators", "exclude", "pilot", "eve")
    command("human-eval", "edit", "pilot", "--pay", "none")
    command("human-eval", "close", "pilot")
    assert command("human-eval", "list")[1] == "pilot\tbest-worst\tclosed\n"
    assert (
        f"ann\tR1\t4\t0\t4\tconsented\t\t{links['ann']}"
        in command("human-eval", "status", "pilot")[1]
    )
    assert command("human-eval", "report", "pilot", "--output", tmp_path / "r.json")[0] == 0
    report = json.loads((tmp_path / "r.json").read_text())
    wins = {
        r["dataset"]: r["wins"]
        for r in report["scores"]
        if (r["system"], r["criterion"]) == ("mtl", "fluency")
    }
    assert wins == {"a": 4, "b": 4, "all": 8}
    assert "drawn at random from 8, stratified by data set (seed 3)" in report["methods"]
    assert "Pay: none. Ethical approval: [NOT RECORDED" in report["methods"]
    assert (
        "| all | -100.00% |" in command("human-eval", "report", "pilot", "--system", "baseline")[1]
    )


def test_empty_and_repeated_rows_are_left_out_and_said_so(lab, command, tmp_path):
    (tmp_path / "in.csv").write_text("question,x,y\nq1,NA,None\n,a,b\nq2,,\nq3,,null\nq1,NA,None\n")
    _, out, err = command("human-eval", "create", "s", "--input", tmp_path / "in.csv")
    assert "1 row was left out for lack of a question (row 3)." in err
    assert "for lack of any summary (row 4)." in err
    assert "for repeating an earlier one (row 6)." in err
    seen = {
        item.question: sorted(item.summaries) for item in lab.rate(links_of(out)["annotator-1"])
    }
    assert seen == {"q1": ["NA", "None"], "q3": ["", "null"]}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace("\n", "\r\n"),
        "Ratings, round 1\n\n"
        + CLEAN.replace(RATINGS, "Criterion, Rater ,ITEM,System A,system-b,Choice\n"),
        CLEAN.replace(",A\n", ", a\n")
        .replace(",B\n", ",b\n")
        .replace("tie", "Tie")
        .replace("fluency", "Fluency"),
        CLEAN.replace(",y,x,", ",Y,X,"),
        CLEAN + "fluency,NA,7,y,x,A\n",
        CLEAN.replace("\n", ",NA\n").replace("choice,NA", "choice,seconds"),
    ],
)
def test_ratings_as_people_save_them(lab, command, tmp_path, content):
    for name, text in (("clean", CLEAN), ("saved", content)):
        (tmp_path / "r.csv").write_text(text, newline="")
        assert command("human-eval", "import-ratings", name, tmp_path / "r.csv")[0] == 0
    row = lab.row("clean", system="y")
    assert [row[key] for key in ("wins", "ties", "losses", "questions")] == [2, 1, 1, 2]
    assert [
        lab.json("saved")[part] == lab.json("clean")[part] for part in ("scores", "agreement")
    ] == [1, 1]


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("text,x,y\nq,a,b", ["create", "s", "--input", "f.csv"], "no column 'question'"),
        ("question,x\nq,a", ["create", "s", "--input", "f.csv"], "needs two systems"),
        (
            "question,x,y\nq,a,b",
            ["create", "s", "--input", "f.csv", "--systems", "x,z"],
            "no column 'z'",
        ),
        (
            "question,x,y\nq,a,b",
            ["create", "s", "--input", "f.csv", "--systems", "x,X"],
            "different column",
        ),
        (
            "question,x,y\nq,a,b",
            ["create", "s", "--input", "f.csv", "--sample", "2"],
            "between 1 and the 1",
        ),
        ("question,x,y\nq,a,b", ["create", "taken", "--input", "f.csv"], "exists"),
        (
            "question,x,y\nq,a,b\nq,a,c",
            ["create", "s", "--input", "f.csv"],
            "rows 2, 3: the same question",
        ),
        (RATINGS + "c,r,1,x,x,A", ["import-ratings", "s", "f.csv"], "row 2: system_a and system_b"),
        (RATINGS + "c,,1,x,y,A", ["import-ratings", "s", "f.csv"], "row 2: the rater is empty"),
        (
            RATINGS + "c,r,1,x,y,5",
            ["import-ratings", "s", "f.csv", "--skip-invalid"],
            "row 2: the choice",
        ),
        ("", ["create", "s"], "either a table with --input, or --questions"),
        ("q", ["create", "s", "--questions", "f.csv", "--system", "a=x", "--system", "A=y"], "Two"),
        ("", ["create", "s", "--input", "f.csv", "--like", "nope"], "no study 'nope'"),
        ("", ["report", "taken", "--output", "study.db", "--overwrite"], "the database itself"),
        ("", ["delete", "nope"], "no study 'nope'"),
        ("", ["report", "nope"], "no study 'nope'; use taken"),
        ("", ["report", "taken", "--format", "doc"], "no format 'doc'"),
        ("", ["report", "taken", "--output", "f.csv"], "--overwrite"),
        ("", ["annotators", "revoke", "taken", "ann,zed"], "no annotator 'zed'"),
    ],
)
def test_mistake_is_one_sentence_and_changes_nothing(
    lab, command, tmp_path, monkeypatch, content, arguments, message
):
    monkeypatch.chdir(tmp_path)
    lab.create(name="taken")
    (tmp_path / "f.csv").write_text(content)
    status, out, err = command("human-eval", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert (lab.count("study"), lab.count("annotator WHERE link_hash IS NOT NULL")) == (1, 2)
    assert (tmp_path / "f.csv").read_text() == content


def test_commands_import_neither_torch_nor_gradio(lab):
    lab.create(name="s")
    script = (
        "import sys, human_eval.cli as c\n"
        "c.cli(['report', 's'], standalone_mode=False)\n"
        "assert not {'torch', 'gradio', 'medqu'} & set(sys.modules)"
    )
    assert b"Human evaluation: s" in subprocess.check_output([sys.executable, "-c", script])


@pytest.mark.parametrize(
    "arguments",
    [
        "list", "status s", "report s", "close s", "edit s", "open-link s", "rename s t",
        "delete s", "annotators add s a", "adjudicate s --annotators c", "owner-link",
        "backup good.db --overwrite", "create s --input nope.csv", "import-ratings s nope.csv",
    ],
)  # fmt: skip
def test_a_mistyped_database_is_not_created(command, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MEDQU_DATABASE_URL", "sqlite:///typo/medqu.db")
    (tmp_path / "good.db").write_text("a good backup")
    status, _, err = command("human-eval", *arguments.split())
    assert (status, err.count("\n")) == (2, 1)
    assert [(f.name, f.read_text()) for f in tmp_path.iterdir()] == [("good.db", "a good backup")]


def test_adjudicate_rename_and_delete(lab, command):
    links = lab.create(3, name="pilot").links
    lab.rate(links["ann"])
    lab.rate(links["bob"], lambda item: "tie", most=1)
    _, out, err = command("human-eval", "adjudicate", "pilot", "--annotators", "carol")
    assert "1 item is in dispute" in err
    assert len(lab.rate(links_of(out)["carol"])) == 1
    command("human-eval", "rename", "pilot", "first")
    assert command("human-eval", "list")[1].startswith("first\t")
    assert command("human-eval", "delete", "first")[0] == 0
    assert (command("human-eval", "list")[1], lab.count("question")) == ("", 0)


def test_version(command):
    assert command("human-eval", "--version")[:2] == (0, f"human-eval {version('medqu')}\n")
