"""Urgent messages, warnings and stopped file jobs, on the command line."""

import json

import pandas as pd
import pytest

from medqu.inference.model import Model
from medqu.inference.results import Summary
from medqu.notices import EMERGENCY_ADVICE
from storage.tables.reading import read_table
from tests.fixtures.messages import CHEST_PAIN, LONG_EMERGENCY, OVERDOSE
from tests.fixtures.models import PAIRS, write_faqs

QUESTION, SUMMARY = PAIRS[1]


@pytest.fixture
def medqu(command, tiny_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: command("medqu", *arguments, "--model", tiny_model)


def write_inbox(questions, **more):
    pd.DataFrame({"question": questions, **more}).to_csv("in.csv", index=False)
    return ["--input", "in.csv", "--output", "out.csv"]


def test_the_urgent_line_leaves_standard_output_to_the_summary(medqu):
    status, out, err = medqu("summarize", OVERDOSE)
    assert (status, out.count("\n"), err) == (0, 1, f"URGENT: {EMERGENCY_ADVICE}\n")
    printed = json.loads(medqu("summarize", OVERDOSE, "--json")[1])
    assert (printed["summary"], printed["urgent"]) == (out.strip(), True)
    assert medqu("summarize", QUESTION) == (0, f"{SUMMARY}\n", "")
    assert EMERGENCY_ADVICE in medqu("entail", CHEST_PAIN, SUMMARY)[2]


@pytest.mark.parametrize("repeats", [1, 20])
def test_a_message_too_long_to_read_still_gets_the_line(medqu, tmp_path, repeats):
    for task in (["summarize"], ["answer", "--faq", write_faqs(tmp_path)]):
        status, out, err = medqu(*task, LONG_EMERGENCY * repeats)
        assert (status, out) == (2, "")
        assert err.startswith(f"URGENT: {EMERGENCY_ADVICE}\nError: The question is")


def test_every_row_of_a_file_is_judged_for_urgency(medqu, tmp_path):
    files = write_inbox([QUESTION, OVERDOSE, LONG_EMERGENCY, "?"])
    for task in (["summarize"], ["answer", "--faq", write_faqs(tmp_path), "--threshold", 0]):
        status, _, err = medqu(*task, *files, "--overwrite")
        written = read_table(tmp_path / "out.csv")
        assert written["urgent"].tolist() == ["false", "true", "true", "false"]
        assert written["advice"].tolist() == ["", EMERGENCY_ADVICE, EMERGENCY_ADVICE, ""]
        assert (status, "2 of 4 rows may be urgent" in err) == (0, True)
    assert written["faq"].tolist() == [SUMMARY, "", "", ""]
    assert written["matches"].tolist()[1:] == ["0", "", ""]
    assert "faq_id" not in written


def test_ids_are_carried_and_the_users_own_columns_are_kept(medqu, tmp_path):
    faqs = pd.read_csv(write_faqs(tmp_path))
    faqs.assign(id=[f"{n:03}" for n in faqs.index]).to_csv("faqs.csv", index=False)
    options = ["answer", "--faq", "faqs.csv", "--threshold", 0, "--overwrite"]
    medqu(*options, *write_inbox([QUESTION]))
    assert read_table(tmp_path / "out.csv")["faq_id"].tolist() == ["001"]
    medqu(*options, *write_inbox([QUESTION], faq_id="theirs", Urgent="yes"))
    row = read_table(tmp_path / "out.csv").frame.iloc[0]
    columns = ["faq_id", "medqu_faq_id", "Urgent", "medqu_urgent"]
    assert row[columns].tolist() == ["theirs", "001", "yes", "false"]
    assert medqu(*options, "--input", "in.csv", "--output", "faqs.csv")[0] == 2
    assert "from 0 to 1" in medqu("answer", QUESTION, "--threshold", "nan")[2]


def test_a_warning_reaches_the_terminal_and_the_file(medqu, tmp_path, monkeypatch):
    doubtful = Summary("Why?", warning="Read it yourself.")
    monkeypatch.setattr(Model, "summarize", lambda _, texts, advance: [doubtful] * len(texts))
    assert medqu("summarize", QUESTION) == (0, "Why?\n", "Warning: Read it yourself.\n")
    medqu("summarize", *write_inbox([QUESTION]))
    assert read_table(tmp_path / "out.csv")["warning"].tolist() == ["Read it yourself."]


def test_a_stopped_job_goes_on_from_its_finished_rows(medqu, tmp_path, monkeypatch):
    summarize, batches = Model.summarize, []

    def stopping(model, texts, advance):
        batches.append(texts)
        if len(batches) == 2:
            raise KeyboardInterrupt
        return summarize(model, texts, advance)

    monkeypatch.setattr(Model, "summarize", stopping)
    questions, summaries = zip(*PAIRS[:15], strict=True)
    status, _, err = medqu("summarize", *write_inbox(questions))
    assert status != 0
    assert "kept in out.medqu-partial" in err
    assert not (tmp_path / "out.csv").exists()
    with (tmp_path / "out.medqu-partial").open("a") as journal:
        journal.write('\n{"cut sh')
    assert medqu("summarize", *write_inbox(questions[::-1]))[0] == 0  # the input may have changed
    assert read_table(tmp_path / "out.csv")["tiny"].tolist() == list(summaries[::-1])
    resumed = [text for batch in batches[2:] for text in batch]
    assert sorted(resumed) == sorted(set(questions) - set(batches[0]))
    assert sorted(file.name for file in tmp_path.iterdir()) == ["in.csv", "out.csv"]


def test_rows_finished_with_other_settings_are_not_reused(medqu, tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    options = ["answer", "--faq", write_faqs(tmp_path), *write_inbox([QUESTION])]
    with monkeypatch.context() as patch:
        patch.setattr("medqu.cli.file_jobs.write_table", full_disk)
        assert medqu(*options, "--threshold", 1)[0] == 2
    assert "resuming" not in medqu(*options, "--threshold", 0)[2]
    assert read_table(tmp_path / "out.csv")["faq"].tolist() == [SUMMARY]


def test_a_cell_too_long_for_excel_is_refused_before_a_model_loads(medqu, monkeypatch):
    monkeypatch.setattr("medqu.cli.inference.load", None)
    write_inbox([QUESTION], history="x" * 40_000)
    status, _, err = medqu("summarize", "--input", "in.csv", "--output", "out.xlsx")
    assert (status, "too long for Excel" in err) == (2, True)
