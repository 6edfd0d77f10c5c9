"""The rating page as crowd workers reach it."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect

from human_eval.study import annotators, settings
from tests.fixtures.pages import get_started, heading, press, rate

BLOCK_STORAGE = """
for (const name of ["localStorage", "sessionStorage"]) {
  Object.defineProperty(window, name, { get() { throw new DOMException("no", "SecurityError") } })
}
"""


@pytest.fixture
def crowd(app):
    """A capped pool's name and open link."""
    study = app.lab.create(5, annotators=(), ratings_per_item=1, items_per_annotator=2)
    link, _ = settings.set_open_link(app.lab.database, app.lab.links, study.name, True, "C0DE")
    return study.name, link


def test_worker_resumes_after_a_second_browser_and_a_renewed_link(app, crowd, new_page):
    name, link = crowd
    page = new_page(link)
    page.get_by_label("Your worker id").fill("W-007")
    press(page, "Enter")
    heading(page, "Consent")
    second = new_page(link + "W-007")
    heading(second, "Consent")
    page.reload()
    rate(get_started(page), "1111")
    second.reload()
    expect(second.get_by_role("alert")).to_contain_text("worker id is in use")

    database, links = app.lab.database, app.lab.links
    page.goto(annotators.change_annotators(database, links, name, ["W-007"], "renew")["W-007"])
    heading(page, "Item 2 of 2")
    page.goto(link + "W-007")
    heading(page, "Item 2 of 2")
    expect(page.locator("body")).not_to_contain_text("C0DE")
    settings.set_closed(database, name, True)
    press(page, *"1111", "Enter")
    heading(page, "This study is closed")
    expect(page.locator("code")).to_have_text("C0DE")


@pytest.fixture
def other_site(tmp_path):
    """An empty site on loopback that stands for the crowd platform."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_mturk_frame_works_without_storage_and_ends_on_its_form(crowd, other_site, new_page):
    _, link = crowd
    page = new_page(other_site)
    page.add_init_script(BLOCK_STORAGE)

    def framed(query):
        page.set_content(f'<iframe width="1000" height="600" src="{link}&{query}"></iframe>')
        return page.frame_locator("iframe")

    preview = framed("assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE")
    expect(preview.get_by_role("alert")).to_contain_text("Accept the task")
    frame = framed("assignmentId=A1&workerId=W1&turkSubmitTo=https%3A%2F%2Fwww.mturk.com")
    frame.get_by_role("button", name="I agree, start").click()
    for title, keys in (("Practice", [*"2233", "Enter"]), ("Item 1", "1111"), ("Item 2", "1111")):
        heading(frame, title)
        press(page, *keys, "Enter")
    form = frame.locator("#rate form")  # looked at, never submitted
    expect(form).to_have_attribute("action", "https://www.mturk.com/mturk/externalSubmit")
    fields = form.evaluate("form => Object.fromEntries(new FormData(form))")
    assert fields == {"assignmentId": "A1", "completion_code": "C0DE"}
