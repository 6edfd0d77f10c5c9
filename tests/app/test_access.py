"""Nobody gets where they do not belong. The routes and handlers are listed from the app itself."""

import itertools
import json
import re
import socket
from contextlib import suppress

import httpx
import pytest
from fastapi import FastAPI
from gradio_client import Client
from gradio_client.exceptions import AppError
from starlette.routing import Mount

from human_eval.pages.gate import MAX_API_BODY, MAX_OWNER_BODY, MAX_PUBLIC_BODY
from human_eval.study import annotators
from human_eval.study.example import OUTPUTS
from medqu.serving.model_registry import ModelRegistry
from storage.tables.reading import read_table
from tests.fixtures.models import PAIRS, write_faqs
from tests.fixtures.servers import App, site_in_process
from tests.fixtures.studies import CRITERIA, outputs_frame

CANARY = "xylophonitis"
PRIVATE = re.compile("zebrasys|quaggasys|okapi|bobs remark|bob-the-rater")


@pytest.fixture(scope="module")
def app(tmp_path_factory, tiny_model):
    """An app of this file's own, as Gradio logs a traceback for some nonsensical requests."""
    options = (
        "--model",
        tiny_model,
        "--baseline",
        tiny_model,
        "--faq",
        write_faqs(tmp_path_factory.mktemp("faqs")),
    )
    with App(tmp_path_factory.mktemp("walked"), options) as running:
        yield running


@pytest.fixture(scope="module")
def study(app):
    frame = outputs_frame(3, ("zebrasys", "quaggasys"))
    made = app.lab.create(frame, name="okapi-walk", annotators=["ann", "bob-the-rater", "gone"])
    app.lab.rate(made.links["bob-the-rater"], comment="bobs remark")
    made.links.update(ann=app.lab.begin(made.links["ann"]), gone=app.lab.begin(made.links["gone"]))
    annotators.change_annotators(app.lab.database, app.lab.links, made.name, ["gone"], "revoke")
    return made


def routes_of(routes, prefix=""):
    for route in routes:
        if inner := getattr(route, "original_router", None):
            yield from routes_of(inner.routes, prefix + route.include_context.prefix)
        elif isinstance(getattr(route, "endpoint", None), FastAPI):
            yield from routes_of(route.endpoint.routes, prefix)
        elif isinstance(route, Mount):
            yield from routes_of(route.routes, prefix + route.path)
        else:
            for method in getattr(route, "methods", None) or ["GET"]:
                yield method, prefix + route.path


@pytest.fixture(scope="module")
def every_route(app):
    found = set(routes_of(site_in_process(app.lab, ModelRegistry({}))[0].routes))
    assert {
        ("POST", "/rate/api/save"),
        ("POST", "/owner/gradio_api/upload"),
        ("GET", "/config"),
        ("POST", "/api/v1/answer"),
    } <= found
    return sorted(found)


@pytest.mark.parametrize("who", ["nobody", "ann", "gone"])
def test_walk_every_route(app, study, every_route, who):
    token = study.links.get(who, "")
    before = app.lab.report(study.name).tables["ratings"]
    body = {"token": token, "position": 1, "choices": dict.fromkeys(CRITERIA, "A"), "consent": ""}
    body |= {"code": token, "worker": "bob-the-rater", "annotator": "bob-the-rater"}
    body |= {"data": [study.name, None], "fn_index": 0, "session_hash": "walk", "event_id": "walk"}
    query = {"study": study.name, "format": "json", "token": token, "session_hash": "other"}
    client = app.client()
    client.headers["Authorization"] = f"Bearer {token}".strip()
    client.headers["Connection"] = "close"  # the server drops a connection after a failed request
    for method, template in every_route:
        path = re.sub(r"\{[^}]+\}", "x", template)
        with client.stream(
            method, path, params=query, json=body if method == "POST" else None
        ) as response:
            if path.startswith("/owner") or re.search(
                "file|upload|proxy|monitoring|deep_link|runs", path
            ):
                assert response.status_code == 401, path
            if path.startswith("/rate/api/") and who != "ann":
                assert response.status_code in (400, 401), path
            received = []
            with suppress(httpx.RemoteProtocolError):  # Gradio cuts an unknown session's stream
                received.extend(response.iter_text() if "heartbeat" not in path else [])  # endless
            assert not PRIVATE.search("".join(received)), path
    after = app.lab.report(study.name).tables["ratings"]
    others = [rows[rows["rater"] != "R1"].reset_index(drop=True) for rows in (before, after)]
    assert others[0].equals(others[1])


def test_no_call_puts_its_text_in_the_log(app, every_route):
    """Every public route and handler, with too few inputs, too many, and the wrong kinds."""
    client = app.client()
    client.headers["Connection"] = "close"
    handlers = [h for h in client.get("/config").json()["dependencies"] if h["backend_fn"]]
    inputs = [[CANARY], [CANARY] * 2, [CANARY] * 5, [{CANARY: [CANARY]}] * 2, [CANARY, None]]
    for handler, data in itertools.product(handlers, inputs):
        call = {"fn_index": handler["id"], "data": data, "session_hash": "canary"}
        client.post("/gradio_api/queue/join", json=call).raise_for_status()
        client.get("/gradio_api/queue/data", params={"session_hash": "canary"})
        client.post("/gradio_api/run/predict", json=call)
    bodies = [
        {"data": [CANARY], "fn_index": 10**6, "session_hash": CANARY, "event_id": CANARY},
        {"data": [CANARY], "event_data": CANARY, "trigger_id": 10**6, "batched": True},
        {CANARY: CANARY, "chq": CANARY, "questions": [[CANARY]], "pairs": [CANARY]},
        {"questions": [CANARY, f"{CANARY} " * 999], "model": CANARY},
        [CANARY],
    ]
    public = [t for method, t in every_route if method == "POST" and not t.startswith("/owner")]
    for template, name in itertools.product(public, ["entail", CANARY]):
        path = re.sub(r"\{[^}]+\}", name, template)
        if client.post(path, content=f'{{"{CANARY}').status_code != 401:
            for body in bodies:
                client.post(path, json=body)
    log = app.log.read_text()
    assert "message withheld" in log  # some of these calls do fail inside Gradio
    assert CANARY not in log


