"""`human-eval import-ratings` on other tools' files. Every rating here is model-written."""

import json
from pathlib import Path

import pytest
from sqlalchemy import text

FILES = Path(__file__).parents[2] / "fixtures/files"
HEADER = "rater,item,system_a,system_b,choice\n"


@pytest.fixture
def load(lab, command, tmp_path):
    """Imports a file, CSV text or JSON records as study 's'; gives what the command said."""

    def run(source, *arguments, status=0):
        if not isinstance(source, Path):
            file = tmp_path / ("r.csv" if isinstance(source, str) else "r.json")
            file.write_text(source if isinstance(source, str) else json.dumps(source))
            source = file
        code, _, err = command("human-eval", "import-ratings", "s", source, *arguments)
        assert code == status, err
        return err

    return run


def column(lab, query):
    with lab.database.reading() as session:
        return list(session.scalars(text(f"SELECT {query}")))


def outcomes(lab, system, criterion="overall"):
    row = lab.row("s", system=system, criterion=criterion)
    return [row[key] for key in ("wins", "ties", "losses")]


def mapped(**headers):
    return [part for item in headers.items() for part in ("--map", "=".join(item))]


def test_chatbot_arena(lab, load):
    load(FILES / "arena-votes.jsonl")
    assert outcomes(lab, "alpha") == [4, 3, 1]
    assert (lab.count("annotator WHERE role = 'annotator'"), lab.count("criterion")) == (2, 1)
    assert lab.count("judgement WHERE tags = 'both are wrong'") == 1


def test_arenas_turns_are_items_and_its_winner_may_be_three_columns(lab, load):
    load(
        "judge,question_id,turn,model_a,model_b,winner_model_a,winner_model_b,winner_tie\n"
        "ann,1,1,x,y,1,0,0\nann,1,2,x,y,0,0,1\nann,2,1,y,x,0,1,0\n"
    )
    assert outcomes(lab, "x") == [2, 1, 0]


MTURK = mapped(
    rater="WorkerId", item="Input.code", system_a="Input.system1", system_b="Input.system2",
    choice="Answer.best",
)  # fmt: skip


@pytest.mark.parametrize("arguments", [MTURK, []], ids=["mapped", "found"])
def test_mturk_without_the_rejected_row(lab, load, arguments):
    assert "because the work was rejected (row 5)" in load(FILES / "mturk-batch.csv", *arguments)
    assert outcomes(lab, "alpha") == [3, 0, 0]
    assert column(lab, "seconds FROM judgement") == [40, 35, 51]
    assert column(lab, "text FROM note") == ["1 rating was left out because the work was rejected."]


STUDIO = mapped(rater="annotator", item="id", choice="BetterAnswer")


@pytest.mark.parametrize(
    ("arguments", "systems"),
    [
        ([], ["answer1", "answer2"]),
        (STUDIO, ["answer1", "answer2"]),
        ([*STUDIO, *mapped(system_a="answer1", system_b="answer2")], ["answer1", "answer2"]),
        ([*STUDIO, "--systems", "ours,theirs"], ["ours", "theirs"]),
    ],
)
def test_label_studio_csv(lab, load, arguments, systems):
    load(FILES / "label-studio-choices.csv", *arguments)
    assert [outcomes(lab, system) for system in systems] == [[1, 0, 1], [1, 0, 1]]
    assert sorted(column(lab, "text FROM output")) == ["Never.", "No.", "Often.", "Yes."]


def test_label_studio_json(lab, load):
    def annotation(person, fluency, correctness, **more):
        result = [
            {"from_name": "fluency", "value": {"choices": [fluency]}},
            {"from_name": "correctness", "value": {"selected": correctness}},
        ]
        return {"completed_by": person, "result": result, "lead_time": 4.5, **more}

    skipped = {"completed_by": 3, "result": [], "was_cancelled": True}
    answers = [annotation(1, "A", "right"), annotation({"id": 2}, "Tie", "right"), skipped]
    data = {"model_a": "x", "model_b": "y"}
    load(
        [
            {"id": 7, "data": data, "annotations": answers},
            {"id": 8, "data": data, "annotations": []},
        ]
    )
    assert [outcomes(lab, "x", name) for name in ("fluency", "correctness")] == [
        [1, 1, 0],
        [0, 0, 2],
    ]


