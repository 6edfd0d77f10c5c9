"""`human-eval create` on the files that researchers have. All of them are model-written."""

import json
from pathlib import Path

import pandas as pd
import pytest
from sqlalchemy import text

from human_eval.study.generation import study_from_models
from human_eval.study.plan import Plan
from storage.tables.reading import read_pasted
from storage.tables.system_outputs import Columns
from storage.tables.tokenization import detokenized, without_special_tokens
from tests.fixtures.studies import outputs_frame

FILES = Path(__file__).parents[2] / "fixtures/files"
WIDE = pd.read_json(FILES / "array.json")


def rows(lab, query):
    with lab.database.reading() as session:
        return [tuple(row) for row in session.execute(text(query))]


def stored(lab, name="s"):
    """The study's table as it will be shown: a question and a column for each system."""
    found = rows(
        lab,
        "SELECT question.text, system.name, output.text FROM output "
        "JOIN question ON question.id = question_id JOIN system ON system.id = system_id "
        f"JOIN study ON study.id = system.study_id WHERE study.name = '{name}' ORDER BY output.id",
    )
    table = {}
    for question, system, summary in found:
        table.setdefault(question, {"question": question})[system] = summary
    return pd.DataFrame(table.values())


@pytest.fixture
def create(lab, command, tmp_path):
    """Creates study 's' from a file or a DataFrame; gives what the command said."""

    def run(source, *arguments, status=0):
        if isinstance(source, pd.DataFrame):
            source.to_csv(tmp_path / "in.csv", index=False)
            source = tmp_path / "in.csv"
        code, _, err = command("human-eval", "create", "s", "--input", source, *arguments)
        assert code == status, err
        return err

    return run


@pytest.mark.parametrize(
    ("file", "questions", "systems"),
    [
        ("cut-emoji.jsonl", 2, ["alpha", "beta"]),
        ("excel-windows-1252.csv", 2, ["alpha", "beta"]),
        ("excel-unicode-text.txt", 2, ["alpha", "beta"]),
        ("array.json", 3, ["alpha", "beta"]),
        ("long-format.csv", 3, ["alpha", "beta"]),
        ("metadata-columns.csv", 3, ["answer1", "answer2"]),
    ],
)
def test_files_as_they_come(lab, create, file, questions, systems):
    create(FILES / file)
    table = stored(lab)
    assert (len(table), list(table.columns[1:]), lab.count("note")) == (questions, systems, 0)
    if questions == 3:
        assert table.to_numpy().tolist() == WIDE.to_numpy().tolist()
    if file.startswith("excel"):
        assert table["question"][0] == "I’m told it’s Ménière’s disease – is 38.5°C normal with it?"


def test_text_files_with_references(lab, command, tmp_path):
    (tmp_path / "beta.out").write_text("\n".join(WIDE["beta"]))
    (tmp_path / "test.target").write_text("one?\ntwo?\nthree?\n")
    status, out, err = command(
        "human-eval", "create", "s", "--questions", FILES / "test.source",
        "--system", f"alpha={FILES / 'test.hypo'}", "--system", tmp_path / "beta.out",
        "--reference", tmp_path / "test.target",
    )  # fmt: skip
    assert (status, len(out.splitlines())) == (0, 2), err
    assert stored(lab).equals(WIDE)
    assert rows(lab, "SELECT item, reference FROM question")[2] == ("3", "three?")


def test_an_exported_table_gives_text_files_their_ids(lab, command, tmp_path):
    WIDE[["question"]].assign(id=["x", "y", "z"], reference="r?").to_csv(tmp_path / "test.csv")
    arguments = ("--questions", tmp_path / "test.csv", "--system", f"a={FILES / 'test.hypo'}")
    status, _, err = command("human-eval", "create", "s", *arguments)
    assert (status, "--protocol likert" in err) == (2, True)
    assert command("human-eval", "create", "s", *arguments, "--protocol", "likert")[0] == 0
    assert rows(lab, "SELECT item, row_id, reference FROM question")[1] == ("y", "y", "r?")


@pytest.mark.parametrize(
    "extra",
    [
        {"target": ["Is it broken?", "Why headaches?", "Is it catching?"]},
        {"Gold Summary": ["Is it broken?", "Why headaches?", "Is it catching?"]},
        {"summary": ["Is it broken?", "Why headaches?", "Is it catching?"]},
        {"patientId": ["a 1", "b 2", "c 3"], "hash": ["9f", "e1", "7c"]},
        {"age": ["40", "", "7"], "score": ["0,5", "NA", "20%"], "empty": ""},
        {"specialty": ["orthopaedics", "neurology", "infection"], "ok": ["true", "false", "true"]},
        {"reviewer_comments": ["Is this one fine?", "Why two?", "Too short?"]},
    ],
    ids=lambda extra: next(iter(extra)),
)
def test_other_columns_are_not_systems(lab, create, extra):
    create(WIDE.assign(**extra))
    assert stored(lab).equals(WIDE)
    is_reference = extra.keys() & {"target", "Gold Summary", "summary"}
    assert rows(lab, "SELECT reference FROM question")[0] == (
        "Is it broken?" if is_reference else "",
    )


