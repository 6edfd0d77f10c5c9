"""The app's memory over 10,000 calls, each in a new session: python -m benchmarks.memory [FOLDER]

The calls take turns between the page, a Gradio endpoint and the REST API, and half are refused.
"""

import sys
import tempfile
from pathlib import Path

import psutil

from tests.fixtures.servers import App

CALLS, WARM_UP = 10_000, 1_000


def main(folder: Path, model: str) -> None:
    with App(folder, ("--model", model, "--baseline", model)) as app:
        client, process = app.client(), psutil.Process(app.process.pid)
        handlers = client.get("/config").json()["dependencies"]
        page = next(
            h["id"] for h in handlers if h["backend_fn"] and "page_summarize" in h["api_name"]
        )
        for call in range(WARM_UP + CALLS + 1):
            text = f"I have had gout for {call} days. What can I take?" if call % 2 else "?" * 5000
            if call % 3 == 0:
                session = {"session_hash": f"s{call}"}
                body = {"fn_index": page, "data": [text, False], **session}
                client.post("/gradio_api/queue/join", json=body).raise_for_status()
                reply = client.get("/gradio_api/queue/data", params=session)
            elif call % 3 == 1:
                event = client.post("/gradio_api/call/summarize", json={"data": [text, "mtl"]})
                reply = client.get(f"/gradio_api/call/summarize/{event.json()['event_id']}")
            else:
                reply = client.post("/api/v1/summarize", json={"questions": [text]})
            assert ("is empty" in reply.text) == (call % 2 == 0), reply.text
            if call >= WARM_UP and call % 2000 == WARM_UP:
                megabytes = process.memory_info().rss / 2**20
                print(f"After {call - WARM_UP:,} calls: {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), str(Path(sys.argv[1]).resolve()) if sys.argv[1:] else "mtl")
