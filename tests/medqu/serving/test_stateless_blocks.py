import gc
import time

from starlette.testclient import TestClient

from medqu.serving.model_registry import ModelRegistry
from tests.fixtures.messages import TOO_LONG
from tests.fixtures.servers import call_handler, site_in_process


def strings_with(*parts):
    """Every string in this process that holds the joined parts."""
    gc.collect()
    word, found, seen, pending = "".join(parts), [], set(), gc.get_objects()
    while pending:  # a dictionary or tuple of plain values is not among the collector's objects
        for held in gc.get_referents(pending.pop()):
            if type(held) is str and word in held and held is not word:
                found.append(held)
            elif type(held) in (dict, tuple) and not gc.is_tracked(held) and id(held) not in seen:
                seen.add(id(held))
                pending.append(held)
    return found


def test_no_text_and_no_session_outlives_its_call(lab, tiny_model, own_faqs, monkeypatch):
    monkeypatch.setattr("medqu.serving.stateless_blocks.RESULT_SECONDS", 1)
    site, demo = site_in_process(lab, ModelRegistry({"mtl": tiny_model}), own_faqs)
    parts = ("since the zebra ", "crossing")

    def call_everything(client):
        text = f"I have had gout for years, {''.join(parts)}, and nothing helps. What can I take?"
        assert "crossing" in call_handler(client, "page_summarize", text, False)
        call_handler(client, "page_summarize", TOO_LONG + text, False)
        call_handler(client, "page_answer", text)
        call_handler(client, "entail", text)
        client.post("/api/v1/summarize", json={"questions": [text]}).raise_for_status()
        index = next(n for n, f in demo.fns.items() if f.name == "compare")
        never_collected = {"fn_index": index, "data": [text, False], "session_hash": "gone"}
        client.post("/gradio_api/queue/join", json=never_collected).raise_for_status()

    with TestClient(site) as client:
        call_everything(client)
        deadline, queue = time.monotonic() + 30, demo._queue
        while queue.pending_event_ids_session and time.monotonic() < deadline:
            time.sleep(0.1)
        assert not queue.pending_event_ids_session
        assert not queue.pending_messages_per_session
        call_handler(
            client, "page_summarize", "What is acne?", False
        )  # idle loops hold the last call
        assert len(demo.state_holder.session_data) == 1
        assert strings_with(*parts) == []
