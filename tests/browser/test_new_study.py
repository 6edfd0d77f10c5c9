"""The owner's two ways in, New study and Import ratings, with the files that people have."""

from pathlib import Path

import pandas as pd
from playwright.sync_api import expect

from human_eval.study.protocols import LIKERT
from tests.fixtures.models import PAIRS

FILES = Path(__file__).parents[1] / "fixtures/files"


def owner_tab(app, new_page, name):
    page = new_page(app.owner_link)
    page.get_by_role("tab", name=name).click()
    return page


def upload(page, paths, place=0):
    """Give files to the first upload box that is still empty, or a later one."""
    panel = page.get_by_role("tabpanel")
    panel.locator(".block:visible input[type=file]").nth(place).set_input_files(paths)
    last = paths[-1] if isinstance(paths, list) else paths
    expect(panel.locator(".file-preview", has_text=last.suffix).first).to_be_visible()


def choose(page, label, option):
    expect(page.get_by_role("option")).to_have_count(0)  # the last list has faded
    page.get_by_label(label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()


def create(page, name):
    page.get_by_label("Study name").fill(name)
    page.get_by_role("button", name="Create the study").click()
    expect(page.locator("#created")).to_contain_text(f"Study '{name}'")
    return page.locator("#created").inner_text()


def test_a_pilot_from_text_files_then_a_main_study_from_a_row_per_system(app, new_page, tmp_path):
    (tmp_path / "beta.txt").write_text("\n".join(pd.read_json(FILES / "array.json")["beta"]))
    page = owner_tab(app, new_page, "New study")
    page.get_by_label("Text files, one text a line").check()
    expect(page.get_by_text("References (optional)")).to_be_visible()
    upload(page, [FILES / "test.hypo", tmp_path / "beta.txt"], place=1)
    upload(page, FILES / "test.source")
    page.get_by_label("Questions to sample").fill("1")
    page.get_by_label("Annotators' names").fill("ann")
    page.get_by_text("Protocol, criteria, pool and checks").click()
    page.get_by_label("Rate each from 1 to 5").check()
    expect(page.get_by_label("Instructions for annotators").last).to_have_value(LIKERT.instructions)
    assert "1 question; systems test, beta" in create(page, "text pilot")

    page = owner_tab(app, new_page, "New study")
    upload(page, FILES / "long-format.csv")
    expect(page.locator("#preview")).to_contain_text("6 rows")
    choose(page, "Follow a pilot", "text pilot")
    expect(page.get_by_label("Annotators' names")).to_have_value("ann")
    said = create(page, "text main")
    assert ("2 questions; systems alpha, beta" in said, "4 items are left" in said) == (True, True)


def test_pasted_questions(app, new_page):
    page = owner_tab(app, new_page, "New study")
    page.get_by_label("Pasted questions").check()
    pasted = [f"Hi, {question}" for question, _ in PAIRS[9:12]]
    page.get_by_label("Questions, one a line").fill("\n".join([*pasted, "word " * 3000]))
    said = create(page, "pasted")
    assert ("3 questions" in said, "no model wrote a summary" in said) == (True, True)


def test_import_with_chosen_columns(app, new_page, tmp_path):
    (tmp_path / "own.csv").write_text("who,case,l,r,gap\np,1,x,y,2\np,2,y,x,-1\n")
    page = owner_tab(app, new_page, "Import ratings")
    upload(page, tmp_path / "own.csv")
    expect(page.locator("#ratings-preview")).to_contain_text("2 rows")
    page.get_by_label("Name of the imported study").fill("own columns")
    page.get_by_text("Columns, systems and model judges").click()
    for label, header in zip(
        ("Rater", "Item", "System on side A", "System on side B", "Answers"),
        ("who", "case", "l", "r", "gap"),
        strict=True,
    ):
        choose(page, label, header)
    page.keyboard.press("Escape")
    page.get_by_label("A signed preference for A").check()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#imported")).to_contain_text("Imported 2 ratings as 'own columns'")
    assert app.lab.count("judgement WHERE value IN ('2', '-1') AND source = 'imported'") == 2
