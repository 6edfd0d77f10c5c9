import pandas as pd
from playwright.sync_api import expect

from human_eval.study import protocols, settings
from storage.database import studies
from tests.fixtures.models import PAIRS
from tests.fixtures.pages import download, get_started, heading, rate
from tests.fixtures.studies import outputs_frame


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def upload(page, path):
    page.get_by_role("tabpanel").locator("input[type=file]").set_input_files(path)


def create(page, name):
    page.get_by_label("Study name").fill(name)
    page.get_by_role("button", name="Create the study").click()
    expect(page.locator("#created")).to_contain_text(f"Study '{name}'")
    return page.locator("#created td:last-child").all_inner_texts()


def test_from_an_upload_to_links_progress_exclusion_and_closing(app, new_page, tmp_path):
    outputs_frame(9, ("ours", "theirs")).rename(columns={"question": "Patient text"}).to_excel(
        tmp_path / "outputs.xlsx", index=False, startrow=2
    )
    owner = new_page(app.owner_link)
    tab(owner, "New study")
    upload(owner, tmp_path / "outputs.xlsx")
    expect(owner.locator("#preview")).to_contain_text("9 rows")
    expect(owner.get_by_label("Column of questions")).to_have_value("Patient text")
    owner.get_by_label("Questions to sample").fill("3")
    links = create(owner, "uploaded")
    expect(owner.locator("#created")).to_contain_text("3 items are left to rate")
    expect(owner.get_by_label("Study", exact=True)).to_have_value("uploaded")

    tab(owner, "Annotators")
    annotator = get_started(new_page(links[0]))
    rate(annotator, "1111")
    first = owner.locator("#roster tbody tr").first.locator("td")
    expect(first.nth(2)).to_have_text("1")  # with no click: progress is live
    owner.get_by_label("New annotators").fill("carol")
    owner.get_by_role("button", name="Add", exact=True).click()
    expect(owner.locator("#roster")).to_contain_text("carol")
    owner.get_by_label("Change annotators").click()
    owner.get_by_role("option", name="annotator-1").click()
    owner.get_by_label("New annotators").click()
    owner.get_by_role("button", name="Exclude from results").click()
    expect(first.nth(5)).to_contain_text("excluded")

    tab(owner, "Settings")
    expect(owner.get_by_role("tabpanel").get_by_label("Criteria")).to_be_disabled()
    owner.get_by_label("Pay (for").fill("15 euros an hour")
    owner.get_by_role("button", name="Save").click()
    expect(owner.get_by_text("Saved.")).to_be_visible()
    owner.get_by_role("button", name="Close the study").dblclick(delay=150)
    expect(owner.get_by_role("button", name="Reopen the study")).to_be_enabled()
    annotator.reload()
    heading(annotator, "This study is closed")
    tab(owner, "Results")
    expect(owner.locator("#results")).to_contain_text("Excluded from all results: R1")
    expect(owner.locator("#results")).to_contain_text("Pay: 15 euros an hour.")


def choose_study(page, name):
    page.get_by_label("Study", exact=True).click()
    page.get_by_role("option", name=name, exact=True).click()


