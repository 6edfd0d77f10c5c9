import re
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from playwright.sync_api import expect

from human_eval.rating import flow
from human_eval.study import annotators, settings
from tests.fixtures.pages import download, get_started, heading, press, rate, shown
from tests.fixtures.servers import App
from tests.fixtures.studies import CRITERIA, outputs_frame


@pytest.fixture
def rating(app, new_page):
    """An annotator at the first item of a new study."""
    study = app.lab.create(4)
    app.lab.begin(study.links["ann"])
    page = new_page(study.links["ann"])
    heading(page, "Item 1 of 4")
    return page, study


def ratings(app, study):
    return app.lab.report(study.name).tables["ratings"]


def test_two_annotators_finish_and_the_downloads_hold_the_numbers_worked_by_hand(app, new_page):
    frame = outputs_frame(5)
    frame.loc[4, "mtl"] = frame.loc[4, "baseline"]  # identical: two ties that nobody rates
    study = app.lab.create(frame)
    # The fluency winner of questions 0 to 3. Everything else is rated equal.
    script = {"ann": ["south", "south", "north", None], "bob": ["south", None, "north", None]}
    pages = {name: get_started(new_page(link)) for name, link in study.links.items()}
    for _ in range(4):
        for name, page in pages.items():  # turn about, so that each could see the other's state
            question, summaries = shown(page)
            winner = script[name][int(question.split()[1])]
            rate(page, ("2" if not winner else "1" if winner in summaries[0] else "3") + "222")
    for page in pages.values():
        heading(page, "All done")

    owner = new_page(app.owner_link)
    # mtl has 3 wins, 2 losses and 3 + 2 ties: 100 × (3 − 2) / 10, or / 8 without identical ones.
    expect(owner.get_by_role("table", name="Percentage table")).to_contain_text("+10.00%")
    for read, kind in ((pd.read_csv, "csv"), (pd.read_excel, "xlsx")):
        percentages = read(download(owner, f"Percentage table as {kind}"))
        assert percentages[CRITERIA].to_numpy().tolist() == [[10, 0, 0, 0]]
        scores = read(download(owner, f"Counts and intervals as {kind}"))
        row = scores.set_index(["criterion", "system"]).loc["fluency", "mtl"]
        assert row[["wins", "ties", "losses", "score_without_identical"]].tolist() == [
            3,
            5,
            2,
            12.5,
        ]
        # 8 answers: 3 mtl, 2 baseline, 3 ties; one item differs, which makes 2 ordered pairs.
        # alpha = 1 − (8 − 1) × 2 / (2 × (3·2 + 3·3 + 2·3)) = 2/3.
        agreement = read(download(owner, f"Agreement as {kind}")).set_index("criterion")
        assert agreement.loc["fluency", "alpha"] == pytest.approx(2 / 3)
        assert agreement.loc["fluency", ["raw_agreement", "items"]].tolist() == [0.75, 4]
        assert pd.isna(agreement.loc["coherence", "alpha"])
        raw = read(download(owner, f"Raw ratings as {kind}"))
        assert raw["source"].value_counts().to_dict() == {"human": 32, "identical": 8}
        assert set(raw["rater"]) == {"R1", "R2"}


def test_nothing_an_annotator_receives_tells_the_systems_apart(app, new_page):
    frame = outputs_frame(4, ("zebrasys", "quaggasys"))
    frame["zebrasys"] = "<s> " + frame["zebrasys"] + " </s><pad>"
    study = app.lab.create(frame, name="okapi-study")
    page, responses = new_page(), []
    page.on("response", lambda response: responses.append(response))
    page.goto(study.links["ann"])
    get_started(page)
    for _ in range(4):
        rate(page, "1232")
    received = "".join(f"{r.url}{r.headers}{r.body()}" for r in responses) + page.content()
    assert "north 3?" in received  # the recording does hold the summaries
    assert not re.search("zebrasys|quaggasys|okapi", received, re.IGNORECASE)

    # With the texts taken out, an item with its sides one way equals one with them the other way.
    items = [
        r.json()["item"] for r in responses if "/rate/api/" in r.url and r.json()["kind"] == "item"
    ]
    assert sorted(item["summaries"][0][:5] for item in items) == [
        "north",
        "north",
        "south",
        "south",
    ]
    assert all(re.fullmatch(r"(north|south) \d\?", text) for i in items for text in i["summaries"])
    assert [item.pop("position") for item in items] == [1, 2, 3, 4]
    assert len({str(item | {"question": "", "summaries": ""}) for item in items}) == 1