def test_only_the_rating_page_may_be_framed(app):
    client = app.client(owner=True)
    framed = {
        path: "frame-ancestors" not in client.get(path).headers["content-security-policy"]
        for path in ("/rate/", "/", "/login", "/owner/")
    }
    assert framed == {"/rate/": True, "/": False, "/login": False, "/owner/": False}


def test_an_expired_session_is_no_error_in_the_log(app):
    before = app.log.read_text()
    with suppress(httpx.RemoteProtocolError):  # Gradio cuts the stream short
        httpx.get(f"{app.url}/gradio_api/queue/data", params={"session_hash": "expired"})
    assert app.log.read_text() == before


def test_example_study_is_ready_unrated_and_exempt(app):
    report = app.lab.report("example")
    assert report.data.questions == {"model-written": 40}
    assert set(report.tables["ratings"]["source"]) <= {"identical"}
    question = read_table(OUTPUTS)["question"].iloc[2][:200]  # as much as the tiny model reads
    assert isinstance(Client(app.url, verbose=False).predict(question, api_name="/summarize"), str)


def test_named_endpoints_take_no_model_path(app, tiny_model):
    client = Client(app.url, verbose=False)
    assert client.predict(PAIRS[0][0], api_name="/summarize") == PAIRS[0][1]
    assert (
        client.predict(question=PAIRS[0][0], model="baseline", api_name="/summarize") == PAIRS[0][1]
    )
    assert set(client.predict(*PAIRS[0], api_name="/entail")) >= {"entails", "probability"}
    assert client.predict(PAIRS[0][0], api_name="/answer")["summary"] == PAIRS[0][1]
    with pytest.raises(AppError, match="no such model"):
        client.predict("gout", str(tiny_model), api_name="/summarize")
    with pytest.raises(AppError, match="must be text"):
        client.predict(5, api_name="/summarize")


def test_files_reach_the_owner_alone(app, study):
    owner = app.client(owner=True)
    (uploaded,) = owner.post(
        "/owner/gradio_api/upload", files={"files": ("q.csv", b"private")}
    ).json()
    assert owner.get(f"/owner/gradio_api/file={uploaded}").content == b"private"
    assert PRIVATE.search(
        owner.get("/owner/export", params={"study": study.name, "format": "md"}).text
    )
    database = app.lab.database.file
    for mount in ("", "/rate", "/owner"):
        for file in (uploaded, database, f"{database}.secret"):
            for route in (
                f"gradio_api/file={file}",
                f"gradio_api/file/{file}",
                f"static/%2e%2e/{file}",
                f"assets/{file}",
            ):
                assert app.client().get(f"{mount}/{route}").status_code in (401, 403, 404)
        assert owner.get(f"{mount}/gradio_api/file={database}").status_code == 403
    foreign = {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "cors"}
    assert owner.get("/owner/config", headers=foreign).status_code == 401


def test_initial_values_hold_no_study_and_gradios_extras_are_off(app, study):
    for mount in ("", "/rate", "/owner"):
        config = app.client(owner=True).get(f"{mount}/config").json()
        assert not PRIVATE.search(json.dumps(config))
        assert (config["analytics_enabled"], config["show_error"], config["run_history"]) == (
            False,
        ) * 3
        assert config["max_file_size"]
        assert app.client(owner=True).get(f"{mount}/monitoring/summary").status_code in (403, 404)
    assert not re.search("mtl|baseline", app.client().get("/rate/config").text)


def test_database_holds_no_usable_secret(app, study):
    stored = b"".join(
        file.read_bytes() for file in app.folder.glob("app.db*") if file.suffix != ".secret"
    )
    assert study.name.encode() in stored
    assert not [s for s in (study.links["ann"], app.lab.links.secret) if s.encode() in stored]


@pytest.mark.parametrize(
    ("path", "limit"),
    [
        ("/rate/api/save", MAX_PUBLIC_BODY),
        ("/api/v1/summarize", MAX_API_BODY),
        ("/owner/gradio_api/upload", MAX_OWNER_BODY),
    ],
)
def test_oversized_request_is_refused_before_it_is_sent(app, path, limit):
    cookies = "; ".join(f"{name}={value}" for name, value in app.client(owner=True).cookies.items())
    with socket.create_connection(("127.0.0.1", app.port), timeout=30) as connection:
        head = f"POST {path} HTTP/1.1\r\nHost: x\r\nCookie: {cookies}\r\n"
        head += f"Content-Length: {limit + 1}\r\n\r\n"
        connection.sendall(head.encode())
        assert b" 413 " in connection.recv(100)
