import datetime
import json
import subprocess
import tracemalloc
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storage.errors import InputError
from storage.tables.names import numbers
from storage.tables.reading import read_aligned, read_pasted, read_table
from storage.tables.text_files import read_text
from storage.tables.writing import check_writable, delimited, workbook

FILES = Path(__file__).parents[2] / "fixtures/files"
KNEE = "My knee has been swollen since a fall last week. Should I get an x-ray?"
QUESTIONS = [
    "Is gout inherited?",
    "Question, can I take ibuprofen, aspirin or both; or neither?",
    "Hi,I am 40, and tired",
    "What is lupus?",
]
FRAME = pd.DataFrame({"question": QUESTIONS, "alpha": list("wxyz")})


def saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


def questions(path, column="question"):
    return read_table(path, [column])[column].tolist()


@pytest.mark.parametrize("name", ["excel-windows-1252.csv", "excel-unicode-text.txt"])
def test_excels_encodings(name):
    assert list(read_table(FILES / name).frame.columns) == ["question", "alpha", "beta"]
    assert questions(FILES / name) == [
        "I’m told it’s Ménière’s disease – is 38.5°C normal with it?",
        KNEE,
    ]


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\ufeff"), max_size=30))
def test_utf_8_is_never_taken_for_another_encoding(tmp_path, text):
    assert read_text(saved(tmp_path, "a.txt", text)) == text


def test_half_an_emoji_is_dropped_and_a_whole_one_kept(tmp_path):
    assert questions(FILES / "cut-emoji.jsonl")[0] == KNEE
    file = saved(
        tmp_path, "a.jsonl", r'{"question": "\ude00a \ud83d\ude00", "b\ud83d": ["\ud83d"]}'
    )
    assert read_table(file).frame.to_dict("records") == [{"question": "a 😀", "b": '[""]'}]


def test_qualtrics_rows_of_header(tmp_path):
    for column in ("Q1", "What would you like to ask the nurse?"):
        assert questions(FILES / "qualtrics-export.csv", column) == [KNEE]
    two_rows = pd.DataFrame({"ResponseId": ["Response ID", "R_1"], "Q1": ["Ask us?", KNEE]})
    assert questions(saved(tmp_path, "a.xlsx", workbook({"s": two_rows})), "Q1") == [KNEE]


@pytest.mark.parametrize("required", [["question"], []])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("test.source", "\n".join(QUESTIONS) + "\n"),
        ("questions", "\r\n\r\n".join(QUESTIONS)),
        ("a.csv", "\n".join(QUESTIONS)),
        ("a.csv", delimited(FRAME[["question"]]).split(b"\n", 1)[1]),
        ("a.csv", "".join(f'"{question}",,\n' for question in QUESTIONS)),
        ("a.xlsx", workbook({"s": pd.DataFrame({QUESTIONS[0]: QUESTIONS[1:]})})),
        ("a.json", json.dumps(QUESTIONS)),
        ("a.jsonl", "\n".join(map(json.dumps, QUESTIONS))),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "bytes",
)
def test_a_list_with_no_header_loses_no_row(tmp_path, name, content, required):
    frame = read_table(saved(tmp_path, name, content), required).frame
    assert frame.to_numpy().tolist() == [[question] for question in QUESTIONS]


def test_plain_text_keeps_quotes_and_may_have_a_header():
    lines = ['"Sharp" pain, why?', "Is it\u2028bad?\tOr not?", "'=x"]
    for header in ("", "Questions:\n", "question\n"):
        assert read_pasted(header + "\n".join(lines), ["question"])["question"].tolist() == lines
    assert (
        read_pasted("Question\talpha\nIs it, or not?\tIs it?", ["question"])["alpha"][2] == "Is it?"
    )


@pytest.mark.parametrize(
    "content",
    [
        *(FRAME.to_json(orient=o) for o in ("records", "columns", "split", "index", "table")),
        FRAME.to_json(orient="records", lines=True),
        json.dumps(FRAME.to_dict("list")),
        json.dumps({"version": 1, "data": FRAME.to_dict("records")}, indent=1),
    ],
    ids=range(8),
)
def test_shapes_of_json(tmp_path, content):
    for required in (["question"], []):
        frame = read_table(saved(tmp_path, "a.json", content), required).frame
        assert frame[["question", "alpha"]].to_dict("list") == FRAME.to_dict("list")


def test_parquet_types_become_text(tmp_path):
    frame = pd.DataFrame({"id": [7, None], "question": ["a", None], "alpha": [["x"], None]}, [5, 3])
    frame.to_parquet(tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet", ["question"])
    assert table.frame.to_numpy().tolist() == [["7", "a", '["x"]'], ["", "", ""]]
    assert table["alpha"].tolist() == ["x", ""]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("[{'summary_text': \"What's gout?\"}]", "What's gout?"),
        ('[{"generated_text": "Best?"}, {"generated_text": "Next?"}]', "Best?"),
        ("{'summary_text': ' Is it? '}", "Is it?"),
        ("['Is it?']", "Is it?"),
        (
            "[{'generated_text': [{'role': 'user', 'content': 'Hi'}, "
            "{'role': 'assistant', 'content': 'Is it?'}]}]",
            "Is it?",
        ),
        ('["NAME"] has gout', '["NAME"] has gout'),
        ("['a', 'b']", "['a', 'b']"),
    ],
)
def test_a_pipelines_list_gives_its_text(tmp_path, cell, text):
    assert questions(saved(tmp_path, "a.csv", delimited(pd.DataFrame({"question": [cell]})))) == [
        text
    ]


