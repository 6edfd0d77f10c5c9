"""Finding which of a file's columns hold the raters, items, systems and answers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from human_eval.study.importing.answers import ANSWER_COLUMNS, sides
from storage.errors import InputError, listing
from storage.tables.headers import column_key, could_be_names, missing_columns
from storage.tables.names import is_numeric
from storage.tables.table import Table


def _sided(nouns: str, *marks: str) -> str:
    return " ".join(f"{noun}_{mark}" for noun in nouns.split() for mark in marks)


# Each column, and the other headers that it is found under, in order of preference.
_OTHER_NAMES = {
    "rater": "annotator judge worker_id worker annotator_id rater_id user user_id completed_by",
    "item": "item_id question_id instance_id qid example_id task_id id HITId",
    "criterion": "criteria aspect dimension",
    "system_a": _sided("system model", "a", "1", "left") + " left_system left_model",
    "system_b": _sided("system model", "b", "2", "right") + " right_system right_model",
    "system": "model system_name model_name",
    "choice": "winner",
    "preference": "",
    "grade": "",
    "rating": "likert",
    "dataset": "",
    "question": "question_text chq prompt",
    "summary_a": _sided("summary answer response output text", "a", "1"),
    "summary_b": _sided("summary answer response output text", "b", "2"),
    "summary": "output response",
    "seconds": "WorkTimeInSeconds lead_time",
    "status": "AssignmentStatus",
    **dict.fromkeys("source excluded tags comment better_summary row_id weight turn".split(), ""),
}
HEADERS = {column: (column, *others.split()) for column, others in _OTHER_NAMES.items()}
Mappings = Sequence[tuple[str, str]]  # a column's name here, and its header in the file


@dataclass(frozen=True)
class Layout:
    """Where a file keeps each column."""

    headers: Mapping[str, str]  # by column, for all but the answers
    answer: str  # choice, preference, grade or rating
    answer_headers: Sequence[str]  # several if each criterion has a column of its own

    def guesses(self, mappings: Mappings) -> list[str]:
        """The columns that were found under another header, as --map would name them."""
        found = [*self.headers.items(), *((self.answer, header) for header in self.answer_headers)]
        mapped = {column for column, _ in mappings}
        return [
            f"{column}={header}"
            for column, header in found
            if column not in mapped and column_key(column) != column_key(header)
        ]


def parse_mappings(arguments: Sequence[str]) -> Mappings:
    """Mappings written as COLUMN=HEADER."""
    names = {column_key(column): column for column in HEADERS}
    mappings = []
    for argument in filter(str.strip, arguments):
        column, _, header = argument.partition("=")
        if column_key(column) not in names or not header.strip():
            raise InputError(
                f"'{argument}' is not COLUMN=HEADER; the columns are {listing(HEADERS, 30)}."
            )
        mappings.append((names[column_key(column)], header.strip()))
    return mappings


def bare(header: str) -> str:
    """A header without the prefix that MTurk gives it, or the field that Potato adds."""
    return re.sub(r"\A(Input|Answer)\.|(\.|:::)(selection|scale_value)\Z", "", header, flags=re.I)


def find_layout(table: Table, mappings: Mappings, needs_rater: bool) -> Layout:
    """The mapped columns, and the others by their usual names."""
    mapped: dict[str, list[str]] = {}
    for column, name in mappings:
        if (header := _header(table, [name])) is None:
            raise InputError(missing_columns(table.name, [name], table.frame.columns))
        mapped.setdefault(column, []).append(header)
    if twice := [
        c for c, headers in mapped.items() if len(headers) > 1 and c not in ANSWER_COLUMNS
    ]:
        raise InputError(f"The column '{twice[0]}' is mapped twice; keep one mapping.")
    taken = [header for headers in mapped.values() for header in headers]
    free = Table(table.name, table.frame.drop(columns=taken))
    usual = {column: _header(free, names) for column, names in HEADERS.items()}
    headers = {column: header for column, header in usual.items() if header}
    headers |= {column: given[0] for column, given in mapped.items()}
    if "source" in headers and not could_be_names(table[headers["source"]].head(100)):
        headers.setdefault("question", headers.pop("source"))  # the source text, not the rating's
    if "item" not in mapped and _ids_are_of_rows(table, headers):
        del headers["item"]
    answer, answer_headers = _answers(table, headers, mapped)
    paired = ANSWER_COLUMNS[answer].paired
    unused = ["system", "summary"] if paired else ["system_a", "system_b", "summary_a", "summary_b"]
    headers = {c: h for c, h in headers.items() if c not in (*ANSWER_COLUMNS, *unused)}
    needed = [
        *(["rater"] if needs_rater else []),
        *([] if "question" in headers else ["item"]),
        *(["system_a", "system_b"] if paired and _names_systems(table, headers) else []),
    ]
    if lacking := [column for column in needed if column not in headers]:
        raise _unmapped(table, lacking[0])
    return Layout(headers, answer, answer_headers)


def _header(table: Table, names: Sequence[str]) -> str | None:
    spelt = {column_key(bare(header)): header for header in table.frame.columns}
    found = (table.header(name) or spelt.get(column_key(name)) for name in names)
    return next(filter(None, found), None)


def _ids_are_of_rows(table: Table, headers: Mapping[str, str]) -> bool:
    """Whether `id` numbers the ratings, so that only the questions' texts tell the items apart."""
    if column_key(headers.get("item", "")) != "id" or "question" not in headers:
        return False
    has_systems = "system_a" in headers or "system" in headers
    return has_systems and table[headers["item"]].is_unique > table[headers["question"]].is_unique


