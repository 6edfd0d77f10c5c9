from datetime import time
from pathlib import Path

import openpyxl
import pytest

from medqu.data.faqs import Faq, plain_text, read_own_faqs
from storage.errors import InputError

FILES = Path(__file__).parents[2] / "fixtures" / "files"


def read(folder, text):
    (folder / "faqs.csv").write_text(text, "utf-8")
    return read_own_faqs(folder / "faqs.csv")


def test_plural_headers_section_rows_and_ids(tmp_path):
    text = (
        "ID,Questions,Answers\n,Billing,\n007,Can I pay by card?,Yes.\nVisits,,\n8,Hours,9 to 5\n"
    )
    assert read(tmp_path, text) == [
        Faq("Can I pay by card?", "Yes.", "", "", id="007"),
        Faq("Hours", "9 to 5", "", "", id="8"),
    ]


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        ("Why?,Because.\nWhen?,", "row 3: there is no answer or url"),
        ("Why?,Because.\n,Soon.", "row 3: the question is empty"),
        ("<p>?</p>,Soon.", "row 2: the question is empty"),
        (f"{'x' * 401},Soon.", "row 2: keep a question to 400 characters"),
        ("Billing,", "has no row with an answer"),
    ],
)
def test_a_faulty_row_is_named(tmp_path, rows, fault):
    with pytest.raises(InputError, match=fault):
        read(tmp_path, f"question,answer\n{rows}\n")


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ("<p>Bring:</p><ul><li>ID</li><li>a card</li></ul>", "Bring:\n- ID\n- a card"),
        ("One<br>Two &amp; three", "One\nTwo & three"),
        ('Book <a href="https://a.example/b">here</a>.', "Book here (https://a.example/b)."),
        ("<p>Hi<script>alert(1)</script></p>", "Hi"),
        ("<p>5 x 10<sup>9</sup>/L</p>", "5 x 10^9/L"),
        ("<b>Call</b> <your doctor> if it is <70", "Call <your doctor> if it is <70"),
        ("Call if it is <70 or >250.", "Call if it is <70 or >250."),
        ("Write to <desk@a.example>", "Write to <desk@a.example>"),
        ("https://a.example/?a=1&copy=2", "https://a.example/?a=1&copy=2"),
    ],
)
def test_html_is_shown_as_text_and_other_text_is_unchanged(cell, shown):
    assert plain_text(cell) == shown


def test_a_question_in_html():
    assert read_own_faqs(FILES / "faq-html-question.csv")[0].question == "When is the clinic open?"


def test_a_workbooks_cells_read_as_excel_shows_them_and_keep_their_links(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["Question", "Answer"])
    cells = [(0.2, "0%"), (25, '"$"#,##0.00'), (time(7, 30), "h:mm AM/PM"), ("Book here", "@")]
    for number, (value, number_format) in enumerate(cells, start=2):
        sheet.append([f"Question {number}?", value])
        sheet.cell(number, 2).number_format = number_format
    sheet["B5"].hyperlink = "https://a.example/book"
    book.save(tmp_path / "faqs.xlsx")
    assert [(faq.answer, faq.url) for faq in read_own_faqs(tmp_path / "faqs.xlsx")] == [
        ("20%", ""), ("$25.00", ""), ("7:30 AM", ""), ("Book here", "https://a.example/book"),
    ]  # fmt: skip
