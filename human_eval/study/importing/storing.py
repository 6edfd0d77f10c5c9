"""Storing imported ratings as a new study, or a model judge's beside an existing study's."""

import re
from collections.abc import Iterable, Mapping
from itertools import count

import numpy as np
import pandas as pd
from sqlalchemy.orm import Session

from human_eval.study.changes import Change, left_out
from human_eval.study.creation import new_study
from human_eval.study.importing.ratings import DEFAULT_CRITERION, Ratings
from human_eval.study.labels import QUESTION
from human_eval.study.outputs_table import respaced
from human_eval.study.protocols import BEST_WORST, PREFERENCE
from storage.database import frames, studies
from storage.database.schema import (
    ANNOTATOR,
    MODEL_JUDGE,
    Annotator,
    Assignment,
    Base,
    Criterion,
    Judgement,
    Output,
    Question,
    Study,
    Unit,
    now,
)
from storage.errors import InputError, listing
from storage.tables.names import name_key, name_keys
from storage.tables.table import row_numbers


def store_as_study(session: Session, name: str, ratings: Ratings) -> None:
    """Make a closed study of the ratings."""
    frame, paired = ratings.frame, ratings.protocol.paired
    sides = ["a", "b"] if paired else ["a"]
    systems = pd.concat([frame[f"system_{side}"] for side in sides]).unique().tolist()
    study = new_study(session, name, ratings.protocol, "imported", systems)
    study.closed_at, study.notes = now(), [change.note() for change in ratings.changes]
    system_ids = {system.name: system.id for system in study.systems}

    def columns(**values: object) -> pd.DataFrame:
        return pd.DataFrame(values, index=frame.index)

    named = columns(study_id=study.id, name=frame["criterion"])
    criteria = _insert_once(session, Criterion, named, ["name"])
    asked = frame[QUESTION].assign(
        study_id=study.id, text=frame["question"], row_id=frame["row_id"].replace("", None)
    )
    questions = _insert_once(session, Question, asked, QUESTION)
    written = pd.concat(
        columns(
            question_id=questions,
            system_id=frame[f"system_{side}"].map(system_ids),
            text=frame[f"summary_{side}"],
        )
        for side in sides
    )
    outputs = _insert_once(session, Output, written, ["question_id", "system_id"])
    outputs = outputs.reshape(len(sides), -1)
    items = columns(
        study_id=study.id,
        question_id=questions,
        first_id=outputs.min(axis=0),
        second_id=outputs.max(axis=0) if paired else None,
        kind="rated",
    )
    units = _insert_once(session, Unit, items, ["first_id", "second_id"])
    placed = frame.assign(unit=units, flipped=outputs[0] != outputs.min(axis=0), criterion=criteria)
    _store_judgements(session, study, placed, _rater_numbers(frame))


def store_beside(session: Session, study: Study, ratings: Ratings) -> tuple[int, list[Change]]:
    """Add model judges' ratings to a study. Returns how many were stored, and what was left out."""
    studies.lock(session, study)
    frame = _in_protocol_of(study, ratings)
    taken = {name_key(annotator.name) for annotator in study.annotators}
    if known := [name for name in frame["rater"].unique() if name_key(name) in taken]:
        raise InputError(f"'{study.name}' already has a rater '{known[0]}'; name the judge anew.")
    criteria = {criterion.name: criterion.id for criterion in study.criteria}
    if len(criteria) == 1:
        criteria.setdefault(DEFAULT_CRITERION, study.criteria[0].id)
    systems = {system.name: system.name for system in study.systems} | {"": ""}
    frame = frame.assign(
        criterion=_looked_up(study, frame["criterion"], criteria, "criterion"),
        system_a=_looked_up(study, frame["system_a"], systems, "system"),
        system_b=_looked_up(study, frame["system_b"], systems, "system"),
    )
    placed = _on_units(ratings.source, frame, frames.unit_frame(session, study))
    absent = placed["unit"].isna()
    if absent.all():
        raise InputError(
            f"{ratings.source} rates no item of '{study.name}'; give each row the question's "
            "text, or its item as the study's reports name it."
        )
    placed = placed[~absent].astype({"unit": int, "flipped": bool})
    first = max((annotator.number for annotator in study.annotators), default=0) + 1
    numbers = dict(zip(placed["rater"].unique(), count(first)))
    _store_judgements(session, study, placed, numbers)
    reason = "because annotators are not shown that item"
    return len(placed), left_out(frame["row"].to_numpy()[absent], reason, "rating")