def _answers(
    table: Table, headers: Mapping[str, str], mapped: Mapping[str, list[str]]
) -> tuple[str, list[str]]:
    given = [column for column in ANSWER_COLUMNS if column in mapped]
    if len(given) > 1:
        raise InputError(f"Map the answers to one of {listing(given)}, not to several.")
    named = [column for column in ANSWER_COLUMNS if column in headers]
    if "system" in headers and "system_a" not in headers:
        named.sort(key=lambda column: ANSWER_COLUMNS[column].paired)
    if answer := next(iter(given or named), None):
        found = mapped.get(answer) or [headers[answer]]
        in_words = answer == "preference" and _holds_choices(table[found[0]])
        return "choice" if in_words else answer, found
    others = (header for header in table.frame.columns if header not in headers.values())
    found = [h for h in others if not h.startswith("Input.") and _holds_choices(table[h])]
    if len(found) == 1 or (found and "criterion" not in headers):
        return "choice", found
    raise _unmapped(table, "choice", " (or preference, grade or rating)")


def _holds_choices(cells: "pd.Series[str]") -> bool:
    found = sides(cells[cells != ""].head(1000))
    return bool(found.isin(["A", "B"]).any() and found.notna().mean() >= 0.8)


def _names_systems(table: Table, headers: Mapping[str, str]) -> bool:
    """Whether two columns trade the same names, so that a side is not always one system."""
    if "system_a" in headers or "system_b" in headers:
        return True
    others = {h: table[h].head(1000) for h in table.frame.columns if h not in headers.values()}
    names = {
        header: cells
        for header, cells in others.items()
        if cells.nunique() > 1 and not is_numeric(cells) and not _holds_choices(cells)
    }
    distinct = {header: set(cells) - {""} for header, cells in names.items()}
    return any(
        not distinct[one].isdisjoint(distinct[other]) and (names[one] != names[other]).all()
        for one, other in combinations(names, 2)
    )


def _unmapped(table: Table, column: str, alternatives: str = "") -> InputError:
    return InputError(
        f"{table.name} has no column '{column}'{alternatives}; add it, or name it with "
        f"--map {column}=HEADER (it has {listing(table.frame.columns, 30)})."
    )
