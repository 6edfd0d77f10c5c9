import os
import re
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.fixtures.models import PAIRS
from tests.fixtures.pages import get_started, heading, rate


def summarize(page, question):
    page.get_by_label("A patient's question").fill(question)
    page.get_by_role("button", name="Summarize").click()


def test_summaries_verdict_and_device(app, new_page):
    page = new_page(app.url)
    expect(page.locator("body")).to_contain_text("not medical advice")
    expect(page.locator("#status")).to_contain_text("mtl: ready on CPU")
    page.get_by_label("Show the baseline's summary too").check()
    question, summary = PAIRS[0]
    summarize(page, question)
    expect(page.get_by_label("Summary (multi-task model)")).to_have_value(summary)
    expect(page.get_by_label("Summary (baseline)")).to_have_value(summary)
    expect(page.locator("#check mark")).to_have_text(["gout"])
    page.get_by_role("tab", name="Find an answer").click()
    page.get_by_label("Your question").fill("<i>Blorp</i> zzz?")
    page.get_by_role("button", name="Find answers").click()
    expect(page.locator("#answers")).to_contain_text(re.compile("emergency number.*from faqs.csv"))
    page.get_by_role("tab", name="Does an FAQ answer it?").click()
    page.get_by_text("How is gout diagnosed?").click()
    expect(page.get_by_label("Verdict")).to_have_value(
        re.compile(r"probability of entailment \d\.\d\d")
    )


@pytest.mark.parametrize(("text", "message"), [(" ", "is empty"), ("gout? " * 400, "shorten it")])
def test_bad_input_gets_a_sentence(app, new_page, text, message):
    page = new_page(app.url)
    summarize(page, text)
    expect(page.get_by_role("status").filter(has_text=message)).to_be_visible()


def test_typed_text_and_secrets_go_nowhere(app, new_page):
    """Not to another host, the browser's storage, a URL, a referrer, the log or the disk."""
    study = app.lab.create(2)
    page, requests = new_page(), []
    page.on("request", lambda request: requests.append(request))
    page.goto(app.url)
    summarize(page, "My xylophonitis is back. What can I take?")
    expect(page.get_by_label("Summary (multi-task model)")).not_to_have_value("")
    summarize(page, "xylophonitis " * 500)  # the path of an error too
    expect(page.get_by_role("status").filter(has_text="shorten it")).to_be_visible()
    page.goto(study.links["ann"])
    rate(get_started(page), "1111")
    page.goto(app.owner_link)
    heading(page, "Percentage table")

    assert {urlsplit(r.url).netloc for r in requests if r.url.startswith("http")} == {
        f"127.0.0.1:{app.port}"
    }
    private = [
        "xylophonitis",
        *(link.partition("#")[2] for link in (study.links["ann"], app.owner_link)),
    ]
    visible = page.evaluate(
        "JSON.stringify([{...localStorage}, {...sessionStorage}, document.cookie])"
    )
    visible += "".join(r.url.partition("#")[0] + r.headers.get("referer", "") for r in requests)
    assert not [secret for secret in private if secret in visible]
    written = [*app.folder.rglob("*"), *Path(os.environ["MEDQU_CACHE"]).rglob("*")]
    for file in filter(Path.is_file, written):
        # The owner's link is printed once, at start, on purpose.
        for secret in private[:2] if file == app.log else private:
            assert secret.encode() not in file.read_bytes(), file
