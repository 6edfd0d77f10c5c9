"""`medqu export` and `medqu score`. The texts are model-written."""

import io
import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import medqu
from medqu.evaluation import metrics, significance
from storage.tables.reading import read_table
from storage.tables.system_outputs import Columns, read_system_outputs
from tests.fixtures.models import PAIRS

QUESTIONS = [question for question, _ in PAIRS[:3]]
REFERENCES = ["How is gout treated?", "What causes gout?", "Is gout inherited?"]
# Row 2 shares 2 of 3 words and 1 of 2 bigrams with its reference, and row 3 shares nothing.
BETA = ["How is gout treated?", "What causes it?", "Who makes aspirin?"]
BETA_ROUGE = [(100 + 200 / 3 + 0) / 3, (100 + 50 + 0) / 3, (100 + 200 / 3 + 0) / 3]
FILES = ["--reference", "test.target", "--system", "alpha=test.target", "--system", "beta=b.hypo"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, lines in {
        "test.source": QUESTIONS,
        "test.target": REFERENCES,
        "b.hypo": BETA,
    }.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    table = {"id": ["007", "8", "9"], "question": QUESTIONS, "target": REFERENCES}
    table = pd.DataFrame(table | {"alpha": REFERENCES, "beta": BETA})
    table.to_csv("wide.csv", index=False)
    table.rename(columns={"target": "summary"}).drop(columns="alpha").to_csv("one.csv", index=False)
    table.drop(columns="target").to_csv("bare.csv", index=False)
    table.iloc[:, :3].to_csv("exported.csv", index=False)
    long = table.melt(["id", "question", "target"], var_name="model", value_name="output")
    long.to_json("long.jsonl", orient="records", lines=True)


@pytest.fixture
def score(command):
    def run(*arguments):
        status, out, err = command("medqu", "score", *arguments, "--format", "json")
        assert status == 0, err
        result = json.loads(out)
        return result | {system["system"]: system for system in result["systems"]}

    return run


@pytest.mark.parametrize(
    "arguments",
    [
        FILES,
        ["--input", "wide.csv"],
        ["--input", "wide.csv", "--systems", "beta"],
        ["--input", "long.jsonl"],
        ["--input", "one.csv"],
        ["--input", "bare.csv", "--reference-column", "alpha"],
        ["--input", "exported.csv", "--system", "beta=b.hypo"],
        ["--reference", "exported.csv", "--system", "beta=b.hypo"],
    ],
)
def test_every_shape_of_input_gives_the_rouge_worked_by_hand(score, arguments):
    result = score(*arguments)
    assert [result["beta"][kind] for kind in metrics.ROUGE_TYPES] == pytest.approx(BETA_ROUGE)
    assert {system["system"] for system in result["systems"]} <= {"alpha", "beta"}
    assert result["n"] == 3
    assert "rouge:f1,stemmed,mean" in result["signature"]


def test_systems_are_tested_against_the_first_or_the_named_one(score):
    result = score(*FILES)
    assert (result["against"], "difference" in result["alpha"]) == ("alpha", False)
    assert result["beta"]["difference"]["rouge2"] == -50
    difference = score(*FILES, "--against", "BETA")["alpha"]["difference"]
    assert (difference["rouge2"], difference["intervals"]["rouge2"]) == (50, [0, 100])
    # Two rows differ, and two of their four sign patterns give a sum as large.
    assert difference["p_values"]["rouge2"] == pytest.approx(0.5, abs=0.02)


def test_permutation_test_agrees_with_scipys_exact_one_and_counts_a_question_once():
    differences = np.random.default_rng(3).normal(0.6, 1, 11)
    exact = stats.permutation_test([differences], np.mean, permutation_type="samples").pvalue
    frame, questions = pd.DataFrame({"x": differences}), list("abcdefghijk")
    p = significance.permutation_test(frame, questions)["x"]
    assert p == pytest.approx(exact, abs=0.015)
    assert significance.permutation_test(pd.concat([frame] * 5), questions * 5)["x"] == p
    assert significance.permutation_test(frame * 0, questions)["x"] == 1


def test_holm_by_hand():
    # Ascending: 3 × 0.01; 2 × 0.03; and 1 × 0.04, which may not fall below the one before.
    adjusted = significance.holm(pd.Series({"a": 0.04, "b": 0.01, "c": 0.03}))
    assert adjusted.to_dict() == pytest.approx({"a": 0.06, "b": 0.03, "c": 0.06})


def test_special_tokens_cost_nothing_and_an_empty_output_scores_zero(score, tmp_path):
    (tmp_path / "b.hypo").write_text("<pad> How is<n>gout treated?</s>\n\nIs gout inherited?\n")
    result = score(*FILES)
    assert result["beta"]["rouge2"] == pytest.approx(200 / 3)
    assert result["notes"] == ["beta has 1 empty output, scored 0."]


def test_tokenized_copies_of_the_reference_score_100_with_a_note(score, tmp_path):
    for name, text in {
        "plain": "Why doesn't Eliquis help Crohn's disease?",
        "bpe": "why does n't eli@@ quis help cro@@ hn 's disease ?",
        "moses": "why doesn &apos;t eliquis help crohn &apos;s disease ?",
    }.items():
        (tmp_path / name).write_text(text)
    result = score("--reference", "plain", "--system", "bpe", "--system", "moses")
    assert (result["bpe"]["rouge2"], result["moses"]["rouge2"]) == (100, 100)
    assert result["notes"] == [
        "Detokenized 1 output of bpe before scoring.",
        "Detokenized 1 output of moses before scoring.",
    ]
    result = score("--reference", "bpe", "--system", "plain")
    assert result["plain"]["rouge2"] == 100
    assert result["notes"] == ["Detokenized 1 reference before scoring."]


def test_an_unknown_word_costs_precision(score, tmp_path):
    (tmp_path / "b.hypo").write_text("\n".join([*REFERENCES[:2], "Is <unk> gout inherited?"]))
    # Row 3 has precision 3/4 and recall 1, so its F1 is 6/7.
    assert score(*FILES)["beta"]["rouge1"] == pytest.approx((100 + 100 + 600 / 7) / 3)


def test_names_stay_text_in_every_format(command, require, tmp_path):
    name = r"50% $a_b$ & \input{x}|é"
    arguments = ["medqu", "score", *FILES, "--system", f"{name}=b.hypo"]
    markdown = command(*arguments)[1]
    assert "| beta | 55.6 (0.0, 100.0) | 50.0 " in markdown
    assert r"{x}\|é | 55.6" in markdown
    table = pd.read_csv(io.StringIO(command(*arguments, "--format", "csv")[1]), index_col="system")
    assert table.loc[name, ["rouge2", "rouge2_difference"]].tolist() == [50, -50]
    assert table.loc[name, "rouge2_holm_p"] == min(1, 2 * table.loc[name, "rouge2_p"])
    assert command(*arguments, "--output", "scores.tex")[:2] == (0, "")
    pdflatex = require(shutil.which("pdflatex"), "pdflatex")
    log = subprocess.check_output(
        [pdflatex, "-halt-on-error", "scores.tex"], stdin=subprocess.DEVNULL
    )
    assert b"Overfull" not in log


def test_per_row_scores_are_read_as_metrics_by_a_study(command, tmp_path, monkeypatch):
    assert command("medqu", "score", "--input", "wide.csv", "--per-row", "rows.xlsx")[0] == 0
    outputs = read_system_outputs(read_table(tmp_path / "rows.xlsx"), Columns())
    assert list(outputs.summaries) == ["alpha", "beta"]
    assert outputs.questions["id"].tolist() == ["007", "8", "9"]
    assert outputs.metrics["beta", "rouge2"].tolist() == [100, 50, 0]
    monkeypatch.setenv("MEDQU_DATABASE_URL", f"sqlite:///{tmp_path}/studies.db")
    assert command("human-eval", "create", "study", "--input", "rows.xlsx")[0] == 0


def test_rouge_alone_loads_no_model():
    script = (
        "import sys; from medqu.cli import cli;"
        f"cli({['score', *FILES]!r}, standalone_mode=False);"
        "assert not {'torch', 'transformers', 'onnxruntime'} & set(sys.modules)"
    )
    assert b"| alpha | 100.0" in subprocess.check_output([sys.executable, "-c", script])


def test_faithfulness_is_the_heads_probability_over_rows_that_it_can_read(
    score, tiny_model, tmp_path
):
    (tmp_path / "test.source").write_text("\n".join([*QUESTIONS[:2], "gout " * 999]))
    (tmp_path / "b.hypo").write_text("How is gout treated?\n\n\n")
    options = ["--metrics", "faithfulness", "--entailment-model", tiny_model]
    result = score("--questions", "test.source", *FILES[2:], *options)
    first, second = (100 * v.probability for v in medqu.load(tiny_model).entail(PAIRS[:2]))
    assert result["alpha"]["faithfulness"] == pytest.approx((first + second) / 2)
    assert result["beta"]["faithfulness"] == pytest.approx(first / 2)
    assert "Faithfulness leaves out row 3" in result["notes"][-1]
    assert "runtime:onnx,cpu,int8|model:" in result["signature"]


def test_bertscore_is_the_papers_formula_for_each_pair(score, tiny_bert, monkeypatch):
    from transformers import AutoModel, AutoTokenizer

    from medqu.evaluation import bertscore

    monkeypatch.setattr(bertscore, "MODEL", str(tiny_bert))
    monkeypatch.setattr(bertscore, "LAYER", 1)
    tokenizer, model = (kind.from_pretrained(tiny_bert) for kind in (AutoTokenizer, AutoModel))

    def f1(*texts):
        inputs = (tokenizer(text, return_tensors="pt") for text in texts)
        x, y = (model(**i, output_hidden_states=True).hidden_states[1][0, 1:-1] for i in inputs)
        cosines = (x / x.norm(dim=1, keepdim=True)) @ (y / y.norm(dim=1, keepdim=True)).T
        recall, precision = (cosines.max(dim=side).values.mean().item() for side in (1, 0))
        return 200 * precision * recall / (precision + recall)

    pairs = [(REFERENCES[n % 3], question) for n, (question, _) in enumerate(PAIRS[:7])]
    expected = [f1(*pair) for pair in pairs]
    assert bertscore.BertScorer()([*pairs, ("gout", "")]) == pytest.approx([*expected, 0], abs=1e-3)
    result = score(*FILES, "--metrics", "bertscore,rouge")
    assert list(result["beta"]["intervals"]) == [*metrics.ROUGE_TYPES, "bertscore"]
    assert result["alpha"]["bertscore"] == pytest.approx(100, abs=1e-3)
    assert result["beta"]["bertscore"] == pytest.approx(
        np.mean([*map(f1, REFERENCES, BETA)]), abs=1e-3
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give either"),
        (FILES[2:], "--reference"),
        ([*FILES, "--system", "short=short.txt"], "has 1 text but test.target has 3"),
        ([*FILES, "--system", "long=long.txt"], "row 2: long has over 2,000 words"),
        (["--reference", "gap.txt", *FILES[2:]], "row 2: the reference is empty"),
        (["--input", "bare.csv"], "has no references; add a column 'reference'"),
        (["--questions", "test.source", *FILES[2:]], "has no references; give --reference FILE"),
        (["--input", "wide.csv", "--reference-column", "expert"], "no column 'expert'"),
        ([*FILES, "--metrics", "all"], "has no questions"),
        ([*FILES, "--metrics", "bleu"], "use all, or some of"),
        ([*FILES, "--against", "gamma"], "use alpha, beta"),
        ([*FILES, "--output", "scores.pdf"], "give --format"),
        ([*FILES, "--per-row", "wide.csv"], "--overwrite"),
        ([*FILES, "--per-row", "a.csv", "--output", "a.csv"], "two outputs"),
        ([*FILES, "--system", "Reference=b.hypo", "--per-row", "a.csv"], "rename it"),
        (["--input", "wide.csv", "--output", "wide.csv", "--overwrite"], "is an input"),
    ],
)
def test_mistake_is_one_sentence_and_changes_nothing(command, tmp_path, arguments, message):
    for name, text in {"short": "a", "gap": "a\n\nb", "long": f"a\n{'b ' * 2001}\nc"}.items():
        (tmp_path / f"{name}.txt").write_text(text)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    status, out, err = command("medqu", "score", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_export_writes_every_test_row_with_an_id(command, score, public_data, tmp_path):
    assert command("medqu", "export", "--dataset", "meqsum", "--output", "test.csv")[:2] == (0, "")
    table = read_table(tmp_path / "test.csv").frame
    assert list(table) == ["id", "question", "reference"]
    assert table["id"].tolist() == [f"meqsum-test-{n}" for n in range(1, 501)]
    (tmp_path / "copy.txt").write_text(
        "\n".join(map(" ".join, table["reference"].str.split())), "utf-8"
    )
    result = score("--input", "test.csv", "--system", "copy.txt")
    assert (result["n"], result["copy"]["rougeL"]) == (500, 100)
    command("medqu", "export", "--dataset=mediqa-rqe", "--split=dev", "--output=rqe.jsonl")
    assert read_table(tmp_path / "rqe.jsonl").truths("entails").value_counts().tolist() == [
        173,
        129,
    ]
