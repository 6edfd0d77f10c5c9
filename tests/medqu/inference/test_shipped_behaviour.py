"""What the shipped `mtl` must keep, or leave out, on model-written messages."""

import re

import pandas as pd
import pytest

import medqu
from tests.fixtures.servers import ROOT

pytestmark = pytest.mark.shipped
MESSAGES = pd.read_csv(ROOT / "tests/cases/messages/summaries.csv")["question"].tolist()


@pytest.fixture(scope="module")
def model():
    return medqu.load("mtl")


@pytest.mark.parametrize(
    ("start", "pattern"),
    [
        ("I accidentally gave", r"fast.acting insulin instead of (his )?Lantus"),
        ("I have three questions", r"naproxen.*kidney.*swim"),
        ("I already take cranberry", r"prevent.*bladder infections"),
        ("My grandmother is dying", r"comfort my father"),
        ("how do i know", r"^How do I know (if|whether) I need (to be tested|a test)\?$"),
        ("Izotretinoin", r"side effects of I[sz]otretinoin"),
    ],
)
def test_a_summary_keeps_what_was_asked(model, start, pattern):
    (summary,) = model.summarize(m for m in MESSAGES if m.startswith(start))
    assert re.search(pattern, summary)


def test_an_emergency_told_as_a_statement_is_kept_and_marked(model):
    (summary,) = model.summarize(["I took 30 Tylenol an hour ago."])
    assert ("30 Tylenol" in summary, summary.urgent) == (True, True)


def test_an_invented_disease_does_not_go_without_a_warning(model):
    (summary,) = model.summarize(["is it covid or something else"])
    assert "covid" in summary.lower() or summary.warning


def test_a_near_miss_is_not_entailed(model):
    twice = "I took my warfarin twice today by mistake. What should I do?"
    thyroid = "My doctor says my thyroid is underactive. What is the treatment?"
    pairs = [
        (twice, "What should I do if I miss a dose of warfarin?"),
        (thyroid, "How is hypothyroidism treated?"),
        (thyroid, "How is hyperthyroidism treated?"),
    ]
    assert [verdict.entails for verdict in model.entail(pairs)] == [False, True, False]
