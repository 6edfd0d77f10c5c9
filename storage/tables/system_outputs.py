"""Systems' outputs for a set of questions, from one table or from a text file for each system."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from storage.errors import InputError, listing
from storage.tables import column_roles as roles
from storage.tables.formats import SUFFIXES
from storage.tables.headers import column_key, could_be_names
from storage.tables.names import name_key, name_keys, numbers, one_spelling
from storage.tables.reading import read_aligned, read_table
from storage.tables.table import Table

_SYSTEM_NAMES = ("system", "model", "system_name", "model_name", "system_id", "model_id", "method")
_OUTPUT_NAMES = ("output", "prediction", "hypothesis", "generation", "response", "summary", "text")


@dataclass(frozen=True)
class Columns:
    """Which of a table's columns hold what. What is not given is found by its usual names."""

    question: str = "question"
    dataset: str = "dataset"
    reference: str = "reference"
    systems: Sequence[str] = ()

    @property
    def question_names(self) -> tuple[str, ...]:
        """The headers that the questions may be under, for `read_table`."""
        return roles.QUESTION_NAMES if self.question == "question" else (self.question,)


@dataclass(frozen=True)
class SystemOutputs:
    """Everything is indexed by the question's row number in the file."""

    name: str  # the file's
    questions: pd.DataFrame  # question, dataset, reference, id; empty where the file has none
    summaries: pd.DataFrame  # a column for each system
    # By system and metric. Higher is better.
    metrics: Mapping[tuple[str, str], "pd.Series[float]"] = field(default_factory=dict)
    unused_columns: Sequence[str] = ()
    # With one row per system: the questions that some system has no row for. They are left out.
    incomplete_rows: Sequence[int] = ()


def read_questions(table: Table, columns: Columns) -> pd.DataFrame:
    """The columns question, dataset, reference and id, empty where the table has none."""
    return _cells(table, _question_headers(table, columns))


def system_choices(table: Table, columns: Columns) -> tuple[list[str], list[str]]:
    """The names that can be chosen as systems, and those of them that surely are."""
    headers = _question_headers(table, columns)
    if system := _system_header(table, headers):
        names = [name for name in one_spelling(table[system]).unique() if name]
        return names, names
    texts = roles.text_headers(table, list(headers.values()))
    doubtful = roles.doubtful_headers(table, texts)
    return _unused(table, [headers["question"]]), [name for name in texts if name not in doubtful]


def read_system_outputs(table: Table, columns: Columns) -> SystemOutputs:
    """Read a table with a column for each system, or with a row for each question and system."""
    headers = _question_headers(table, columns)
    if system := _system_header(table, headers):
        return _from_rows(table, headers, system, columns.systems)
    texts = roles.text_headers(table, list(headers.values()))
    keys = [column_key(name) for name in (*columns.systems, headers["question"] or "")]
    if len(set(keys)) < len(keys):
        raise InputError("Each system must be a different column, and not the question's.")
    if not columns.systems and (doubtful := roles.doubtful_headers(table, texts)):
        raise InputError(
            f"{table.name}: the column {listing(doubtful)} may not hold a system's summaries; "
            f"name the systems with --systems (from {listing(texts)})."
        )
    summaries = pd.DataFrame(
        {table.header(name) or name: table[name] for name in columns.systems or texts},
        index=table.frame.index,
    )
    if summaries.columns.empty:
        raise InputError(
            f"{table.name} has no column of summaries; add one for each system, or name them "
            "with --systems."
        )
    scored = roles.metric_headers(table, list(dict.fromkeys([*summaries.columns, *texts])))
    scored = {header: key for header, key in scored.items() if key[0] in summaries.columns}
    metrics = dict(_oriented(*key, numbers(table[header])) for header, key in scored.items())
    unused = _unused(table, [*headers.values(), *summaries.columns, *scored])
    return SystemOutputs(table.name, _cells(table, headers), summaries, metrics, unused)


def named_files(arguments: Sequence[str]) -> dict[str, Path]:
    """Systems' files given as NAME=FILE. A FILE alone is named as it is, less its extension."""
    files: dict[str, Path] = {}
    for argument in arguments:
        name, equals, file = argument.partition("=")
        if not equals or Path(argument).is_file():
            name, file = Path(argument).stem, argument
        if not (name.strip() and file):
            raise InputError(f"'{argument}' is not NAME=FILE; give the system's name and its file.")
        if name_key(name) in map(name_key, files):
            raise InputError(f"Two systems are named '{name}'; give each its own, as NAME=FILE.")
        files[name.strip()] = Path(file).expanduser()
    return files


