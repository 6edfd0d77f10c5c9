import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from medqu.evaluation import metrics
from medqu.inference.results import Summary
from medqu.notices import NOT_ENGLISH
from storage.tables.reading import read_table
from storage.tables.writing import write_table
from tests.fixtures.models import PAIRS


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".jsonl"])
def test_file_keeps_its_rows_and_columns_and_notes_bad_rows(command, tiny_model, tmp_path, suffix):
    other = shutil.copytree(tiny_model, tmp_path / "other")
    questions = [PAIRS[1][0], "", "gout " * 999, PAIRS[0][0], PAIRS[1][0]]
    frame = pd.DataFrame({"ID": ["007", "NA", "3", "=1+1", "-5"], "Question ": questions})
    source, output = tmp_path / f"in{suffix}", tmp_path / f"out{suffix}"
    write_table(frame, source)
    status, out, err = command(
        "medqu",
        "summarize",
        "--input",
        source,
        "--output",
        output,
        "--model",
        tiny_model,
        "--model",
        other,
    )
    assert (status, out) == (0, "")
    assert "2 of 5 rows have no result" in err
    written = read_table(output).frame
    assert list(written.columns) == ["ID", "Question", "tiny", "other", "urgent", "note"]
    assert written.iloc[:, :2].to_numpy().tolist() == frame.to_numpy().tolist()
    assert written["tiny"].tolist() == [PAIRS[1][1], "", "", PAIRS[0][1], PAIRS[1][1]]
    assert ["empty" in n or "tokens long" in n for n in written["note"]] == [0, 1, 1, 0, 0]


def test_entail_gives_the_same_verdict_alone_and_in_a_file(command, tiny_model, tmp_path):
    _, out, _ = command("medqu", "entail", *PAIRS[0], "--json", "--model", tiny_model)
    alone = json.loads(out)
    assert alone["entails"] == (alone["probability"] >= 0.5)
    pd.DataFrame([PAIRS[0], ("x", "")], columns=["chq", "faq"]).to_csv(
        tmp_path / "in.csv", index=False
    )
    command(
        "medqu",
        "entail",
        "--input",
        tmp_path / "in.csv",
        "--output",
        tmp_path / "out.csv",
        "--model",
        tiny_model,
    )
    rows = read_table(tmp_path / "out.csv").frame
    assert rows["entails"].tolist() == [str(alone["entails"]).lower(), ""]
    assert float(rows["probability"].iloc[0]) == alone["probability"]


def test_evaluate_scores_a_table(command, tiny_model, tmp_path):
    # The model writes "What causes gout?". Against "What causes it?" that shares 2 of 3 words and
    # 1 of 2 bigrams; the first row is exact.
    rows = [PAIRS[0], (PAIRS[1][0], "What causes it?")]
    pd.DataFrame(rows, columns=["question", "summary"]).to_csv(tmp_path / "own.csv")
    arguments = ["--model", tiny_model, "--dataset", tmp_path / "own.csv", "--against", tiny_model]
    scores = json.loads(command("medqu", "evaluate", *arguments, "--json")[1])
    assert [scores[k] for k in ("rouge1", "rouge2", "rougeL", "n")] == pytest.approx(
        [250 / 3, 75, 250 / 3, 2]
    )
    assert scores["difference"]["rouge1"] == 0
    assert "split:all|n:2|rouge:f1,stemmed" in scores["signature"]
    assert "rouge2: 75.0 [50.0, 100.0]" in command("medqu", "evaluate", *arguments)[1]


def test_calibration_error_by_hand():
    # Bins (0.1, 0.3) with no true label and (0.7, 0.9) with one: gaps of 0.2 and 0.3.
    assert metrics.calibration_error(
        [True, False, False, False], [0.9, 0.1, 0.7, 0.3], 2
    ) == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["summarize", " "], "is empty"),
        (["summarize"], "Give either"),
        (["summarize", "gout", "--model", "nope"], "no model 'nope'"),
        (["summarize", "gout " * 999, "--model", "{model}"], "tokens long"),
        (
            ["summarize", "--input", "in.csv", "--column", "text", "--output", "new.csv"],
            "no column 'text'",
        ),
        (["summarize", "--input", "in.csv", "--output", "in.csv", "--overwrite"], "is the input"),
        (["summarize", "--input", "in.csv", "--output", "fake.xlsx"], "--overwrite"),
        (["summarize", "--input", "in.csv", "--output", "new.doc"], "not a table"),
        (["summarize", "--input", "in.csv", "--output", "no/new.csv"], "does not exist"),
        (["summarize", "--input", "fake.xlsx", "--output", "new.csv"], "not an Excel workbook"),
        (["entail", "gout", ""], "FAQ is empty"),
        (["evaluate", "--dataset", "nope"], "no data set 'nope'"),
        (["train", "nope", "--output", "new"], "no recipe 'nope'"),
        (["train", "mtl", "--output", "new", "--set", "training.epoch=2"], "no such setting"),
        (["train", "mtl", "--output", "new", "--set", "sharing=tight"], "model.sharing"),
        (
            ["train", "{recipe}", "--output", "new", "--set", "data.train=in.csv"],
            "no column 'summary'",
        ),
        (["train", "{recipe}", "--output", "new", "--set", "base=."], "BART"),
    ],
)
def test_mistake_is_one_sentence_and_changes_nothing(
    command, tiny_model, tiny_recipe, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    files = {"in.csv": "question\nWhat is gout?\n", "fake.xlsx": "text"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    status, out, err = command(
        "medqu", *(a.format(model=tiny_model, recipe=tiny_recipe) for a in arguments)
    )
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == files


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("medqu.json", '{"format": 99, "new": 1}', "newer MedQU"),
        ("medqu.json", "{", "is damaged"),
        ("weights.safetensors", "\x80\x04 a pickle", "is damaged"),
    ],
)
def test_newer_or_damaged_model_is_refused(command, tiny_model, tmp_path, file, content, message):
    copy = shutil.copytree(tiny_model, tmp_path / "copy")
    (copy / file).write_text(content)
    status, _, err = command("medqu", "summarize", "gout", "--model", copy)
    assert status == 2
    assert message in err
    assert (copy / file).read_text() == content


def test_a_prepared_model_runs_without_torch_or_telemetry(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setenv("MEDQU_CACHE", str(tmp_path))
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    script = (
        "import os, sys, medqu, medqu.cli;"
        f"print(medqu.load({str(tiny_model)!r}).summarize([{PAIRS[0][0]!r}])[0]);"
        "print('torch' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    out = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert out.splitlines() == [PAIRS[0][1], "False 1"]


def test_a_notice_is_a_note_and_no_summary(command, tiny_model, tmp_path, monkeypatch):
    def summarize(_, texts, advance):
        return [Summary(NOT_ENGLISH if text == "¿Qué?" else "What is gout?") for text in texts]

    monkeypatch.setattr("medqu.inference.model.Model.summarize", summarize)
    (tmp_path / "in.csv").write_text("question\n¿Qué?\nGout?\n", "utf-8")
    options = ["--input", tmp_path / "in.csv", "--output", tmp_path / "out.csv"]
    assert command("medqu", "summarize", "--model", tiny_model, *options)[0] == 0
    assert read_table(tmp_path / "out.csv").frame.to_numpy().tolist() == [
        ["¿Qué?", "", "false", NOT_ENGLISH],
        ["Gout?", "What is gout?", "false", ""],
    ]