@pytest.mark.parametrize(
    "export",
    [
        "user,instance_id,better:::A,better:::B,better:::Tie\nu,1,1,,\nv,1,,,3\nu,2,1,,\n",
        "instance_id,user_id,better.selection\n1,u,A\n1,v,tie\n2,u,A\n",
        [
            {
                "instance_id": item,
                "user_id": user,
                "labels": {"better": {label: "true"}},
                "spans": {},
            }
            for item, user, label in ((1, "u", "A"), (1, "v", "Tie"), (2, "u", "A"))
        ],
        "WorkerId,HITId,Answer.better.A,Answer.better.B,Answer.better.Equal\n"
        "u,1,true,false,false\nv,1,false,false,true\nu,2,true,false,false\n",
    ],
    ids=["potato 1", "potato 2", "potato json", "mturk form"],
)
def test_a_column_or_key_for_each_option(lab, load, export):
    load(export, "--systems", "x,y")
    assert outcomes(lab, "x") == [2, 1, 0]


def test_spellings_of_raters_and_items(lab, load):
    load(FILES / "rater-and-item-spellings.csv")
    assert (column(lab, "name FROM annotator"), column(lab, "item FROM question")) == (
        ["Ann", "bob"], ["1", "2"],
    )  # fmt: skip
    agreement = [row for row in lab.json("s")["agreement"] if row["dataset"] == "all"]
    assert {row["alpha"] for row in agreement} == {1}


def test_accents_in_either_encoding_are_one_name(lab, load):
    load(HEADER + "Zo\u00eb,1,caf\u00e9,y,A\nZOE\u0308,2,cafe\u0301,y,A\n")
    assert (lab.count("annotator"), lab.count("system")) == (1, 2)


@pytest.mark.parametrize(
    ("spellings", "value"),
    [
        ("a|Left|model_a|Summary 1|A is better|System A|leftvote|OURS", "A"),
        ("b|right|Model B|answer2|second|gpt-2", "B"),
        ("Tie|equal|same|both|neither|tie (bothbad)|No preference|draw|=", "tie"),
        ("2|2.0", "B"),
    ],
)
def test_spellings_of_a_choice(lab, load, spellings, value):
    cells = spellings.split("|")
    load(HEADER + "".join(f"r,{n},ours,gpt-2,{cell}\n" for n, cell in enumerate(cells)))
    assert column(lab, "value FROM judgement") == [value] * len(cells)


@pytest.mark.parametrize(
    ("header", "cells", "protocol", "values"),
    [
        ("system_a,system_b,preference", "x,y,+2|x,y,−1|x,y,0.0|x,y,7.5|x,y,B is much better",
         "preference", ["2", "-1", "0", "7.5", "-2"]),
        ("system_a,system_b,preference", "x,y,A|x,y,tie", "best-worst", ["A", "tie"]),
        ("system,grade", "x,2.0|y,Incorrect", "grading", ["2", "0"]),
        ("model,rating", "x,5|y,scale_2|x,4 - good|y,Very poor", "likert", ["5", "2", "4", "1"]),
    ],
)  # fmt: skip
def test_each_protocols_answers(lab, load, header, cells, protocol, values):
    load(f"rater,item,{header}\n" + "".join(f"r,{n},{c}\n" for n, c in enumerate(cells.split("|"))))
    assert column(lab, "protocol FROM study") == [protocol]
    assert column(lab, "value FROM judgement") == values


def test_a_column_for_each_criterion(lab, load):
    table = "rater,question,system,Fluency,safety\nr,Is it gout?,x,5,3\nr,Is it  gout?,y,4,\n"
    arguments = ("--map", "rating=fluency", "--map", "rating=safety")
    assert "row 3: the rating must be" in load(table, *arguments, status=2)
    load(table, *arguments, "--skip-invalid")
    assert column(lab, "name FROM criterion ORDER BY id") == ["fluency", "safety"]
    assert (column(lab, "value FROM judgement"), lab.count("question")) == (["5", "3", "4"], 1)
    assert column(lab, "text FROM note") == ["1 rating was left out for having no valid answer."]


