import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

from medqu.notices import EMERGENCY_ADVICE
from tests.fixtures.messages import CHEST_PAIN
from tests.fixtures.models import PAIRS
from tests.fixtures.pages import get_started, heading, rate

QUESTION, SUMMARY = PAIRS[0]
COMPARE = "Show the baseline's summary too"


def summarize(page, question):
    page.get_by_label("A patient's question").fill(question)
    page.get_by_role("button", name="Summarize").click()


def test_the_owner_gets_one_result_at_a_time(app, new_page):
    page = new_page(app.owner_link.replace("#", "?demo#"))
    result = page.locator("#summary")
    expect(page.locator("body")).to_contain_text("not medical advice")
    expect(page.locator("#status")).to_contain_text("mtl: ready on CPU")
    summarize(page, QUESTION)
    page.get_by_label("A patient's question").fill("Edited while it runs: lupus.")
    expect(result.locator(".summary")).to_have_text([SUMMARY])
    expect(result.locator("mark")).to_have_text(["gout"])
    page.get_by_label("A patient's question").fill(QUESTION)
    page.get_by_label(COMPARE).check()
    expect(result.locator(".summary")).to_have_text([SUMMARY, SUMMARY])

    for text, reason in [(" ", "is empty"), ("gout" * 75_000, "over 20,000 characters")]:
        summarize(page, text)
        expect(result.get_by_role("alert")).to_contain_text(reason)
        expect(result).not_to_contain_text(SUMMARY)
    page.route("**/queue/join*", lambda route: route.fulfill(status=503, json={"detail": "Full."}))
    summarize(page, QUESTION)
    expect(result).to_contain_text("The app is busy")


def test_every_tab_on_a_visitors_phone_during_a_study(app, new_page):
    app.lab.create(2)
    page = new_page(app.url, viewport={"width": 360, "height": 740})
    expect(page.get_by_label(COMPARE)).to_be_hidden()
    summarize(page, CHEST_PAIN)
    expect(page.locator("#summary .urgent")).to_have_text(EMERGENCY_ADVICE)
    expect(page.locator("#summary")).to_contain_text("blinded study")
    expect(page.locator("#summary .urgent")).to_be_in_viewport()

    page.get_by_role("tab", name="Does an FAQ answer it?").click()
    page.get_by_role("button", name="How is gout diagnosed?").click()
    expect(page.locator("#verdict .summary")).to_contain_text("this FAQ")
    page.get_by_label("The patient's question").fill(CHEST_PAIN)
    page.get_by_role("button", name="Check").click()
    expect(page.locator("#verdict .prose")).to_have_text(EMERGENCY_ADVICE)

    page.get_by_role("tab", name="Find an answer").click()
    page.get_by_label("Your question").fill(SUMMARY)
    page.get_by_role("button", name="Find answers").click()
    expect(page.locator("#answers")).to_contain_text("not medical advice")
    expect(page.get_by_role("tabpanel")).not_to_contain_text(re.compile("faqs.csv|Migraines"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_label("Your question").fill(CHEST_PAIN)
    page.get_by_role("button", name="Find answers").click()
    expect(page.locator("#answers .prose")).to_have_text(EMERGENCY_ADVICE)


def test_typed_text_and_secrets_go_nowhere(app, new_page):
    """Not to another host, the browser's storage, a URL, a referrer, the log or the disk."""
    study = app.lab.create(2)
    page, requests = new_page(), []
    page.on("request", lambda request: requests.append(request))
    page.goto(app.url)
    summarize(page, "My xylophonitis is back. What can I take?")
    expect(page.locator("#summary .summary")).to_be_visible()
    summarize(page, "xylophonitis " * 500)  # the path of an error too
    expect(page.locator("#summary")).to_contain_text("shorten it")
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
