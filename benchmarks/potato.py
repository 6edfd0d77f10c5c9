"""Keystroke to next pair, beside Potato, on the same 120 pairs. Ratings are scripted.

Potato has an environment of its own: `python -m benchmarks.potato ITS_ENVIRONMENT/bin/potato`.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.app import keystrokes, say
from tests.fixtures.servers import App, free_port
from tests.fixtures.studies import CRITERIA, outputs_frame

PAIRS = outputs_frame(120)
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
KEYS = ["123", "456", "789", "qwe"]

# Potato loads a page for each item, so the time of the keystroke is handed on to the next page.
STOPWATCH = """
const now = () => performance.timeOrigin + performance.now();
addEventListener("keydown", () => { sessionStorage.pressed = now(); }, true);
(function watch() {
  if (document.querySelector("#main-content")?.checkVisibility()) {
    window.waited = now() - sessionStorage.pressed;
  } else requestAnimationFrame(watch);
})();
"""
SHOWS = """(text) =>
  "waited" in window && document.querySelector("#text-content").innerText.includes(text)"""


def write_task(folder: Path) -> None:
    items = [
        {"id": str(n), "text": f"{row.question}<br>A: {row.baseline}<br>B: {row.mtl}"}
        for n, row in enumerate(PAIRS.itertuples())
    ]
    (folder / "pairs.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
    schemes = [
        {"annotation_type": "radio", "name": name, "description": name}
        | {
            "labels": [
                {"name": n, "key_value": k} for n, k in zip(("A", "Equal", "B"), keys, strict=True)
            ]
        }
        for name, keys in zip(CRITERIA, KEYS, strict=True)
    ]
    task = {
        "annotation_task_name": "pairs",
        "host": "127.0.0.1",
        "task_dir": ".",
        "output_annotation_dir": "ratings",
        "data_files": ["pairs.jsonl"],
        "item_properties": {"id_key": "id", "text_key": "text"},
        "assignment_strategy": "fixed_order",
        "require_password": False,
        "annotation_schemes": schemes,
    }
    (folder / "task.yaml").write_text(json.dumps(task))


def potato_keystrokes(browser, program: str, folder: Path) -> list[float]:
    write_task(folder)
    port = free_port()
    command, url = [program, "start", "task.yaml", "-p", str(port)], f"http://127.0.0.1:{port}"
    with (folder / "potato.log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        while server.poll() is None:
            with suppress(httpx.TransportError):
                httpx.get(url)
                break
            time.sleep(0.2)
        assert server.poll() is None, (folder / "potato.log").read_text()
        page, waits = browser.new_page(), []
        page.add_init_script(STOPWATCH)
        page.goto(url)
        page.locator("input[name=email]").first.fill("ann")
        page.keyboard.press("Enter")
        for question in PAIRS["question"]:
            page.wait_for_function(SHOWS, arg=question)
            waits.append(page.evaluate("waited") / 1000)
            for keys in KEYS:
                page.keyboard.press(keys[0])
            assert page.locator("input[type=radio]:checked").count() == len(CRITERIA)
            page.keyboard.press("ArrowRight")
        return waits[1:]
    finally:
        server.kill()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[LOOPBACK_ONLY]
        )
        theirs = potato_keystrokes(chromium, str(Path(sys.argv[1]).absolute()), Path(scratch))
        with App(Path(scratch)) as app:
            ours = keystrokes(chromium, app.lab.create(PAIRS).links["ann"])
    say("Potato", theirs)
    say("MedQU", ours)
    print(f"Ratio of medians: {np.median(theirs) / np.median(ours):.1f}")