@pytest.mark.parametrize(
    "cells", [["check this one", "", ""], ["Bone and joint", "Head pain", "Skin and nerves"]]
)
def test_a_doubtful_column_is_asked_about(lab, create, cells):
    assert "column extra may not hold" in create(WIDE.assign(extra=cells), status=2)
    create(WIDE.assign(extra=cells), "--systems", "beta,alpha")
    assert list(stored(lab).columns) == ["question", "beta", "alpha"]


def test_a_system_may_be_called_model_or_end_in_id(lab, create):
    create(WIDE.rename(columns={"alpha": "model", "beta": "hybrid"}))
    assert list(stored(lab).columns) == ["question", "model", "hybrid"]


SCORES = (
    "SELECT system.name, metric, value FROM metric_score JOIN output ON output.id = output_id "
    "JOIN system ON system.id = system_id JOIN question ON question.id = question_id "
    "WHERE item = 'k2' ORDER BY 1, 2"
)


def test_metric_columns_become_scores_of_the_outputs(lab, create):
    frame = WIDE.rename(columns={"alpha": "bart", "beta": "bart_large"}).assign(
        q_id=["k1", "k2", "k3"]
    )
    frame = frame.assign(bart_rouge1=[0.1, 0.2, 0.3], bart_large_rouge1=[0.4, 0.5, None])
    said = create(frame.assign(**{"TER (bart)": [7, 8, 9], "bart_length": 12, "rouge_l": 0.5}))
    assert rows(lab, SCORES) == [
        ("bart", "negative TER", -8), ("bart", "rouge1", 0.2), ("bart_large", "rouge1", 0.5),
    ]  # fmt: skip
    assert "not taken for systems: bart_length, rouge_l." in said


def test_one_row_per_system_with_scores_gaps_and_a_choice_of_systems(lab, create):
    long = pd.read_csv(FILES / "long-format.csv").assign(id=["k1", "k1", "k2", "k2", "k3", "k3"])
    long = long.assign(
        bleu=[1, 2, 3, 4, 5, 6], model=["alpha", "beta", "Alpha", "BETA", "alpha", "gamma"]
    )
    assert "no question with a row for every model" in create(long, status=2)
    assert "has no model 'delta'" in create(long, "--systems", "alpha,delta", status=2)
    said = create(long, "--systems", "alpha,beta")
    assert "1 question was left out because not every system had summarized it (row 6)." in said
    assert stored(lab).equals(WIDE.head(2))
    assert rows(lab, SCORES) == [("alpha", "bleu", 3), ("beta", "bleu", 4)]


def test_items_are_named_by_id_or_else_by_place_in_the_file(lab, create):
    create(outputs_frame(30).assign(id=["same"] * 30), "--sample", 5)
    for item, row_id, question in rows(lab, "SELECT item, row_id, text FROM question"):
        assert (row_id, question.split()[1]) == ("same", str(int(item) - 1))


def test_pegasus_newline_token_is_a_space(lab, create):
    create(FILES / "pegasus-newline-token.csv")
    assert stored(lab)["beta"].tolist() == [
        WIDE["beta"][1],
        "My knee is swollen Is an x-ray needed?",
    ]
    assert without_special_tokens("<pad> <s>Is it <unk> bad?</s><pad>") == "Is it <unk> bad?"


def test_tokenized_output_is_shown_like_the_others_and_the_study_says_so(lab, create):
    create(FILES / "tokenized-output.csv")
    assert stored(lab).equals(
        WIDE.assign(alpha=WIDE["alpha"].str.lower(), beta=WIDE["beta"].str.lower())
    )
    detokenizing, lowering = (note for (note,) in rows(lab, "SELECT text FROM note"))
    assert ("detokenized" in detokenizing, "lower case" in lowering) == (True, True)


def test_one_escape_is_undone_and_an_unknown_word_stays(lab, create):
    frame = outputs_frame(8).assign(reference="is it g@@ out ?")
    frame.loc[:2, "mtl"] = ["is it crohn&apos;s?", "is <unk> or [UNK] safe?", "typed so ?"]
    create(frame)
    assert stored(lab)["mtl"].tolist()[:3] == [
        "is it crohn's?", "is <unk> or [UNK] safe?", "typed so?",  # 2 of 8 look tokenized
    ]  # fmt: skip
    assert set(rows(lab, "SELECT reference FROM question")) == {("is it gout?",)}


