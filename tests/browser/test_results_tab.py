import zipfile

from playwright.sync_api import expect

from tests.fixtures.pages import download


def test_every_comment_is_listed_and_a_download_leaves_the_page_as_it_is(app, new_page):
    study = app.lab.create(22, attention_checks=1, protocol="preference")
    remarks = {"comment": "<i>Odd</i>", "tags": ["both are wrong"], "better_summary": "Why?"}
    app.lab.rate(study.links["ann"], lambda item: "1", **remarks)
    app.lab.rate(study.links["bob"], lambda item: "-2", most=5)
    owner = new_page(app.owner_link, viewport={"width": 390, "height": 800})
    comments = owner.get_by_role("table", name="Flags and comments")
    expect(comments.get_by_role("cell", name="<i>Odd</i>")).to_have_count(23)
    expect(owner.get_by_text("Scroll inside the box to see all 23 rows.")).to_be_visible()
    hidden = "boxes => boxes.map(box => box.scrollHeight - box.clientHeight)"
    assert set(owner.locator(".long-texts:not(.boxed)").evaluate_all(hidden)) == {0}
    assert owner.evaluate("document.documentElement.scrollWidth") <= 390

    owner.evaluate("addEventListener('beforeunload', () => { window.left = true })")
    with zipfile.ZipFile(download(owner, "Anonymous archive as zip")) as archive:
        assert study.name in archive.read("report.md").decode()
    assert download(owner, "Better summaries as csv").read_text().startswith("question,summary")
    assert "\\section{Human evaluation}" in download(owner, "Evaluation section as tex").read_text()
    assert owner.evaluate("window.left") is None