def test_edits_and_choices_stay_with_their_study_until_it_is_deleted(app, new_page):
    study = app.lab.create(2, name="older & <first>")
    app.lab.rate(study.links["ann"])
    app.lab.rate(study.links["bob"], lambda item: "tie", most=1)
    app.lab.create(2, name="newer")
    owner = new_page(app.owner_link)
    chosen = owner.get_by_label("Study", exact=True)
    expect(chosen).to_have_value("newer")
    tab(owner, "Annotators")
    expect(owner.locator("#roster")).to_contain_text("bob")
    owner.get_by_label("Change annotators").click()
    owner.get_by_role("option", name="ann", exact=True).click()
    owner.get_by_label("New annotators").click()
    expect(owner.get_by_role("tabpanel").locator(".token")).to_have_text("ann")
    choose_study(owner, study.name)
    expect(owner.locator("#roster")).to_contain_text("consented")
    expect(owner.get_by_role("tabpanel").locator(".token")).to_have_count(0)
    owner.get_by_role("button", name="Revoke link").click()
    expect(owner.get_by_text("Name at least one annotator.")).to_be_visible()
    owner.get_by_role("button", name="Send disputed items").click()
    owner.get_by_label("Adjudicators").fill("carol")
    owner.keyboard.press("Enter")
    expect(owner.locator("#adjudicated")).to_contain_text("1 item is in dispute")
    expect(owner.locator("#roster")).to_contain_text("adjudicator")

    owner.reload()
    expect(chosen).to_have_value(study.name)
    tab(owner, "Settings")
    consent, pay = owner.get_by_label("Consent text"), owner.get_by_label("Pay (for")
    expect(consent).to_have_value(protocols.CONSENT)
    pay.fill("Unpaid")
    tab(owner, "Annotators")
    tab(owner, "Settings")
    choose_study(owner, "newer")
    expect(pay).to_have_value("")
    choose_study(owner, study.name)
    expect(pay).to_have_value("Unpaid")
    settings.edit_study(app.lab.database, study.name, settings.Wording(consent="From elsewhere"))
    owner.get_by_role("button", name="Save").click()
    expect(consent).to_have_value("From elsewhere")
    with app.lab.database.reading() as session:
        assert studies.find_study(session, study.name).pay == "Unpaid"

    owner.get_by_role("button", name="Rename or delete").click()
    owner.get_by_label("New name").fill("renamed")
    owner.get_by_role("button", name="Rename", exact=True).click()
    expect(chosen).to_have_value("renamed")
    owner.get_by_label("Type the study's name").fill("renamed")
    owner.get_by_role("button", name="Delete", exact=True).click()
    expect(owner.locator("#deleted")).to_contain_text("Deleted 'renamed'.")
    expect(chosen).to_have_value("newer")
    owner.set_viewport_size({"width": 360, "height": 700})
    owner.reload()
    tab(owner, "Annotators")
    expect(owner.locator("#roster")).to_contain_text("bob")
    assert owner.locator("#roster tbody tr").first.bounding_box()["height"] < 60


def test_study_from_questions_and_two_models(app, new_page, tmp_path):
    pd.DataFrame({"question": [f"{q} Thanks" for q, _ in PAIRS[9:15]]}).to_csv(tmp_path / "q.csv")
    owner = new_page(app.owner_link)
    tab(owner, "New study")
    owner.get_by_label("A file of questions").check()
    upload(owner, tmp_path / "q.csv")
    expect(owner.locator("#preview")).to_contain_text("6 rows")
    create(owner, "generated")
    # One tiny model stands for both, so every pair is identical.
    expect(owner.locator("#created")).to_contain_text("6 with identical summaries")


def test_study_from_a_public_test_split(app, new_page, public_data):
    owner = new_page(app.owner_link)
    tab(owner, "New study")
    owner.get_by_label("Public test questions").check()
    owner.get_by_label("liveqa").check()
    owner.get_by_label("Questions to sample").fill("20")
    create(owner, "public")
    assert set(app.lab.report("public").data.questions) == {"meqsum", "liveqa"}


def test_bad_upload_is_one_message_and_import_gives_charts(app, new_page, tmp_path):
    rows = [("fluency", rater, item, "x", "y", "A") for rater in "pq" for item in range(3)]
    columns = ["criterion", "rater", "item", "system_a", "system_b", "choice"]
    pd.DataFrame([*rows, ("fluency", "r", 1, "x", "y", "<b>")], columns=columns).to_csv(
        tmp_path / "r.csv"
    )
    owner = new_page(app.owner_link)
    tab(owner, "Import ratings")
    upload(owner, tmp_path / "r.csv")
    expect(
        owner.get_by_role("link", name="KB").or_(owner.locator(".file-preview")).first
    ).to_be_visible()
    owner.get_by_label("Name of the imported study").fill("brought <in>")
    owner.get_by_role("button", name="Import", exact=True).click()
    expect(owner.get_by_text("r.csv, row 8: the choice must be A, B or tie")).to_be_visible()
    owner.get_by_label("Skip invalid rows").check()
    owner.get_by_role("button", name="Import", exact=True).click()
    expect(owner.locator("#imported")).to_contain_text("Imported 6 ratings as 'brought <in>'")
    expect(owner.get_by_label("Study", exact=True)).to_have_value("brought <in>")
    tab(owner, "Results")
    expect(owner.get_by_role("table", name="Percentage table")).to_contain_text("-100.00%")
    owner.get_by_role("radio", name="x", exact=True).check()
    expect(owner.get_by_role("table", name="Percentage table")).to_contain_text("+100.00%")
    owner.wait_for_function("document.querySelector('#results img').naturalWidth > 0")
    assert download(owner, "Charts as pdf").read_bytes().startswith(b"%PDF")


def test_wrong_owner_link_opens_nothing(app, new_page):
    page = new_page(f"{app.url}/login#guess")
    expect(page.locator("body")).to_contain_text("This is not the owner's link.")
    assert page.goto(f"{app.url}/owner/").status == 401
