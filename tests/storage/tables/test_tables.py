import io
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storage.errors import InputError
from storage.tables import rows as limits
from storage.tables.reading import read_table
from storage.tables.writing import delimited, workbook, write_table

CLEAN = 'id,question,summary\n007,"Is it, well,\nbad; or not?",NA\nnull,Où est ça?,\n'
ROWS = [["007", "Is it, well,\nbad; or not?", "NA"], ["null", "Où est ça?", ""]]
SEMICOLONS = 'id;question;summary\n007;"Is it, well,\nbad; or not?";NA\nnull;Où est ça?;\n'


def read(tmp_path, content, name="file.csv", required=("question",)):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(tmp_path / name, required)


def cells(table):
    return [list(row) for row in zip(table["id"], table["question"], table["summary"], strict=True)]


@pytest.mark.parametrize("required", [("question",), ()])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        SEMICOLONS.replace(";", "\t").replace("bad\t", "bad;"),
        "Our pilot, March\n\n" + CLEAN,
        "question\n,,\n" + CLEAN + ",,\n\n  \n",
        CLEAN.replace("id,question,summary", " ID , Question,SUMMARY "),
        CLEAN.replace("null", "id,question,summary\nnull"),
        ',id,,question,summary,\n,007,,"Is it, well,\nbad; or not?",NA,\n,null,,Où est ça?\n',
    ],
)
def test_csv_as_people_save_it(tmp_path, content, required):
    table = read(tmp_path, content, "FILE.CSV", required)
    assert (cells(table), len(table.frame.columns)) == (ROWS, 3)


def test_workbook_with_a_cover_sheet_a_title_and_gaps(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (
        ["Pilot"],
        [],
        ["ID", "Question", "Summary"],
        ROWS[0],
        [],
        ROWS[1],
        [12.0, "q", True],
    ):
        sheet.append([None, *row])
    book.save(tmp_path / "book.xlsx")
    table = read_table(tmp_path / "book.xlsx", ["question"])
    assert cells(table) == [*ROWS, ["12", "q", "true"]]
    assert list(table.frame.index) == [4, 6, 7]


def test_one_column_needs_no_quotes(tmp_path):
    table = read(tmp_path, 'question\nWell, is it bad; or not?\n""\n\nNA\n')
    assert table["question"].tolist() == ["Well, is it bad; or not?", "", "NA"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "question\n", "no rows"),
        ("a.csv", "id;text\n1;x\n", r"no column 'question' \(it has id, text\)"),
        ("a.csv", "id,question\n1,Well, is it?\n", "row 2: it has more cells"),
        ("a.csv", 'id,question\n1,"Is it\n2,bad\n', "row 2: a quotation mark"),
        ("a.csv", "question,Question\na,b\n", "two columns named"),
        ("a.csv", bytes(range(256)), "not text in UTF-8"),
        ("a.source", b"PK\x03\x04\x00\x00", "not a table"),
        ("a.txt", "id\ttext\n1\tIs it bad?\n", "no column 'question'"),
        ("a.csv", "Is it bad?,Is it?\nIs gout rare?,Is it rare?\n", "no column 'question'"),
        ("a.json", '[{"question": "a"},\n]', "line 2: this is not valid JSON"),
        ("a.json", '{"question": ["a"], "b": ["c", "d"]}', "different lengths"),
        ("a.parquet", "PAR1", "not a Parquet file"),
        ("a.jsonl", '{"question": "a"}\n[1]\n', "row 2: each row must be one JSON object"),
        ("a.xlsx", workbook({s: pd.DataFrame({"question": ["q"]}) for s in "xy"}), "sheets x, y"),
        ("a.pdf", "%PDF", "not a table"),
    ],
)
def test_ambiguous_file_gets_its_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, name)


def test_limits(tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 100 MB"):
        read_table(tmp_path / "huge.csv")
    with zipfile.ZipFile(
        tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(limits.MAX_UNPACKED_BYTES + 1))
    with pytest.raises(InputError, match="unpacks to over"):
        read_table(tmp_path / "bomb.xlsx")
    with pytest.raises(InputError, match="over the limit of 1,000,000 rows"):
        read(tmp_path, "question\n" + "q\n" * (limits.MAX_ROWS + 1))
    with pytest.raises(InputError, match="500 columns"):
        read(tmp_path, "question," + ",".join(map(str, range(501))) + "\nq\n")


TEXT = st.text("ab é,;\t\"'=+-@\n<&%_1", max_size=8).map(str.strip)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".jsonl", ".json", ".parquet"])
@given(rows=st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=4))
def test_what_is_written_reads_back(tmp_path, suffix, rows):
    frame = pd.DataFrame(rows, columns=["question", "summary"]).assign(id="007")
    write_table(frame, tmp_path / f"table{suffix}")
    back = read_table(tmp_path / f"table{suffix}", ["question"]).frame
    assert back.to_numpy().tolist() == frame.to_numpy().tolist()


def test_no_cell_becomes_a_formula():
    frame = pd.DataFrame({"=head": ["=1+1", "@SUM(A1)", "-2+3", "-2"], "number": -1.5})
    sheet = openpyxl.load_workbook(io.BytesIO(workbook({"s": frame}))).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [
        (v, "s") for v in ["=head", *frame["=head"]]
    ]
    assert delimited(frame).decode().split() == [
        "'=head,number", "'=1+1,-1.5", "'@SUM(A1),-1.5", "'-2+3,-1.5", "-2,-1.5",
    ]  # fmt: skip