@pytest.mark.parametrize(
    ("table", "arguments", "message"),
    [
        ("who,item,system_a,system_b,choice\nr,1,x,y,A", [], "--map rater=HEADER"),
        ("rater,item,l,r,choice\nr,1,x,y,A\nr,2,y,x,A", [], "--map system_a=HEADER"),
        ("rater,item,system_a,system_b,score\nr,1,x,y,3", [], "--map choice=HEADER"),
        (HEADER + "r,1,x,y,A", ["--map", "rater=wroker"], "no column 'wroker'"),
        (HEADER + "r,1,x,y,A", ["--map", "person=rater"], "not COLUMN=HEADER"),
        (HEADER + "r,1,x,y,A", ["--systems", "p,q"], "leave out --systems"),
        (HEADER + "r,1,x,y,0\nr,2,x,y,1\nr,3,x,y,2", [], "rows 2, 3, 4: the choice must be"),
        (HEADER + "r,1,x,y,A\nr,2,x,y,1", [], "row 3: the choice must be"),
        (HEADER + "r,1,x,y,A\nq,1,x,y,A", ["--judge", "z"], "no rater 'z'"),
        ("rater,item,system_a,system_b,preference\nr,1,x,y,inf", [], "a signed number"),
    ],
)
def test_what_is_unclear_is_asked_about(lab, load, table, arguments, message):
    said = load(table, *arguments, status=2)
    assert (message in said, said.count("\n"), lab.count("study")) == (True, 1, 0)


def test_a_hundred_systems_are_the_most(lab, load):
    rows = ["rater,item,system,rating", *(f"r,1,s{n},3" for n in range(101))]
    assert "over 100" in load("\n".join(rows), status=2)
    load("\n".join(rows[:-1]))
    assert lab.count("system") == 100


def test_models_among_the_raters_are_kept_apart(lab, load):
    rows = ["gpt4_pair,1,x,y,B,", "Claude,1,x,y,A,", "ours,1,x,y,B,", "j7,1,x,y,B,model"]
    load(HEADER.replace("\n", ",source\n") + "\n".join(rows), "--judge", "ours")
    assert column(lab, "name FROM annotator WHERE role = 'annotator' AND number = 1") == ["Claude"]
    assert column(lab, "name FROM annotator WHERE role = 'model'") == ["gpt4_pair", "ours", "j7"]
    assert outcomes(lab, "x") == [1, 0, 0]


@pytest.mark.parametrize("key", ["item", "question"])
def test_a_model_judge_joins_an_existing_study(lab, load, key):
    lab.create(3, name="s")
    names = {
        "item": ["1.0", "2", "9"],
        "question": [f"Patient {n} asks about symptom {n}" for n in (0, 1, 8)],
    }
    sides = ["mtl,baseline,A", "Baseline,MTL,B", "mtl,baseline,A"]
    table = f"criterion,{key},system_a,system_b,choice\n"
    table += "".join(
        f"Fluency,{name},{side}\n" for name, side in zip(names[key], sides, strict=True)
    )
    said = load(table, "--judge", "our judge")
    assert ("not shown that item (row 4)" in said, "Added 2 ratings" in said) == (True, True)
    winners = column(
        lab,
        "system.name FROM judgement JOIN assignment ON assignment.id = assignment_id "
        "JOIN unit ON unit.id = unit_id JOIN output ON output.id = "
        "CASE WHEN flipped = (value = 'B') THEN first_id ELSE second_id END "
        "JOIN system ON system.id = system_id",
    )
    assert winners == ["mtl", "mtl"]
    assert "already has a rater" in load(table, "--judge", "our judge", status=2)
    assert "has no criterion 'style'" in load(
        table.replace("Fluency", "style"), "--judge", "j", status=2
    )
    assert "name it with --judge" in load(HEADER + "ann,1,mtl,baseline,A", status=2)
