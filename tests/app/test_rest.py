import json
import threading
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

import pytest
from starlette.testclient import TestClient

from medqu.notices import EMERGENCY_ADVICE, NOT_ENGLISH
from medqu.serving.model_registry import ModelRegistry
from medqu.serving.rest import MAX_BATCH
from medqu.serving.service import AT_ONCE, MAX_WAITING
from tests.fixtures.messages import CHEST_PAIN, LONG_EMERGENCY, SPANISH
from tests.fixtures.models import PAIRS, write_faqs
from tests.fixtures.servers import call_handler, site_in_process
from tests.fixtures.studies import CRITERIA, open_lab

QUESTION, SUMMARY = PAIRS[1]


@pytest.fixture(scope="module")
def registry(tiny_model):
    return ModelRegistry({"mtl": tiny_model, "baseline": "missing"})


@pytest.fixture(scope="module")
def client(tmp_path_factory, registry, own_faqs):
    lab = open_lab(f"sqlite:///{tmp_path_factory.mktemp('rest')}/study.db")
    with TestClient(site_in_process(lab, registry, own_faqs)[0]) as client:
        yield client
    lab.database.engine.dispose()


def results(client, route, **body):
    headers = {"Content-Type": "application/json"}
    response = client.post(f"/api/v1/{route}", content=json.dumps(body), headers=headers)
    assert response.status_code == 200, response.text
    return response.json()["results"]


def test_a_bad_row_gets_a_note_and_is_still_judged_for_urgency(client):
    questions = [QUESTION, " ", LONG_EMERGENCY, SPANISH, CHEST_PAIN, "gout \ud83d", QUESTION]
    rows = results(client, "summarize", questions=questions)
    assert [bool(row["summary"]) for row in rows] == [True, False, False, False, True, True, True]
    assert [row["urgent"] for row in rows] == [False, False, True, False, True, False, False]
    assert (rows[0]["summary"], rows[0]["note"], rows[0]) == (SUMMARY, "", rows[-1])
    assert "is empty" in rows[1]["note"]
    assert "shorten it" in rows[2]["note"]
    assert (rows[3]["note"], rows[2]["advice"]) == (NOT_ENGLISH, EMERGENCY_ADVICE)


def test_entail_is_the_command_lines(client, command, tiny_model):
    pairs = [{"chq": QUESTION, "faq": SUMMARY}, {"chq": CHEST_PAIN, "faq": ""}]
    judged, unread = results(client, "entail", pairs=pairs)
    printed = command("medqu", "entail", QUESTION, SUMMARY, "--json", "--model", tiny_model)[1]
    assert judged == json.loads(printed)
    assert (unread["entails"], unread["probability"], unread["urgent"]) == (None, None, True)
    assert "FAQ is empty" in unread["note"]


def test_answer_is_the_command_lines_and_gives_an_emergency_no_faq(
    client, command, tiny_model, tmp_path
):
    routine, urgent, unread = results(
        client, "answer", questions=[QUESTION, CHEST_PAIN, LONG_EMERGENCY], most=2
    )
    options = ["--faq", write_faqs(tmp_path), "--model", tiny_model, "--threshold", 0, "--most", 2]
    assert routine == json.loads(command("medqu", "answer", QUESTION, "--json", *options)[1])
    assert (routine["urgent"], routine["matches"][0]["question"]) == (False, SUMMARY)
    for row in (urgent, unread):
        assert (row["urgent"], row["matches"], row["advice"]) == (True, [], EMERGENCY_ADVICE)
    assert results(client, "answer", questions=[QUESTION], threshold=1)[0]["matches"] == []


