"""Ratings collected elsewhere, or exported from here, stored as a study."""

import re
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
from sqlalchemy.orm import Session

from human_eval.statistics.coding import IDENTICAL, QUESTION, in_system_order
from human_eval.study.creation import new_study
from human_eval.study.outputs_table import dataset_names, one_spelling
from human_eval.study.protocols import BEST_WORST, GRADING, Protocol
from storage.database import studies
from storage.database.connection import Database
from storage.database.schema import (
    Annotator,
    Assignment,
    Base,
    Criterion,
    Judgement,
    Output,
    Question,
    Unit,
    now,
)
from storage.errors import InputError, listing
from storage.tables.reading import Table, read_table

_CHOICES = {"a": "A", "b": "B", "tie": "tie", "equal": "tie"}
_GRADES = {spelling: grade for grade in GRADING.values for spelling in (grade, f"{grade}.0")}


def import_ratings(database: Database, name: str, path: Path, skip_invalid: bool) -> list[str]:
    """Store the file's ratings whole, or not at all. Returns what the owner should know."""
    either = (("system_a", "system"), ("choice", "grade"))
    table = read_table(path, ["criterion", "rater", "item", *either])
    protocol = BEST_WORST if "system_a" in table else GRADING
    ratings = _read(table, protocol)
    notices = []
    invalid = ratings["choice"].isna()
    allowed = "the choice must be A, B or tie" if protocol.paired else "the grade must be 0, 1 or 2"
    if not skip_invalid or invalid.all():
        table.refuse(invalid, f"{allowed}; correct it, or skip invalid rows (--skip-invalid)")
    if invalid.any():
        notices.append(
            f"Skipped {invalid.sum():,} invalid rows: {listing(table.frame.index[invalid], 20)}."
        )
    ratings = ratings[~invalid]
    key = ["criterion", "rater", *QUESTION, "first", "second"]
    replaced = ratings.assign(**in_system_order(ratings)).duplicated(key, keep="last")
    if replaced.any():
        notices.append(
            f"A later row by the same rater replaces row {listing(ratings.index[replaced])}."
        )
    with database.writing() as session:
        _store(session, name, protocol, ratings[~replaced])
    return [*notices, f"Imported {(~replaced).sum():,} ratings as '{name}'."]


def _read(table: Table, protocol: Protocol) -> pd.DataFrame:
    if protocol.paired:
        both = pd.concat([table.filled("system_a"), table.filled("system_b")])
        both = one_spelling(both.sort_index(kind="stable"))
        system_a, system_b = both.iloc[0::2], both.iloc[1::2]
        table.refuse(system_a == system_b, "system_a and system_b are the same; correct one")
        choice = table["choice"].str.lower().map(_CHOICES)
    else:
        system_a, system_b = one_spelling(table.filled("system")), table.optional("system_b")
        choice = table["grade"].map(_GRADES)
    criterion = one_spelling(table.filled("criterion"))
    known = criterion.str.lower().isin([*BEST_WORST.criteria, *GRADING.criteria])
    typed = table.optional("seconds").str.lower().replace(["na", "n/a", "nan", "null"], "")
    seconds = pd.to_numeric(typed.str.replace(",", "."), errors="coerce").astype(float)
    table.refuse((typed != "") & ~seconds.between(0, 1e9), "seconds must be a number, 0 or more")
    source = table.optional("source", "imported").str.lower()
    table.refuse((source == IDENTICAL) & (choice != "tie"), "identical summaries must be a tie")
    ratings = pd.DataFrame(
        {
            "criterion": criterion.mask(known, criterion.str.lower()),
            "rater": table.filled("rater"),
            "dataset": dataset_names(table, "dataset"),
            "item": table.filled("item"),
            "system_a": system_a,
            "system_b": system_b,
            "choice": choice,
            "source": source,
            "excluded": table.truths("excluded", "false"),
            "seconds": seconds,
            "summary_a": table.optional("summary_a" if protocol.paired else "summary"),
            **{name: table.optional(name) for name in ("summary_b", "question", "tags", "comment")},
        }
    )
    mixed = ratings.groupby("rater")["excluded"].transform("nunique") > 1
    table.refuse(mixed & ratings["excluded"], "exclude all of a rater's rows or none of them")
    if ratings["criterion"].nunique() > 100 or pd.concat([system_a, system_b]).nunique() > 100:
        raise InputError(f"{table.name} has over 100 criteria or systems; check its columns.")
    return ratings


def _rater_numbers(raters: "pd.Series[str]") -> "pd.Series[int]":
    """Pseudonyms from an export stay as they are; other raters are numbered after those."""
    names = raters.unique()
    kept = {name: int(name[1:]) for name in names if re.fullmatch("R[1-9][0-9]{0,5}", name)}
    others = (name for name in names if name not in kept)
    return raters.map(kept | dict(zip(others, count(max(kept.values(), default=0) + 1))))


def _store(session: Session, name: str, protocol: Protocol, ratings: pd.DataFrame) -> None:
    sides = ["a", "b"] if protocol.paired else ["a"]
    systems = pd.concat([ratings[f"system_{side}"] for side in sides]).unique().tolist()
    study = new_study(session, name, protocol, "imported", systems)
    study.closed_at = now()
    system_ids = {system.name: system.id for system in study.systems}

    def ids(table: type[Base], rows: pd.DataFrame, key: list[str]) -> np.ndarray:
        """Insert the first row of each key, and give every row the id of its key."""
        stored = studies.insert_frame(session, table, rows.drop_duplicates(key))
        return np.array(stored)[rows.groupby(key, sort=False, dropna=False).ngroup()]

    def columns(**values: object) -> pd.DataFrame:
        return pd.DataFrame(values, index=ratings.index)

    criteria = ids(Criterion, columns(study_id=study.id, name=ratings["criterion"]), ["name"])
    number = _rater_numbers(ratings["rater"])
    people = columns(
        study_id=study.id, name=ratings["rater"], number=number, excluded=ratings["excluded"]
    )
    raters = ids(Annotator, people, ["name"])
    asked = ratings[QUESTION].assign(study_id=study.id, text=ratings["question"])
    questions = ids(Question, asked, QUESTION)
    written = pd.concat(
        columns(
            question_id=questions,
            system_id=ratings[f"system_{side}"].map(system_ids),
            text=ratings[f"summary_{side}"],
        )
        for side in sides
    )
    outputs = ids(Output, written, ["question_id", "system_id"]).reshape(len(sides), -1)
    items = columns(
        study_id=study.id,
        question_id=questions,
        first_id=outputs.min(axis=0),
        second_id=outputs.max(axis=0) if protocol.paired else None,
        kind="rated",
    )
    units = ids(Unit, items, ["first_id", "second_id"])
    # Elsewhere a rater may have seen one item with other sides for another criterion.
    shown = columns(
        annotator_id=raters, unit_id=units, flipped=outputs[0] != outputs.min(axis=0), state="done"
    )
    key = ["annotator_id", "unit_id", "flipped"]
    shown["position"] = shown.groupby(key, sort=False).ngroup() + 1
    judgements = ratings[["tags", "comment", "seconds", "source"]].assign(
        assignment_id=ids(Assignment, shown, key), criterion_id=criteria, value=ratings["choice"]
    )
    studies.insert_rows(session, Judgement, studies.records(judgements))
