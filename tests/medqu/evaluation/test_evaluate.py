"""`medqu evaluate`, and the scorer that it shares with `reproduce`."""

import json
from importlib.metadata import version

import pandas as pd
import pytest

from medqu.evaluation import metrics
from tests.fixtures.models import PAIRS


@pytest.fixture
def evaluate(command, tiny_model, tmp_path):
    def run(rows, columns):
        pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "own.csv", index=False)
        options = ["--model", tiny_model, "--dataset", tmp_path / "own.csv", "--json"]
        status, out, err = command("medqu", "evaluate", *options)
        assert status == 0, err
        return json.loads(out)

    return run


def test_an_overlong_question_scores_zero_and_is_counted(evaluate):
    rows = [PAIRS[0], ("gout " * 999, "What are the treatments for gout?")]
    scores = evaluate(rows, ["question", "summary"])
    assert [scores[key] for key in ("rouge1", "n", "refused")] == [50, 2, 1]
    assert (scores["template"], scores["template_in_references"]) == (0, 50)


def test_an_overlong_pair_is_wrong_whatever_its_label(evaluate):
    rows = [("gout " * 999, "Why?", True), ("acne " * 999, "Why?", False)]
    scores = evaluate(rows, ["chq", "faq", "entails"])
    assert (scores["accuracy"], scores["refused"]) == (0, 2)


def test_the_template_is_told_from_other_questions_about_treatment():
    summaries = [
        "What are the treatments for gout?",
        "what is the treatment of acne",
        "What are the side effects of treatments for gout?",
        "How is gout treated?",
        "",
    ]
    assert metrics.template(summaries)["template"].tolist() == [100, 100, 0, 0, 0]


def test_version_is_printed_and_bench_is_not_in_the_help(command):
    assert command("medqu", "--version") == (0, f"medqu {version('medqu')}\n", "")
    listed = command("medqu", "--help")[1].split()
    assert ("score" in listed, "bench" in listed) == (True, False)
    assert command("medqu", "bench", "--help")[0] == 0