def test_five_keys_rate_an_item_and_the_next_starts_blank(app, rating):
    page, study = rating
    expect(page.locator(":checked")).to_have_count(0)
    page.get_by_label("Both are wrong").check()
    page.get_by_label("Comment").fill("odd 123")
    page.get_by_role("heading", name="Item 1").click()
    rate(page, "1e3a")
    heading(page, "Item 2 of 4")
    expect(page.locator(":checked")).to_have_count(0)
    expect(page.get_by_label("Comment")).to_have_value("")
    stored = ratings(app, study)
    assert stored["choice"].tolist() == ["A", "tie", "B", "A"]
    assert set(stored["tags"] + stored["comment"]) == {"both are wrongodd 123"}


def test_one_radio_group_does_not_clear_another(rating):
    page, _ = rating
    for name in CRITERIA:
        page.get_by_role("radiogroup", name=name).get_by_label("Equal").click()
    expect(page.locator("[value=tie]:checked")).to_have_count(4)


def test_double_click_stores_one_vote_and_skips_nothing(app, rating):
    page, study = rating
    before = app.lab.count("judgement")
    press(page, *"1111")
    page.get_by_role("button", name="Save and next").dblclick(delay=120)
    heading(page, "Item 2 of 4")
    page.get_by_role("button", name="Skip").dblclick(delay=120)
    heading(page, "Item 3 of 4")
    page.reload()
    heading(page, "Item 3 of 4")
    assert app.lab.count("judgement") - before == 4 + 1
    assert len(ratings(app, study)) == 4


def test_second_tab_saves_against_the_item_it_shows(app, rating):
    page, study = rating
    stale = page.context.new_page()
    stale.goto(study.links["ann"])
    heading(stale, "Item 1 of 4")
    first = shown(stale)[0]
    rate(page, "1111")
    second = shown(page)[0]
    rate(page, "2222")
    rate(stale, "3333")
    heading(stale, "Item 3 of 4")
    stored = ratings(app, study)
    assert set(zip(stored["question"], stored["choice"], strict=True)) == {
        (first, "B"),
        (second, "tie"),
    }


def test_a_blank_is_not_done(app, rating):
    page, study = rating
    press(page, *"111", "Enter")
    expect(page.get_by_role("alert")).to_have_text("Choose an answer for Correctness.")
    heading(page, "Item 1 of 4")
    assert ratings(app, study).empty


def test_back_shows_the_answer_and_changes_it(app, rating):
    page, study = rating
    first = shown(page)
    rate(page, "1111")
    page.get_by_role("button", name="Back").click()
    heading(page, "Item 1 of 4")
    assert shown(page) == first
    expect(page.locator("[value=A]:checked")).to_have_count(4)
    rate(page, "3")
    heading(page, "Item 2 of 4")
    assert ratings(app, study)["choice"].tolist() == ["B", "A", "A", "A"]


