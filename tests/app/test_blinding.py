"""While a study compares the served models, only the owner can tie a summary to a name."""

import re

import pandas as pd
import pytest
from starlette.testclient import TestClient

from human_eval.study import settings
from human_eval.study.access import Links
from human_eval.study.blinding import Blinding
from human_eval.study.example import ensure_example
from medqu.inference.results import Summary
from medqu.serving.model_registry import ModelRegistry
from tests.fixtures.models import PAIRS
from tests.fixtures.servers import call_handler, site_in_process
from tests.fixtures.studies import outputs_frame

NAMES = re.compile("mtl|baseline|multi-task", re.IGNORECASE)
QUESTIONS = [question for question, _ in PAIRS]


@pytest.fixture(scope="module")
def registry(tiny_model):
    """The baseline writes in capitals, and only mtl ever warns."""
    registry = ModelRegistry({"mtl": tiny_model, "baseline": tiny_model})
    mtl, baseline = registry.get("mtl"), registry.get("baseline")
    summarize = mtl.summarize
    mtl.summarize = lambda *given: [Summary(s, warning="Doubtful.") for s in summarize(*given)]
    baseline.summarize = lambda *given: [Summary(s.upper()) for s in summarize(*given)]
    return registry


@pytest.fixture
def client(lab, registry, own_faqs):
    with TestClient(site_in_process(lab, registry, own_faqs)[0]) as client:
        yield client


def blinding(lab, summarizers=()):
    return Blinding(lab.database, lab.links, ["mtl", "baseline"], lambda: summarizers)


@pytest.mark.parametrize(
    ("systems", "plan", "in_force"),
    [
        (("baseline", "mtl"), {}, True),
        (("MTL", "gpt"), {}, True),
        (("baseline", "mtl"), {"protocol": "grading"}, True),
        (("mtl",), {"protocol": "grading"}, False),
        (("alpha", "beta"), {}, False),
    ],
)
def test_which_studies_blind_the_demo(any_lab, systems, plan, in_force):
    ensure_example(any_lab.database, any_lab.links)
    study = any_lab.create(outputs_frame(6, systems), **plan)
    assert blinding(any_lab, [lambda question: "Another summary?"]).in_force() == in_force
    settings.set_closed(any_lab.database, study.name, True)
    assert not blinding(any_lab).in_force()


def test_a_renamed_column_is_known_by_its_summaries(lab, registry):
    frame = pd.DataFrame(PAIRS[:6], columns=["question", "ours"]).assign(theirs="What is it?")
    lab.create(frame.assign(ours="Why?"))
    assert not blinding(lab, registry.loaded_summarizers()).in_force()
    lab.create(frame)
    assert blinding(lab, registry.loaded_summarizers()).in_force()


def test_the_choice_of_model_is_even_and_depends_on_the_secret(lab):
    def choices(secret):
        chooser = Blinding(lab.database, Links(secret, ""), [], list)
        return [chooser.model_for(f"Question {n}?", ["a", "b"]) for n in range(400)]

    first, second = choices("one secret"), choices("another secret")
    assert first == choices("one secret")
    assert 160 < first.count("a") < 240  # four standard deviations of 400 fair coins
    assert 160 < sum(a == b for a, b in zip(first, second, strict=True)) < 240


def test_a_visitors_page_gives_one_unnamed_summary(lab, client):
    lab.create()
    in_capitals = set()  # all alike by chance once in 16,000 runs
    for question, summary in PAIRS[:15]:
        page = call_handler(client, "page_summarize", question, True)
        (shown,) = re.findall('class="summary">(.*?)<', page)
        assert shown.upper() == summary.upper()
        assert "blinded study" in page
        assert not NAMES.search(page)
        assert "Doubtful" not in page
        in_capitals.add(shown.isupper())
    assert in_capitals == {True, False}
    assert call_handler(client, "page_summarize", f" {question}", False).count(shown) == 1
    answers = call_handler(client, "page_answer", question)
    assert f"Understood as: {shown}" in answers
    assert "Doubtful" not in answers
    assert not NAMES.search(call_handler(client, "status") + client.get("/api/v1/health").text)


def test_a_call_that_implies_the_model_needs_the_owners_secret(lab, client):
    def statuses(token=""):
        headers = {"authorization": f"Bearer {token}"} if token else {}
        calls = {
            "summarize": {"questions": QUESTIONS[:1]},
            "answer": {"questions": QUESTIONS[:1]},
            "entail": {"pairs": [{"chq": QUESTIONS[0], "faq": "What is gout?"}]},
        }
        return [
            client.post(f"/api/v1/{route}", json=body, headers=headers).status_code
            for route, body in calls.items()
        ]

    study = lab.create()
    annotator = study.links["ann"].partition("#")[2]
    assert statuses() == statuses(annotator) == [403, 403, 200]
    assert statuses(lab.links.secret) == statuses(lab.links.owner_token) == [200] * 3
    assert "owner's secret" in call_handler(client, "summarize", QUESTIONS[0], "baseline")
    assert "owner's secret" in call_handler(client, "answer", QUESTIONS[0])

    client.post("/login", json={"token": lab.links.owner_token})
    page = call_handler(client, "page_summarize", QUESTIONS[0], True)
    assert re.search("multi-task.*How is gout treated.*Doubtful.*baseline.*HOW IS GOUT", page)
    client.cookies.clear()
    settings.set_closed(lab.database, study.name, True)
    assert statuses() == [200] * 3


def test_a_missing_model_does_not_give_the_other_away(lab, tiny_model):
    lab.create()
    registry = ModelRegistry({"mtl": tiny_model, "baseline": "missing"})
    with TestClient(site_in_process(lab, registry)[0]) as client:
        (page,) = {call_handler(client, "page_summarize", text, False) for text in QUESTIONS[:8]}
    assert "A model is not available" in page