@pytest.mark.parametrize(
    ("route", "body", "status", "reason"),
    [
        ("summarize", {"questions": "gout"}, 422, "questions: Input should be a valid list"),
        ("summarize", {"questions": ["gout", None]}, 422, "questions.1: "),
        ("summarize", {"questions": ["gout"], "modle": "mtl"}, 422, "modle: "),
        ("summarize", {"questions": ["gout"], "model": "/a/folder"}, 422, "no such model"),
        ("summarize", {"questions": ["gout"], "model": "baseline"}, 503, "not available"),
        ("summarize", {"questions": ["gout"] * (MAX_BATCH + 1)}, 413, "split it"),
        ("entail", {"pairs": [{"chq": "gout"}]}, 422, "pairs.0.faq: Field required"),
        ("answer", {"questions": ["gout"], "threshold": 2}, 422, "threshold: "),
        ("answer", ["gout"], 422, "Send a JSON object"),
        ("health", {}, 405, "Not Allowed"),
        ("translate", {}, 404, "Not Found"),
    ],
)
def test_a_refusal_has_its_status_and_one_sentence(client, route, body, status, reason):
    response = client.post(f"/api/v1/{route}", json=body)
    assert response.status_code == status
    assert reason in response.json()["detail"]
    assert "gout" not in response.text


def test_openapi_describes_every_route(client):
    spec = client.get("/api/v1/openapi.json").json()
    routes = {f"/api/v1/{route}" for route in ("summarize", "entail", "answer", "health")}
    assert set(spec["paths"]) == routes
    assert {"summary", "urgent", "note"} <= set(
        spec["components"]["schemas"]["SummaryRow"]["properties"]
    )


def test_health_follows_the_models(lab, tiny_model):
    def health(**sources):
        client = TestClient(site_in_process(lab, ModelRegistry(sources))[0])
        states = [client.get("/api/v1/health")]
        for name in sources:
            client.post("/api/v1/summarize", json={"questions": [], "model": name})
        states.append(client.get("/api/v1/health"))
        return [(state.status_code, state.json()["status"]) for state in states]

    assert health(mtl=tiny_model) == [(200, "loading"), (200, "ok")]
    assert health(mtl=tiny_model, baseline="missing")[1] == (200, "degraded")
    assert health(mtl="missing")[1] == (503, "unavailable")


def test_an_api_key_guards_both_apis_and_not_the_page(lab, registry, monkeypatch):
    monkeypatch.setenv("MEDQU_API_KEY", "the-key")
    with TestClient(site_in_process(lab, registry)[0]) as client:

        def status(**headers):
            return client.post("/api/v1/entail", json={"pairs": []}, headers=headers).status_code

        assert [status(), status(authorization="Bearer other")] == [401, 401]
        assert status(authorization="Bearer the-key") == status(**{"x-api-key": "the-key"}) == 200
        assert status(authorization=f"Bearer {lab.links.secret}") == 200
        assert client.get("/api/v1/health").status_code == 200
        assert "needs its key" in call_handler(client, "summarize", QUESTION, "mtl")
        key = {"authorization": "Bearer the-key"}
        assert call_handler(client, "summarize", QUESTION, "mtl", headers=key) == SUMMARY
        assert SUMMARY in call_handler(client, "page_summarize", QUESTION, False)


def test_full_queues_refuse_and_do_not_hold_up_rating(lab, monkeypatch):
    release, registry = threading.Event(), ModelRegistry({})
    real_get = registry.get
    monkeypatch.setattr(registry, "get", lambda name: release.wait(60) and real_get(name))
    site, demo = site_in_process(lab, registry)
    index = next(n for n, handler in demo.fns.items() if handler.api_name == "summarize")
    token, most = lab.begin(lab.create().links["ann"]), MAX_WAITING + AT_ONCE
    with TestClient(site) as client, ThreadPoolExecutor(most + 1) as pool:
        try:
            call = {"fn_index": index, "data": ["gout", "mtl"], "session_hash": "s"}
            joined = [client.post("/gradio_api/queue/join", json=call) for _ in range(most + 2)]
            assert (joined[MAX_WAITING - 1].status_code, joined[-1].status_code) == (200, 503)
            assert client.post("/gradio_api/run/predict", json=call).status_code == 404
            body = {"questions": ["gout"]}
            calls = [
                pool.submit(client.post, "/api/v1/summarize", json=body) for _ in range(most + 1)
            ]
            (refused,) = wait(calls, 60, FIRST_COMPLETED).done
            assert (refused.result().status_code, refused.result().headers["retry-after"]) == (
                503,
                "5",
            )
            answer = {"token": token, "position": 1, "choices": dict.fromkeys(CRITERIA, "A")}
            assert client.post("/rate/api/save", json=answer).json()["answered"] == 1
        finally:
            release.set()