def read_output_files(
    questions: Path, systems: Mapping[str, Path], reference: Path | None, columns: Columns
) -> SystemOutputs:
    """Read files of one text a line. The questions may be a table, with ids and references."""
    paths = [questions, *systems.values(), *([reference] if reference else [])]
    asked, *texts = read_aligned(paths, columns.question_names)
    lines = pd.RangeIndex(1, len(asked) + 1)
    rows = pd.DataFrame({"question": asked, "dataset": "", "reference": "", "id": ""}, index=lines)
    if questions.suffix.lower() in SUFFIXES and (table := read_table(questions)).frame.shape[1] > 1:
        rows = read_questions(table, columns).head(len(asked))
    if reference:
        rows = rows.assign(reference=texts.pop())
    summaries = pd.DataFrame(dict(zip(systems, texts, strict=True)), index=rows.index)
    return SystemOutputs(questions.name, rows, summaries)


def _question_headers(table: Table, columns: Columns) -> dict[str, str | None]:
    headers = {
        "question": table.header(*columns.question_names),
        "dataset": table.header(columns.dataset),
        "reference": table.header(columns.reference, *roles.reference_headers(table)),
        "id": roles.id_header(table),
    }
    # Beside two systems, `summary` is the expert's, as in a table for `medqu train`.
    summary = table.header("summary")
    if summary and not headers["reference"] and summary not in map(table.header, columns.systems):
        others = roles.text_headers(table, [*headers.values(), summary, *_SYSTEM_NAMES])
        headers["reference"] = summary if len(others) >= 2 else None
    return headers


def _cells(table: Table, headers: Mapping[str, str | None]) -> pd.DataFrame:
    cells = {name: table[header] if header else "" for name, header in headers.items()}
    return pd.DataFrame(cells, index=table.frame.index)


def _question_keys(table: Table, headers: Mapping[str, str | None]) -> "pd.Series[str]":
    cells = _cells(table, headers)
    identity = cells["question"].str.split().str.join(" ") if headers["question"] else cells["id"]
    return name_keys(cells["dataset"]) + "\n" + identity.astype(str)


def _system_header(table: Table, headers: Mapping[str, str | None]) -> str | None:
    """The column that names each row's system, if a question has a row for each."""
    header = table.header(*_SYSTEM_NAMES)
    if not header or not (headers["question"] or headers["id"]):
        return None
    names = table[header]
    if not could_be_names(names.unique()):
        return None
    several = names.groupby(_question_keys(table, headers)).nunique().max() > 1
    return header if several else None


def _from_rows(
    table: Table, headers: Mapping[str, str | None], system_header: str, wanted: Sequence[str]
) -> SystemOutputs:
    texts = roles.text_headers(table, [*headers.values(), system_header])
    output = texts[0] if len(texts) == 1 else table.header(*_OUTPUT_NAMES)
    if output is None:
        raise InputError(
            f"{table.name} has a row for each {system_header}, but it is unclear which column "
            "holds the summaries; name that one 'output'."
        )
    systems = one_spelling(table.filled(system_header))
    spelt = {name_key(name): name for name in systems.unique()}
    if unknown := [name for name in wanted if name_key(name) not in spelt]:
        raise InputError(
            f"{table.name} has no {system_header} '{unknown[0]}'; use {listing(spelt.values())}."
        )
    chosen = list(dict.fromkeys(spelt[name_key(name)] for name in wanted or spelt))
    first_row = (
        table.frame.index.to_series().groupby(_question_keys(table, headers)).transform("min")
    )
    rows = pd.DataFrame({"row": first_row, "system": systems, "text": table[output]})
    rows = rows[systems.isin(chosen)].drop_duplicates()
    table.refuse(
        rows.duplicated(["row", "system"], keep=False),
        "one system has different summaries of the same question; keep one",
    )
    complete = rows.groupby("row")["system"].transform("size") == len(chosen)
    incomplete, rows = rows.loc[~complete, "row"].unique().tolist(), rows[complete]
    if rows.empty:
        raise InputError(f"{table.name} has no question with a row for every {system_header}.")

    def by_system(values: pd.Series) -> pd.DataFrame:
        return rows.assign(value=values).pivot(index="row", columns="system", values="value")[
            chosen
        ]

    used = [*headers.values(), system_header, output]
    scored = [header for header in _unused(table, used) if roles.is_metric(table, header, header)]
    metrics = dict(
        _oriented(str(system), header, scores)
        for header in scored
        for system, scores in by_system(numbers(table[header])).items()
    )
    summaries = by_system(rows["text"]).rename_axis(index=None, columns=None)
    questions = _cells(table, headers).loc[summaries.index]
    unused = _unused(table, [*used, *scored])
    return SystemOutputs(table.name, questions, summaries, metrics, unused, incomplete)


def _oriented(
    system: str, metric: str, scores: "pd.Series[float]"
) -> tuple[tuple[str, str], "pd.Series[float]"]:
    if roles.lower_is_better(metric):
        return (system, f"negative {metric}"), -scores
    return (system, metric), scores


def _unused(table: Table, used: Sequence[str | None]) -> list[str]:
    return [header for header in table.frame.columns if header not in used]
