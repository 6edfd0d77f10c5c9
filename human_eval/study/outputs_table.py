"""A user's questions and systems' summaries, made ready for a study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from human_eval.study.changes import Change, left_out
from human_eval.study.labels import ALL, QUESTION
from human_eval.study.normalising import shown_alike
from storage.errors import InputError, listing
from storage.tables.names import identifiers, name_keys, one_spelling
from storage.tables.system_outputs import (
    Columns,
    SystemOutputs,
    read_system_outputs,
)
from storage.tables.table import Table, row_numbers
from storage.tables.tokenization import detokenized_column, without_special_tokens

MAX_TEXT = 20_000


@dataclass(frozen=True)
class Outputs:
    """What a study is made of, indexed by row number in the user's file."""

    questions: pd.DataFrame  # question, dataset, reference, item, row_id
    summaries: pd.DataFrame  # a column for each system
    changes: Sequence[Change] = ()
    metrics: Mapping[tuple[str, str], "pd.Series[float]"] = field(default_factory=dict)
    unused_columns: Sequence[str] = ()


def read_outputs(table: Table, columns: Columns, as_written: bool = False) -> Outputs:
    """The table's questions and summaries, without the rows that cannot be rated."""
    return prepared(read_system_outputs(table, columns), as_written)


def prepared(found: SystemOutputs, as_written: bool = False) -> Outputs:
    """The outputs without the rows that cannot be rated, and with all systems shown alike."""
    outputs = rateable(found.name, found.questions, found.summaries, as_written)
    incomplete = left_out(found.incomplete_rows, "because not every system had summarized it")
    return replace(
        outputs,
        changes=[*incomplete, *outputs.changes],
        metrics=found.metrics,
        unused_columns=found.unused_columns,
    )


def rateable(
    source: str, questions: pd.DataFrame, summaries: pd.DataFrame, as_written: bool = False
) -> Outputs:
    """Leave out rows with no question or no summary at all, and repeats of a row."""
    _check_lengths(source, summaries)
    summaries = summaries.map(without_special_tokens)
    blank = (summaries == "").all(axis="columns")
    if "item" not in questions:
        questions = named_questions(source, questions, ~blank)
    no_question = questions["question"] == ""
    no_summary = blank & ~no_question
    asked = respaced(questions["question"])[~no_question & ~no_summary]
    parts = [asked.to_frame(), summaries.loc[asked.index]]
    whole_rows = pd.concat(parts, axis="columns", ignore_index=True)
    repeated = whole_rows.duplicated()
    changes = [
        *left_out(questions.index[no_question], "for lack of a question", "row"),
        *left_out(questions.index[no_summary], "for lack of any summary"),
        *left_out(asked.index[repeated], "for repeating an earlier one"),
    ]
    asked = asked[~repeated]
    if len(clashing := asked.index[asked.duplicated(keep=False)]):
        raise InputError(
            f"{source}, rows {listing(clashing)}: the same question has different summaries; "
            "keep one row for it, or name each row's system in a column 'system'."
        )
    if asked.empty:
        raise InputError(f"{source} has no row with both a question and a summary; add some.")
    questions, summaries = questions.loc[asked.index], summaries.loc[asked.index]
    if as_written:
        return Outputs(questions, summaries, changes)
    summaries, normalised = shown_alike(summaries)
    # The report's ROUGE compares the summaries as shown with these.
    references = detokenized_column(questions["reference"].map(without_special_tokens))
    return Outputs(questions.assign(reference=references), summaries, [*changes, *normalised])


def named_questions(
    source: str, questions: pd.DataFrame, usable: "pd.Series[bool] | bool" = True
) -> pd.DataFrame:
    """Give each question its `item`: the user's id, or failing that its place in the file.

    Ids will do if every `usable` row has one of its own.
    """
    _check_lengths(source, questions[["question"]])
    ids = questions["id"] if "id" in questions else pd.Series("", questions.index)
    rows = pd.DataFrame(
        {
            "question": questions["question"].str.replace("\x00", ""),
            "dataset": dataset_names(source, questions["dataset"]),
            "reference": questions["reference"],
            "item": identifiers(ids),
            "row_id": ids.where(ids != ""),
        }
    )
    distinct = rows[(rows["question"] != "") & usable].drop_duplicates("question")
    clash = distinct.assign(item=name_keys(distinct["item"])).duplicated(QUESTION).any()
    if clash or (distinct["item"] == "").any():
        rows["item"] = [str(place) for place in range(1, len(rows) + 1)]
    return rows


def dataset_names(source: str, cells: "pd.Series[str]") -> "pd.Series[str]":
    """Each row's data set; all empty if the table does not tell data sets apart."""
    names = one_spelling(cells)
    if names.str.lower().isin(["", ALL]).all():
        return pd.Series("", index=names.index, dtype=str)
    if len(rows := names.index[names.str.lower() == ALL]):
        raise InputError(
            f"{source}, {row_numbers(rows)}: '{ALL}' is the reports' total; rename the data set."
        )
    return names.replace("", "other")


def respaced(questions: "pd.Series[str]") -> "pd.Series[str]":
    """Questions that differ only in white space or their accents' encoding are the same one."""
    return questions.map(lambda text: " ".join(text.split())).astype(str).str.normalize("NFC")


def _check_lengths(source: str, texts: pd.DataFrame) -> None:
    if len(rows := texts.index[texts.map(len).gt(MAX_TEXT).any(axis="columns")]):
        raise InputError(
            f"{source}, {row_numbers(rows)}: a text is over the limit of {MAX_TEXT:,} characters; "
            "shorten it."
        )
