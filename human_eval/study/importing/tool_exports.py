"""Flattening the exports of Label Studio, Potato, MTurk and Chatbot Arena to a column an answer."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from storage.errors import InputError
from storage.tables.rows import cell_text, check_size
from storage.tables.table import Table

# Potato's two JSON formats and MTurk's forms keep all of a row's answers in one cell.
_NESTED_ANSWERS = ("label_annotations", "labels", "Answer.taskAnswers")
# A column for each option: fluency:::A or fluency.A (Potato), Answer.fluency.A, winner_model_a.
_OPTION_HEADER = re.compile(r"(.+):::(.+)|(?!(?:Input|Answer)\.[^.]*$)(.+)\.(.+)|(winner)_(.+)")
_VALUE_FIELDS = {"selection", "scale_value", "slider", "text_box"}  # these hold the answer itself
_NOT_CHOSEN = {"", "false", "0", "0.0"}


def flattened(table: Table) -> Table:
    """The table with a row for each rater and item, and a column for each question they got."""
    try:
        if "annotations" in table and "data" in table:
            table = _label_studio(table)
        if header := table.header(*_NESTED_ANSWERS):
            table = _with_nested_answers(table, header)
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            f"{table.name} has answers in JSON of an unknown shape; export it as CSV instead."
        ) from None
    return _with_options_joined(table)


def _label_studio(table: Table) -> Table:
    tasks = zip(
        table.frame.index, table.optional("id"), table["data"], table["annotations"], strict=True
    )
    rows = [
        (number, {**json.loads(data), "id": task, **answer})
        for number, task, data, annotations in tasks
        for answer in _label_studio_answers(json.loads(annotations or "[]"))
    ]
    if not rows:
        raise InputError(
            f"{table.name} has tasks but no annotation; export it once there are some."
        )
    return Table(table.name, _frame(table.name, [row for _, row in rows], [n for n, _ in rows]))


def _label_studio_answers(annotations: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for annotation in annotations:
        if annotation.get("was_cancelled"):  # the annotator skipped the task
            continue
        person = annotation["completed_by"]
        answers = {
            result["from_name"]: _label_studio_value(result["value"])
            for result in annotation["result"]
        }
        annotator = person["id"] if isinstance(person, dict) else person
        yield {"annotator": annotator, "lead_time": annotation.get("lead_time"), **answers}


def _label_studio_value(value: Mapping[str, Any]) -> object:
    kinds = ("choices", "selected", "rating", "number", "text")
    answer = next((value[kind] for kind in kinds if kind in value), "")
    return "; ".join(answer) if isinstance(answer, list) else answer


def _with_nested_answers(table: Table, header: str) -> Table:
    if not table[header].str.startswith(("{", "[{")).any():
        return table
    records = []
    for cell in table[header]:
        answers = json.loads(cell or "{}")
        answers = answers[0] if isinstance(answers, list) else answers
        records.append({k: _chosen(v) if isinstance(v, dict) else v for k, v in answers.items()})
    added = _frame(table.name, records, table.frame.index.tolist())
    kept = table.frame.drop(columns=[header, *added.columns], errors="ignore")
    return Table(table.name, pd.concat([kept, added], axis="columns"))


def _with_options_joined(table: Table) -> Table:
    options: dict[str, dict[str, str]] = defaultdict(dict)
    for header in table.frame.columns:
        if match := _OPTION_HEADER.fullmatch(header):
            question, option = filter(None, match.groups())
            options[question][header] = option
    frame = table.frame
    for question, headers in options.items():
        chosen = frame[list(headers)].map(lambda cell: cell.strip().lower() not in _NOT_CHOSEN)
        one_of_several = len(headers) > 1 and chosen.sum(axis="columns").max() <= 1
        if one_of_several and question not in table:
            rows = frame[list(headers)].rename(columns=headers).to_dict("records")
            frame = frame.drop(columns=list(headers))
            frame[question] = [_chosen(row) for row in rows]
    return Table(table.name, frame)


def _chosen(options: Mapping[Any, object]) -> str:
    """The options that are marked, or the value of a field that has no options."""
    return "; ".join(
        cell_text(value) if option in _VALUE_FIELDS else option
        for option, value in options.items()
        if option in _VALUE_FIELDS or cell_text(value).strip().lower() not in _NOT_CHOSEN
    )


def _frame(name: str, records: list[dict[str, Any]], rows: list[int]) -> pd.DataFrame:
    headers = dict.fromkeys(header for record in records for header in record)
    check_size(name, len(records), len(headers))
    cells = {header: [cell_text(record.get(header)) for record in records] for header in headers}
    return pd.DataFrame(cells, index=rows, dtype=str)