@pytest.mark.parametrize("title", ["Notes", "Sheet2"])
@pytest.mark.parametrize("notes", [[["Made in March"]], [["question", "text"], ["alpha", "ours"]]])
def test_a_small_sheet_of_notes_is_passed_over(tmp_path, title, notes):
    sheets = {title: pd.DataFrame(notes[1:], columns=notes[0]), "Data": FRAME}
    for required in (["question"], []):
        table = read_table(saved(tmp_path, "a.xlsx", workbook(sheets)), required)
        assert table["question"].tolist() == QUESTIONS


def test_workbook_cells_are_as_excel_shows_them_and_keep_links(tmp_path):
    shown = {
        "20%": (0.2, "0%"),
        "$25.00": (25, '"$"#,##0.00'),
        "$1,250.50": (1250.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'),
        "7:30 AM": (datetime.time(7, 30), "h:mm AM/PM"),
        "March 4, 2024": (datetime.date(2024, 3, 4), "[$-409]mmmm\\ d\\,\\ yyyy;@"),
        "2024-03-04": (datetime.date(2024, 3, 4), "mm-dd-yy"),
        "(555) 010-0123": (5550100123, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####"),
        "02134": (2134, "00000"),
        "0.125": (0.125, "General"),
    }
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append([None, "question", "answer"])
    for value, number_format in shown.values():
        sheet.append([None, "How much?", value])
        sheet.cell(sheet.max_row, 3).number_format = number_format
    sheet["C2"].hyperlink = "https://clinic.example/fees?a=1&b=2"
    sheet["B3"] = '=HYPERLINK("https://clinic.example/book","Book")'
    book.save(tmp_path / "a.xlsx")
    table = read_table(tmp_path / "a.xlsx", ["question"])
    assert [text.replace("$ ", "$") for text in table["answer"]] == list(shown)
    assert table.links("answer").tolist() == ["https://clinic.example/fees?a=1&b=2"] + [""] * 8
    assert table.links("question")[3] == "https://clinic.example/book"


def test_blank_columns_take_no_memory(tmp_path):
    peaks = []
    for commas in (0, 497):
        file = saved(tmp_path, "a.csv", "question,a,b" + "," * commas + "\n" + "q,a,b\n" * 5000)
        tracemalloc.start()
        assert read_table(file, ["question"]).frame.shape == (5000, 3)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 2 * peaks[0]


def test_aligned_files_keep_blank_outputs_and_must_be_equally_long(tmp_path):
    source = saved(tmp_path, "test.source", "a\nb\x0cb\nc\n\n")
    files = [
        saved(tmp_path, "a.hypo", "x\r\n\r\n\r\n"),
        saved(tmp_path, "b.json", '["x", "", "z"]'),
        saved(tmp_path, "c.jsonl", '[{"summary_text": "x"}]\n' * 3),
        saved(tmp_path, "d.csv", "id,prediction\n1,x\n2,\n3,z\n"),
    ]
    assert read_aligned([source, *files]) == [
        ["a", "b\x0cb", "c"], ["x", "", ""], ["x", "", "z"], ["x", "x", "x"], ["x", "", "z"],
    ]  # fmt: skip
    for text, count in (("x\ny\n", 2), ("w\nx\ny\nz", 4)):
        with pytest.raises(InputError, match=f"a.hypo has {count} texts but test.source has 3"):
            read_aligned([source, saved(tmp_path, "a.hypo", text)])


@pytest.mark.parametrize(
    "lines",
    [
        "H-{n}\t-0.53\t{n}?",
        "S-{n}\tq\nT-{n}\tr\nH-{n}\t-0.5\t{n} ?\nD-{n}\t-0.5\t{n}?\nP-{n}\t-0.1",
    ],
)
def test_fairseq_output_is_refused_with_a_command_that_puts_it_in_order(tmp_path, lines):
    source = saved(tmp_path, "test.source", "H-1 blockers?\n" * 12)
    log = saved(tmp_path, "my run.out", "\n".join(lines.format(n=n) for n in range(11, -1, -1)))
    with pytest.raises(InputError, match="raw output of fairseq-generate") as refusal:
        read_aligned([source, log])
    subprocess.run(str(refusal.value).partition("with: ")[2], shell=True, cwd=tmp_path, check=True)
    assert read_aligned([source, tmp_path / "sorted.txt"])[1] == [f"{n}?" for n in range(12)]


def test_aligned_tables_must_be_in_the_same_order(tmp_path):
    source = saved(tmp_path, "test.source", "Is it gout?\nIs it flu?")
    rows = ["Is it gout?,Gout or not?,", "Is it flu?,Flu or not?,"]
    same = saved(tmp_path, "same.csv", "\n".join(["question,mtl,note", *rows]))
    assert read_aligned([source, same], "question")[1] == ["Gout or not?", "Flu or not?"]
    other = saved(tmp_path, "other.csv", "\n".join(["question,mtl,note", *rows[::-1]]))
    with pytest.raises(InputError, match=r"Text 1 of other\.csv has another question"):
        read_aligned([source, other], "question")


def test_a_cell_too_long_for_excel_is_found_before_writing():
    frame = pd.DataFrame({"question": ["short", "x" * 32_768]})
    check_writable(frame, Path("out.csv"))
    with pytest.raises(InputError, match="question in row 3 is too long for Excel"):
        check_writable(frame, Path("out.xlsx"))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,200", "31", "1,200.5"], [1200, 31, 1200.5]),
        (["1,200", "0,125", "−2,5"], [1.2, 0.125, -2.5]),
        (["20%", "+1e2"], [20, 100]),
    ],
)
def test_numbers_with_commas(cells, values):
    assert numbers(pd.Series(cells)).tolist() == values
