import json

import pytest

from medqu.evaluation.inbox import evaluate_inbox
from medqu.evaluation.inbox_report import InboxReport, Outcome
from storage.errors import InputError

OUTCOMES = [
    Outcome(2, "right", ["a"], "a", "A?", 0.95),
    Outcome(3, "one of two", ["a", "b"], "b", "B?", 0.85),
    Outcome(4, "wrong", ["a"], "b", "B?", 0.75),
    Outcome(5, "has no FAQ", [], "b", "B?", 0.65),
    Outcome(6, "right but unlikely", ["a"], "a", "A?", 0.05),
    Outcome(7, "urgent", [], note="Marked urgent.", urgent=True),
]


def test_precision_coverage_and_the_suggested_threshold():
    report = InboxReport(OUTCOMES, 0.9)
    found = json.loads(json.dumps(report.as_dict()))
    # Four of six are answered, two of them right; four have a right FAQ.
    assert (found["coverage"], found["precision"], found["recall"]) == (4 / 6, 2 / 4, 2 / 4)
    assert found["suggested_threshold"] == 0.76  # the least that leaves out the wrong one at 0.75
    assert [(error["row"], error["error"]) for error in found["errors"]] == [
        (4, "wrong FAQ"), (5, "no FAQ is right"), (6, "missed"),
    ]  # fmt: skip
    assert "--threshold 0.76, with coverage 33%, precision 100% (2 of 2" in str(report)
    assert InboxReport(OUTCOMES, 0.6).suggested.threshold == 0.05  # three right of five


def test_no_threshold_is_suggested_that_misses_the_precision(tmp_path):
    report = InboxReport(OUTCOMES[2:4], 0.9)
    assert report.as_dict()["suggested_threshold"] is None
    assert "No threshold reaches a precision of 90%" in str(report)
    report.save_plot(tmp_path / "curve.svg")
    assert (tmp_path / "curve.svg").read_text().startswith("<?xml")


def files(folder, labels, faqs="id,question,answer\n1,Where can I park?,Outside.\n2,Fees?,None.\n"):
    (folder / "faqs.csv").write_text(faqs)
    (folder / "inbox.csv").write_text(f"question,faq_id\n{labels}")
    return folder / "faqs.csv", folder / "inbox.csv"


def test_a_labelled_inbox(tiny_model, tmp_path):
    paths = files(tmp_path, "Where can I park?,1.0\nIs gout inherited?,\n,1;2\n")
    report = evaluate_inbox(tiny_model, *paths, plot=tmp_path / "curve.png")
    assert [outcome.right_ids for outcome in report.outcomes] == [["1"], [], ["1", "2"]]
    assert (report.at(0).answered, report.outcomes[0].faq_id) == (2, "1")
    assert "empty" in report.outcomes[2].note
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")


def test_mistakes_are_refused_before_a_model_loads(tmp_path):
    def refused(paths, **options):
        with pytest.raises(InputError) as error:
            evaluate_inbox("no-such-model", *paths, **options)
        return str(error.value)

    assert "row 3: the faq_id is not an id in faqs.csv" in refused(files(tmp_path, "A?,1\nB?,9\n"))
    assert "no column 'id'" in refused(files(tmp_path, "A?,1\n", "question,answer\nWhy?,So.\n"))
    assert "use .png" in refused(files(tmp_path, "A?,1\n"), plot=tmp_path / "curve.csv")
    assert "share" in refused(files(tmp_path, "A?,1\n"), precision=90)
