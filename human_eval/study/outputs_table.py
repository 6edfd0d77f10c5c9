"""A user's table of questions and systems' summaries, made ready for a study."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from human_eval.statistics.coding import ALL
from storage.errors import InputError, listing
from storage.tables.reading import Table, column_key

MAX_TEXT = 20_000
_NOT_SYSTEMS = re.compile(
    r"(question|row|item)?id|item|file|index|note\d*|split|unnamed\d+|#|no\.?"
)
_SPECIAL_TOKEN = re.compile(r"</?s>|<(pad|unk|mask|n)>|\[(CLS|SEP|PAD|UNK)\]|<\|\w+\|>|\x00")


@dataclass(frozen=True)
class Outputs:
    """Questions (columns question, dataset, reference) and a column of summaries per system."""

    questions: pd.DataFrame
    summaries: pd.DataFrame
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Columns:
    """Which of a table's columns hold what."""

    question: str = "question"
    dataset: str = "dataset"
    reference: str = "reference"
    systems: Sequence[str] = ()


def likely_systems(table: Table, columns: Columns) -> list[str]:
    """Every column that has no other meaning."""
    taken = {column_key(name) for name in (columns.question, columns.dataset, columns.reference)}
    free = [
        header
        for header in table.frame.columns
        if column_key(header) not in taken and not _NOT_SYSTEMS.fullmatch(column_key(header))
    ]
    # Beside two systems, `summary` is the expert's, as in a table for `medqu train`.
    others = [header for header in free if column_key(header) != "summary"]
    return others if len(others) >= 2 else free


def clean_summary(text: str) -> str:
    """Stray special tokens and white space would give a model away."""
    return _SPECIAL_TOKEN.sub("", text).strip()


def dataset_names(table: Table, column: str) -> "pd.Series[str]":
    """Each row's data set; all empty if the table does not tell data sets apart."""
    names = one_spelling(table.optional(column))
    if names.str.lower().isin(["", ALL]).all():
        return pd.Series("", index=names.index, dtype=str)
    table.refuse(names.str.lower() == ALL, f"'{ALL}' is the reports' total; rename the data set")
    return names.replace("", "other")


def one_spelling(names: "pd.Series[str]") -> "pd.Series[str]":
    """Names that differ only in case, each as first spelt."""
    return names.groupby(names.str.casefold()).transform("first")


def respaced(questions: "pd.Series[str]") -> "pd.Series[str]":
    """Questions that differ only in white space are the same one."""
    return questions.str.split().str.join(" ")


def read_questions(table: Table, columns: Columns) -> pd.DataFrame:
    """The rows that have a question, indexed by row number."""
    questions = pd.DataFrame(
        {
            "question": table[columns.question].str.replace("\x00", ""),
            "dataset": dataset_names(table, columns.dataset),
            "reference": table.optional(columns.reference),
        }
    )
    table.refuse(questions["question"].str.len() > MAX_TEXT, _TOO_LONG)
    return questions[questions["question"] != ""]


def read_outputs(table: Table, columns: Columns) -> Outputs:
    """The table's questions and summaries, without the rows that cannot be rated."""
    systems = list(columns.systems) or likely_systems(table, columns)
    keys = [column_key(name) for name in (*systems, columns.question)]
    if len(set(keys)) < len(keys):
        raise InputError("Each system must be a different column, and not the question's.")
    summaries = pd.DataFrame({table.header(s): table[s] for s in systems}, index=table.frame.index)
    table.refuse(summaries.map(len).gt(MAX_TEXT).any(axis="columns"), _TOO_LONG)
    return rateable(table.name, read_questions(table, columns), summaries)


def rateable(source: str, questions: pd.DataFrame, summaries: pd.DataFrame) -> Outputs:
    """Leave out rows with no question or no summary at all, and repeats of a row."""
    if summaries.columns.empty:
        raise InputError(f"{source} has no column of summaries; add one for each system.")
    every_row = summaries.index
    summaries = summaries.loc[questions.index].map(clean_summary)
    summaries = summaries[(summaries != "").any(axis="columns")]
    notices = []
    if len(empty := every_row.difference(summaries.index)):
        notices.append(f"Left out for lack of a question or any summary: row {listing(empty)}.")
    asked = respaced(questions["question"].loc[summaries.index])
    repeated = pd.concat(
        [asked.to_frame(), summaries], axis="columns", ignore_index=True
    ).duplicated()
    if repeated.any():
        notices.append(f"Left out as repeats: row {listing(asked.index[repeated])}.")
    asked = asked[~repeated]
    if len(clashing := asked.index[asked.duplicated(keep=False)]):
        raise InputError(
            f"{source}, rows {listing(clashing)}: the same question has different summaries; "
            "keep one row for it."
        )
    if asked.empty:
        raise InputError(f"{source} has no row with both a question and a summary; add some.")
    return Outputs(questions.loc[asked.index], summaries.loc[asked.index], tuple(notices))


_TOO_LONG = f"a text is over the limit of {MAX_TEXT:,} characters; shorten it"
