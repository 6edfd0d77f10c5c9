"""The app's speed with the shipped models, in a browser and over HTTP. Ratings are scripted."""

import itertools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from gradio_client import Client
from playwright.sync_api import sync_playwright

from medqu.experiments.bench.inputs import bench_pairs
from tests.fixtures.pages import get_started
from tests.fixtures.servers import App
from tests.fixtures.studies import CRITERIA

# From the Enter key to the frame after the next item is drawn, by the page's own clock.
STOPWATCH = """() => {
  window.waits = [];
  let pressed;
  addEventListener("keydown", (e) => { if (e.key === "Enter") pressed = e.timeStamp; }, true);
  new MutationObserver(() => requestAnimationFrame(() => waits.push(performance.now() - pressed)))
    .observe(document.querySelector("#rate"), { childList: true });
}"""


def say(name: str, seconds: list[float]) -> None:
    median, p95 = 1000 * np.percentile(seconds, [50, 95])
    print(f"{name}: median {median:.0f} ms, p95 {p95:.0f} ms (n={len(seconds)})", flush=True)


def timed(work, *arguments, **options) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def keystrokes(browser, link: str) -> list[float]:
    page = browser.new_page()
    page.goto(link)
    get_started(page).evaluate(STOPWATCH)
    for done in range(1, 120):
        for key in (*"1232", "Enter"):
            page.keyboard.press(key)
        page.wait_for_function(f"waits.length >= {done}")
    return [wait / 1000 for wait in page.evaluate("waits")]


def crowd(app: App) -> list[float]:
    """Fifty annotators, each saving once a second for twenty seconds."""
    study = app.lab.create(120, annotators=[f"a{n}" for n in range(50)])
    people = [(app.lab.begin(link), app.client()) for link in study.links.values()]
    start = time.perf_counter() + 1

    def annotator(number: int) -> list[float]:
        (token, http), waits = people[number], []
        for position in range(1, 21):
            due = start + position + np.random.default_rng([number, position]).random()
            time.sleep(max(0, due - time.perf_counter()))
            answer = {"token": token, "position": position, "choices": dict.fromkeys(CRITERIA, "A")}
            waits.append(
                timed(lambda a: http.post("/rate/api/save", json=a).raise_for_status(), answer)
            )
        return waits

    with ThreadPoolExecutor(50) as pool:
        waits = [wait for own in pool.map(annotator, range(50)) for wait in own]
    assert len(app.lab.report(study.name).tables["ratings"]) == 4 * len(waits)
    return waits


def import_judgements(app: App, name: str, questions: int) -> None:
    """Five raters and four criteria, so twenty judgements a question."""
    keys = [CRITERIA, range(5), range(questions)]
    rows = pd.MultiIndex.from_product(keys, names=["criterion", "rater", "item"]).to_frame()
    choices = np.random.default_rng(0).choice(["A", "B", "tie"], len(rows))
    rows = rows.assign(system_a="x", system_b="y", choice=choices, dataset=rows["item"] % 3)
    rows.to_csv(app.folder / "ratings.csv", index=False)
    command(app, "human-eval", "import-ratings", name, "ratings.csv")


def command(app: App, program: str, *arguments: str) -> None:
    path = Path(sys.executable).with_name(program)
    options = {
        "cwd": app.folder,
        "env": os.environ | app.env,
        "capture_output": True,
        "check": True,
    }
    seconds = timed(subprocess.run, [path, *arguments], **options)
    print(f"{program} {' '.join(arguments)[:60]}: {seconds:.2f} s", flush=True)


def main(folder: Path, browser) -> None:
    questions = [pair.chq for pair in bench_pairs("summary", 20)]
    app = App(folder, ())
    for model in ("baseline", "mtl"):  # fills the cache, if this is the first use
        command(app, "medqu", "summarize", "What can I do about my gout?", "--model", model)
    command(app, "medqu", "--help")
    page, start = browser.new_page(), time.perf_counter()
    with app:
        page.goto(re.search(r"http\S+/rate/\S+", app.log.read_text())[0])
        page.get_by_role("button", name="I agree").wait_for()
        print(f"Start to rating page: {time.perf_counter() - start:.1f} s")
        owner = {"Authorization": f"Bearer {app.lab.links.secret}"}  # the studies below are blinded
        client = Client(app.url, verbose=False, headers=owner)
        client.predict(questions[0], api_name="/summarize")
        print(f"Start to first summary: {time.perf_counter() - start:.1f} s")
        client.predict(questions[0], "baseline", api_name="/summarize")
        say(
            "Summary over HTTP",
            [timed(client.predict, q, api_name="/summarize") for q in questions],
        )
        client.predict(questions[-1], api_name="/answer")
        peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{app.process.pid}/status").read_text())
        print(f"Peak memory with both models and MedQuAD: {int(peak[1]) / 2**20:.2f} GB")

        links = list(app.lab.create(120).links.values())
        say("Keystroke to next item", keystrokes(browser, links[0]))
        stop = threading.Event()

        def generate() -> None:
            for question in itertools.takewhile(
                lambda _: not stop.is_set(), itertools.cycle(questions)
            ):
                client.predict(question, api_name="/summarize")

        with ThreadPoolExecutor(2) as pool:
            generating = [pool.submit(generate) for _ in range(2)]
            try:
                say("The same while the demo generates", keystrokes(browser, links[1]))
            finally:
                stop.set()
            for job in generating:
                job.result()
        say("Saving, 50 annotators", crowd(app))
        import_judgements(app, "100k", 5_000)
        for file_format in ("json", "md"):
            command(app, "human-eval", "report", "100k", "--format", file_format)
        import_judgements(app, "900k", 45_000)
        say("Saving, 50 annotators, a million judgements stored", crowd(app))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        main(Path(scratch), playwright.chromium.launch(executable_path=shutil.which("chromium")))