def test_dropped_connection_keeps_the_choices_for_a_retry(app, rating):
    page, study = rating
    page.route("**/api/save", lambda route: route.abort(), times=1)
    press(page, *"1231", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    assert ratings(app, study).empty
    rate(page, "")
    assert ratings(app, study)["choice"].tolist() == ["A", "tie", "B", "A"]


def test_failing_database_keeps_the_choices_for_a_retry(app, rating):
    page, study = rating
    with closing(sqlite3.connect(app.lab.database.file, timeout=30)) as database:
        database.execute(
            "CREATE TRIGGER t AFTER INSERT ON judgement BEGIN SELECT RAISE(FAIL, 'full'); END"
        )
        try:
            press(page, *"1231", "Enter")
            expect(page.get_by_role("alert")).to_contain_text("Not saved. The database")
        finally:
            database.execute("DROP TRIGGER t")
    assert ratings(app, study).empty
    rate(page, "")
    assert ratings(app, study)["choice"].tolist() == ["A", "tie", "B", "A"]


def test_reload_and_restart_resume_in_place_and_rating_needs_no_model(tmp_path, new_page):
    with App(tmp_path) as app:
        study = app.lab.create(4)
        page = get_started(new_page(study.links["ann"]))
        rate(page, "1111")
        second = shown(page)
        page.reload()
        heading(page, "Item 2 of 4")
        assert shown(page) == second
        app.kill()
        app.start()
        rate(page, "2222")  # the open page goes on without a reload
        third = shown(page)
        fresh = new_page(study.links["ann"])
        heading(fresh, "Item 3 of 4")
        assert shown(fresh) == third
        expect(new_page(app.url).locator("#status")).to_contain_text("A model is not available.")
        signed_in = new_page(app.owner_link.replace("#", "?demo#"))  # the study hides model names
        expect(signed_in.locator("#status")).to_contain_text(
            "not available. There is no model 'missing'"
        )


def test_texts_appear_as_typed(app, new_page):
    typed = "<b>x</b> **y** ![a](/a) =1+1 5% a&copy;b c_d {{7}} ${1+1} <script>z()</script>"
    study = app.lab.create(pd.DataFrame({"question": [typed], "<i>s": [typed], "t": ["=1+1"]}))
    page = get_started(new_page(study.links["ann"]))
    question, summaries = shown(page)
    assert (question, sorted(summaries)) == (typed, [typed, "=1+1"])
    page.get_by_label("Comment").fill(typed)
    page.get_by_role("heading", name="Item 1").click()
    rate(page, "1111")
    cells = new_page(app.owner_link).get_by_role("table", name="Flags and comments").locator("td")
    expect(cells.filter(has_text=typed)).to_have_text([typed, typed, f"<i>s: {typed}\nt: =1+1"])


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_item_fits_a_laptop_and_a_phone(app, new_page, scheme):
    frame = outputs_frame(1).assign(question="My head hurts a lot, day and night. " * 120)
    link = app.lab.create(frame).links["ann"]
    laptop = get_started(new_page(link, color_scheme=scheme))
    assert laptop.evaluate("document.documentElement.scrollHeight <= innerHeight")
    expect(laptop.get_by_role("button", name="Save and next")).to_be_in_viewport(ratio=1)
    ink = laptop.evaluate("getComputedStyle(document.querySelector('#rate .text')).color")
    assert (int(re.findall(r"\d+", ink)[0]) > 128) == (scheme == "dark")
    phone = new_page(
        link, viewport={"width": 360, "height": 700}, has_touch=True, color_scheme=scheme
    )
    for name in CRITERIA:
        phone.get_by_role("radiogroup", name=name).get_by_label("Equal").tap()
    assert phone.evaluate("document.documentElement.scrollWidth <= innerWidth")
    phone.get_by_role("button", name="Save and next").tap()
    heading(phone, "All done")


def test_question_adjoins_its_summaries_and_the_controls_stay_put(app, new_page):
    frame = outputs_frame(2).assign(question=["Is it gout?", "My head hurts a lot. " * 400])
    link = app.lab.create(frame).links["ann"]
    page = get_started(new_page(link, viewport={"width": 1280, "height": 800}))
    places = []
    for _ in range(2):
        question, summaries, answer = (
            page.locator(f"#rate {part}").bounding_box()
            for part in (".question .text", ".summaries", ".answer")
        )
        assert 0 < summaries["y"] - (question["y"] + question["height"]) < 30
        places.append((question["height"], answer["y"]))
        rate(page, "2222")
    (short, first), (long, second) = sorted(places)
    assert short < 30 < 300 < long
    assert first == pytest.approx(second, abs=1)


def test_revoked_link_is_told_so(app, rating):
    page, study = rating
    annotators.change_annotators(app.lab.database, app.lab.links, study.name, ["ann"], "revoke")
    press(page, *"1111", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Not saved. This link is not valid")


def click(page, label):
    page.get_by_role("button", name=label).click()


def test_nothing_entered_is_lost_by_skipping_moving_or_reloading(app, rating):
    page, study = rating
    page.get_by_label("Both are wrong").check()
    page.get_by_label("Better summary").fill("What is it?")
    click(page, "Skip")
    heading(page, "Item 2 of 4")
    rate(page, "1111")
    press(page, "3")
    page.get_by_label("Comment").fill("half done")
    click(page, "Back")
    heading(page, "Item 2 of 4")
    press(page, "2")
    click(page, "Back")
    heading(page, "Item 1 of 4")
    assert ratings(app, study)["choice"].tolist() == ["tie", "A", "A", "A"]
    expect(page.get_by_label("Both are wrong")).to_be_checked()
    expect(page.get_by_label("Better summary")).to_have_value("What is it?")
    click(page, "Forward")
    heading(page, "Item 2 of 4")
    click(page, "Your items")
    click(page, "1. Skipped")
    heading(page, "Item 1 of 4")
    page.reload()
    heading(page, "Item 3 of 4")
    expect(page.get_by_label("Comment")).to_have_value("half done")
    expect(page.locator("[value=B]:checked")).to_have_count(1)

    page.get_by_role("radiogroup", name="Informativeness").get_by_label("Equal").focus()
    press(page, "Tab", "1")
    correctness = page.get_by_role("radiogroup", name="Correctness")
    expect(correctness.locator(":checked")).to_have_value("A")
    expect(page.locator(":checked")).to_have_count(2)


@pytest.mark.parametrize(
    ("protocol", "values"), [("preference", ["2", "1", "0", "-2"]), ("likert", [*"1235"])]
)
def test_five_point_scales_take_a_key_a_criterion_and_fit_a_phone(app, new_page, protocol, values):
    criteria = {f"criterion {n}": "Which is better in this respect?" for n in range(12)}
    frame = outputs_frame(2).assign(question=[f"My head hurts, day {n}. " * 90 for n in range(2)])
    study = app.lab.create(frame, protocol=protocol, wording=settings.Wording(criteria))
    token = app.lab.begin(study.links["ann"])
    page = new_page(study.links["ann"], viewport={"width": 360, "height": 640})
    heading(page, "Item 1")
    press(page, *"1235" * 3)
    for part in (".criterion.active", ".summaries", "footer .primary"):
        expect(page.locator(f"#rate {part}")).to_be_in_viewport(ratio=1)
    overflowing = "labels => labels.filter(label => label.scrollWidth > label.clientWidth).length"
    assert page.locator(".options label").evaluate_all(overflowing) == 0
    page.get_by_label("Better summary").fill("Why does my head hurt?")
    rate(page, "")
    stored = flow.current_screen(app.lab.database, token, 1).item
    assert (list(stored.choices.values()), stored.better_summary) == (
        values * 3,
        "Why does my head hurt?",
    )


def test_grading_needs_an_error_type_for_an_incorrect_summary(app, new_page):
    study = app.lab.create(1, protocol="grading")
    app.lab.begin(study.links["ann"])
    page = new_page(study.links["ann"])
    heading(page, "Item 1 of 2")
    press(page, "0", "Enter")
    expect(page.get_by_role("alert")).to_have_text("Mark what kind of error it is.")
    page.get_by_label("Question focus").check()
    rate(page, "")
    rate(page, "2")
    stored = ratings(app, study)
    assert sorted(zip(stored["grade"], stored["tags"], strict=True)) == [
        (0, "question focus"),
        (2, ""),
    ]
