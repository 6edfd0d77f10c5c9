"""Reading the outputs that `medqu score` is given, and checking that they can be scored."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from storage.errors import InputError, counted
from storage.tables.formats import SUFFIXES
from storage.tables.reading import read_aligned, read_table
from storage.tables.system_outputs import (
    Columns,
    SystemOutputs,
    read_output_files,
    read_questions,
    read_system_outputs,
)
from storage.tables.table import row_numbers
from storage.tables.tokenization import detokenized_column, without_special_tokens

MAX_WORDS = 2000  # ROUGE-L takes time in the product of two texts' lengths
_DEFAULT_NAMES = (Columns.question, Columns.reference)
_REFERENCE_NAMES = ("reference", "target", "gold", "summary")


def from_table(path: Path, columns: Columns) -> SystemOutputs:
    """A table with a column for each system, or a row for each question and system."""
    named = [name for name in (columns.question, columns.reference) if name not in _DEFAULT_NAMES]
    table = read_table(path, named)
    outputs = read_system_outputs(table, columns)
    # With no other reference, `summary` is the expert's, as in a table for `medqu train`.
    summary = table.header("summary")
    is_system = summary in outputs.summaries and (columns.systems or outputs.summaries.shape[1] < 2)
    if summary and not is_system and not has(outputs, "reference"):
        outputs = read_system_outputs(table, replace(columns, reference=summary))
    return _cleaned(outputs)


def from_files(
    systems: Mapping[str, Path], reference: Path | None, questions: Path | None, columns: Columns
) -> SystemOutputs:
    """A file of one text a line for each system. The questions or references may be a table."""
    if questions:
        return _cleaned(read_output_files(questions, systems, reference, columns))
    if reference is None:
        raise InputError("Give the references with --reference FILE, one a line.")
    references, *texts = read_aligned([reference, *systems.values()], _REFERENCE_NAMES)
    lines = pd.RangeIndex(1, len(references) + 1)
    rows = pd.DataFrame({"question": "", "dataset": "", "id": ""}, index=lines)
    if reference.suffix.lower() in SUFFIXES and (table := read_table(reference)).frame.shape[1] > 1:
        rows = read_questions(table, columns).head(len(references))
    summaries = pd.DataFrame(dict(zip(systems, texts, strict=True)), index=rows.index)
    return _cleaned(SystemOutputs(reference.name, rows.assign(reference=references), summaries))


def has(outputs: SystemOutputs, column: str) -> bool:
    """Whether any row has a question, reference, id or data set."""
    return bool((outputs.questions[column] != "").any())


def require(outputs: SystemOutputs, column: str, remedy: str) -> None:
    """Refuse outputs unless every row has a question, or a reference."""
    if not has(outputs, column):
        raise InputError(f"{outputs.name} has no {column}s; {remedy}.")
    if len(blank := outputs.questions.index[outputs.questions[column] == ""]):
        raise InputError(
            f"{outputs.name}, {row_numbers(blank)}: the {column} is empty; fill it in or remove "
            "the row."
        )


def how_to_give(outputs: SystemOutputs, column: str, option: str) -> str:
    """How to supply missing questions or references. Only a table can take another column."""
    as_file = f"give {option} FILE with a --system NAME=FILE for each system"
    is_table = Path(outputs.name).suffix.lower() in SUFFIXES
    return f"add a column '{column}', or {as_file}" if is_table else as_file


def detokenized(outputs: SystemOutputs) -> tuple[SystemOutputs, list[str]]:
    """The outputs and references detokenized as in a study, and notes on those that changed."""
    summaries = outputs.summaries.apply(detokenized_column)
    references = detokenized_column(outputs.questions["reference"])
    changed = (summaries != outputs.summaries).sum()
    notes = [
        f"Detokenized {counted(number, 'output')} of {system} before scoring."
        for system, number in changed[changed > 0].items()
    ]
    if number := int((references != outputs.questions["reference"]).sum()):
        notes.append(f"Detokenized {counted(number, 'reference')} before scoring.")
    questions = outputs.questions.assign(reference=references)
    return replace(outputs, questions=questions, summaries=summaries), notes


def _cleaned(outputs: SystemOutputs) -> SystemOutputs:
    """Without tokens such as </s> and <n>, whose letters ROUGE would count as words."""
    references = outputs.questions["reference"].map(without_special_tokens)
    summaries = outputs.summaries.map(without_special_tokens)
    for name, texts in [("the reference", references), *summaries.items()]:
        if len(long := texts.index[texts.str.count(r"[A-Za-z0-9]+") > MAX_WORDS]):
            raise InputError(
                f"{outputs.name}, {row_numbers(long)}: {name} has over {MAX_WORDS:,} words, the "
                "most that is scored; check that each line or cell holds one summary."
            )
    questions = outputs.questions.assign(reference=references)
    return replace(outputs, questions=questions, summaries=summaries)