def _in_protocol_of(study: Study, ratings: Ratings) -> pd.DataFrame:
    frame = ratings.frame
    if ratings.protocol is PREFERENCE and study.protocol == BEST_WORST.name:
        signs = pd.Series(np.sign(frame["value"].astype(float)), frame.index)
        return frame.assign(value=signs.map({1: "A", 0: "tie", -1: "B"}))
    if ratings.protocol.name != study.protocol:
        raise InputError(
            f"{ratings.source} holds {ratings.protocol.name} answers, but '{study.name}' is a "
            f"{study.protocol} study; have the judge answer as the annotators do."
        )
    return frame


def _looked_up(
    study: Study, names: "pd.Series[str]", known: Mapping[str, object], what: str
) -> pd.Series:
    found = name_keys(names).map({name_key(name): value for name, value in known.items()})
    if found.isna().any():
        raise InputError(
            f"'{study.name}' has no {what} '{names[found.isna()].iloc[0]}'; give each row one of "
            f"{listing(filter(None, known))}."
        )
    return found


def _on_units(source: str, frame: pd.DataFrame, units: pd.DataFrame) -> pd.DataFrame:
    """The ratings with their `unit` and whether it was `flipped`; NaN where there is none."""
    units = units.loc[
        units["kind"] == "rated", ["unit", *QUESTION, "question", "system_a", "system_b"]
    ]
    has_texts = (frame["question"] != "").all() and (units["question"] != "").all()
    by_text = has_texts or frame["numbered_here"].any()
    by_dataset = (frame["dataset"] != "").any() and (units["dataset"] != "").any()

    def keyed(rows: pd.DataFrame) -> pd.DataFrame:
        key = respaced(rows["question"]) if by_text else name_keys(rows["item"])
        return rows.assign(key=name_keys(rows["dataset"]) + "\n" + key if by_dataset else key)

    key = ["key", "system_a", "system_b"]
    shown = keyed(units)[[*key, "unit"]]
    swapped = shown.rename(columns={"system_a": "system_b", "system_b": "system_a"})
    both = pd.concat([shown.assign(flipped=False), swapped.assign(flipped=True)])
    placed = keyed(frame).reset_index(drop=True).reset_index().merge(both, on=key, how="left")
    if len(rows := placed.loc[placed["index"].duplicated(), "row"].unique()):
        raise InputError(
            f"{source}, {row_numbers(rows)}: several of the study's questions fit; add a column "
            "'dataset'."
        )
    return placed


def _rater_numbers(frame: pd.DataFrame) -> dict[str, int]:
    """Pseudonyms from an export stay as they are; other raters follow, and model judges last."""
    names: Iterable[str] = frame.sort_values("by_model", kind="stable")["rater"].unique()
    kept = {name: int(name[1:]) for name in names if re.fullmatch("R[1-9][0-9]{0,5}", name)}
    others = (name for name in names if name not in kept)
    return kept | dict(zip(others, count(max(kept.values(), default=0) + 1)))


def _store_judgements(
    session: Session, study: Study, frame: pd.DataFrame, numbers: Mapping[str, int]
) -> None:
    people = frame[["excluded"]].assign(
        study_id=study.id,
        name=frame["rater"],
        number=frame["rater"].map(numbers),
        role=np.where(frame["by_model"], MODEL_JUDGE, ANNOTATOR),
    )
    # Elsewhere a rater may have seen one item with other sides for another criterion.
    shown = frame[["flipped"]].assign(
        annotator_id=_insert_once(session, Annotator, people, ["name"]),
        unit_id=frame["unit"],
        state="done",
    )
    key = ["annotator_id", "unit_id", "flipped"]
    shown["position"] = shown.groupby(key, sort=False).ngroup() + 1
    judgements = frame[["value", "tags", "comment", "better_summary", "seconds", "source"]].assign(
        assignment_id=_insert_once(session, Assignment, shown, key),
        criterion_id=frame["criterion"],
        weight=frame["weight"].fillna(1.0),
    )
    studies.insert_rows(session, Judgement, studies.records(judgements))


def _insert_once(
    session: Session, table: type[Base], rows: pd.DataFrame, key: list[str]
) -> np.ndarray:
    """Insert the first row of each key, and give every row the id of its key."""
    stored = studies.insert_frame(session, table, rows.drop_duplicates(key))
    return np.array(stored)[rows.groupby(key, sort=False, dropna=False).ngroup()]