def test_systems_that_are_all_tokenized_are_all_detokenized(lab, create):
    create(outputs_frame(1).assign(baseline="is n't it flu ?", mtl="isn &apos;t it gout ?"))
    assert stored(lab).iloc[0, 1:].tolist() == ["isn't it flu?", "isn't it gout?"]


def test_as_written_leaves_summaries_alone(lab, create):
    create(FILES / "tokenized-output.csv", "--as-written")
    assert (stored(lab)["beta"][0], lab.count("note")) == ("when is a knee x-ray needed ?", 0)


@pytest.mark.parametrize(
    ("tokenized", "plain"),
    [
        ("is n't my son 's x - ray ( left ) bad ?", "isn't my son's x-ray (left) bad?"),
        (
            "i don ' t take 2 . 5 mg , or 1 , 000 mg / day .",
            "i don't take 2.5 mg, or 1,000 mg/day.",
        ),
        ("is ibu@@ profen , `` advil '' , war ##farin ?", 'is ibuprofen, "advil", warfarin?'),
        ("why doesn &ap@@ os;t &quot; advil &quot; help ?", 'why doesn\'t "advil" help?'),
        ("a &amp; e &#91; &lt; 5 &#124; &gt; 9 &#93; &amp;lt;", "a & e [< 5 | > 9] &lt;"),
        ("▁Is ▁g out ▁bad ?", "Is gout bad?"),
        ("Is .5 mg of 'statin' 5% ok?", "Is .5 mg of 'statin' 5% ok?"),
    ],
)
def test_detokenizing(tokenized, plain):
    assert detokenized(tokenized) == plain


def test_main_study_follows_its_pilot(lab, command, create, tmp_path):
    frame = outputs_frame(10).assign(remarks_by_ann="east of here")
    frame.to_csv(tmp_path / "all.csv", index=False)
    _, out, _ = command(
        "human-eval", "create", "pilot", "--input", tmp_path / "all.csv", "--sample", 4,
        "--systems", "baseline,mtl", "--protocol", "preference", "--criterion", "safety: Safer?",
        "--annotators", "ann", "--attention-checks", 1,
    )  # fmt: skip
    command("human-eval", "edit", "pilot", "--consent", "Agree?")
    lab.rate(out.split()[1], lambda item: "1", seconds=30)
    said = create(frame.assign(question=frame["question"].str.upper()), "--like", "pilot")
    asked = [*stored(lab)["question"].str.lower(), *stored(lab, "pilot")["question"].str.lower()]
    assert sorted(asked) == sorted(frame["question"].str.lower())
    for query in ("protocol, consent, instructions FROM study", "name, description FROM criterion"):
        pilot, main = rows(lab, f"SELECT {query}")
        assert pilot == main
    # 2 minutes to start, and 6 questions and a check at 30 seconds: 5.5 minutes.
    assert "about 6 minutes: 7 items at 30 seconds each (the median in 'pilot')" in said
    assert lab.count("annotator WHERE name = 'ann'") == 2


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        # 6 + 2 × 2 words at 200 a minute, and 4 seconds for each of 4 criteria: 19 seconds.
        ((), "about 21 minutes: 60 items at 19 seconds"),
        (("--ratings-per-item", 2, "--annotators", "a,b,c,d"), "about 12 minutes: 30 items"),
        (("--ratings-per-item", 2, "--items-per-annotator", 5), "about 4 minutes: 5 items"),
    ],
)
def test_creation_says_how_long_and_how_powerful(create, arguments, expected):
    said = create(outputs_frame(60), *arguments)
    assert expected in said
    assert "With 60 questions" in said


def test_rows_left_out_of_a_model_made_study_get_their_reason(lab):
    reasons = {"Hello": "This text asks no question.", "Hola": "This text is not in English."}

    def summarize(model, questions, advance):
        notes = [reasons.get(question, "") for question in questions]
        return ["" if note else f"{model} says" for note in notes], notes

    table = read_pasted("Is it gout?\nHello\nIs it  gout?\nHola\nIs it flu?", ["question"])
    created = study_from_models(
        lab.database, lab.links, Plan("s"), table, Columns(), ["x", "y"], summarize, print
    )
    assert created.notices[:3] == [
        "1 question was left out for repeating an earlier one (row 3).",
        "1 question was left out because no model wrote a summary: “This text asks no question” (row 2).",  # noqa: E501
        "1 question was left out because no model wrote a summary: “This text is not in English” (row 4).",  # noqa: E501
    ]
    assert stored(lab)["question"].tolist() == ["Is it gout?", "Is it flu?"]


def test_pipeline_lists_in_a_table(lab, create):
    create(
        WIDE.assign(
            beta=[str([{"summary_text": s}]) for s in WIDE["beta"]],
            alpha=[json.dumps([s]) for s in WIDE["alpha"]],
        )
    )
    assert stored(lab).equals(WIDE)
