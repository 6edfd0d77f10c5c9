"""A study as plain tables that name no person: what a report rests on and an archive holds.

Left out are names, links, backgrounds, dates, answers that were later changed, and everyone who
answered nothing.
"""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd
from sqlalchemy import Column, ColumnElement, Text, select
from sqlalchemy.orm import Session

from storage.database import pools, studies
from storage.database.schema import (
    Acceptance,
    Annotator,
    Assignment,
    Base,
    Criterion,
    Judgement,
    MetricScore,
    Note,
    Output,
    Question,
    Study,
    System,
    Unit,
    now,
)

Snapshot = dict[str, pd.DataFrame]

# Each table's columns beside its id. A table comes after those that it refers to.
_TABLES: dict[type[Base], str] = {
    Study: "name protocol origin instructions consent background_question recruitment pay approval "
    "seed sampled_from planned_annotators ratings_per_item items_per_annotator",
    Note: "study_id kind text rows",
    Criterion: "study_id name description",
    System: "study_id name",
    Question: "study_id dataset item row_id text reference",
    Output: "question_id system_id text",
    MetricScore: "output_id metric value",
    Unit: "study_id question_id first_id second_id kind decoy slot",
    Annotator: "study_id number name role excluded",
    Acceptance: "annotator_id text",
    Assignment: "annotator_id unit_id position flipped state",
    Judgement: "assignment_id criterion_id value tags comment better_summary seconds weight source",
}
COLUMNS: dict[str, list[Column[Any]]] = {
    model.__tablename__: [
        Base.metadata.tables[model.__tablename__].c[name] for name in ["id", *names.split()]
    ]
    for model, names in _TABLES.items()
}


def take_snapshot(
    session: Session, study: Study, pseudonym: Callable[[Annotator], str]
) -> Snapshot:
    """The study's tables, with its annotators under their pseudonyms."""
    snapshot = {}
    for name, condition in _conditions(study).items():
        columns = COLUMNS[name]
        rows = session.connection().execute(select(*columns).where(condition).order_by(columns[0]))
        snapshot[name] = as_frame(name, list(map(tuple, rows)))
    names = {annotator.id: pseudonym(annotator) for annotator in study.annotators}
    snapshot["annotator"]["name"] = snapshot["annotator"]["id"].map(names).astype(object)
    snapshot["judgement"] = _current(snapshot["judgement"], snapshot["assignment"])
    return snapshot


def as_frame(name: str, rows: list[tuple[Any, ...]]) -> pd.DataFrame:
    """One table's rows, with the same types whether it is empty or not."""
    columns = COLUMNS[name]
    frame = pd.DataFrame(rows, columns=[column.name for column in columns], dtype=object)
    # Texts stay Python strings, so that a question's many ratings share one copy of it.
    typed = [column for column in columns if not isinstance(column.type, Text)]
    types: dict[str, Any] = {column.name: column.type.python_type for column in typed}
    nullable = {c.name: "Int64" for c in typed if c.nullable and types[c.name] is int}
    return frame.astype(types | nullable)


def references(name: str) -> Iterator[tuple[str, str]]:
    """Each column of a table that holds ids, and the table whose ids they are."""
    for column in COLUMNS[name]:
        for key in column.foreign_keys:
            yield column.name, key.column.table.name


def store_snapshot(session: Session, name: str, snapshot: Snapshot) -> None:
    """Store the tables as a new, closed study."""
    studies.check_name_is_free(session, name)
    snapshot = snapshot | {"study": snapshot["study"].assign(name=name, closed_at=now())}
    new_ids: dict[str, dict[int, int]] = {}
    for model in _TABLES:
        table = model.__tablename__
        rows = snapshot[table]
        moved = {c: rows[c].map(new_ids[to]).astype("Int64") for c, to in references(table)}
        stored = studies.insert_frame(session, model, rows.assign(**moved).drop(columns="id"))
        new_ids[table] = dict(zip(rows["id"], stored, strict=True))
    (study_id,) = new_ids["study"].values()
    pools.recount(session, select(Unit.id).filter_by(study_id=study_id))


def _conditions(study: Study) -> dict[str, ColumnElement[bool]]:
    questions = select(Question.id).filter_by(study_id=study.id)
    outputs = select(Output.id).where(Output.question_id.in_(questions))
    annotators = select(Annotator.id).filter_by(study_id=study.id)
    answered = Assignment.annotator_id.in_(annotators) & (Assignment.state != "open")
    taking_part = select(Assignment.annotator_id).where(answered)
    return {
        "study": Study.id == study.id,
        "note": Note.study_id == study.id,
        "criterion": Criterion.study_id == study.id,
        "system": System.study_id == study.id,
        "question": Question.study_id == study.id,
        "output": Output.question_id.in_(questions),
        "metric_score": MetricScore.output_id.in_(outputs),
        "unit": Unit.study_id == study.id,
        "annotator": Annotator.id.in_(taking_part),
        "acceptance": Acceptance.annotator_id.in_(taking_part),
        "assignment": answered,
        "judgement": Judgement.assignment_id.in_(select(Assignment.id).where(answered)),
    }


def _current(history: pd.DataFrame, assignments: pd.DataFrame) -> pd.DataFrame:
    """The latest judgement of each assignment and criterion, in the order first given."""
    key = ["assignment_id", "criterion_id"]
    skipped = history["assignment_id"].isin(assignments.query("state == 'skipped'")["id"])
    history = history[skipped == history["criterion_id"].isna()]  # a later rating replaces a skip
    history = history.assign(id=history.groupby(key, dropna=False)["id"].transform("first"))
    return history.drop_duplicates(key, keep="last").sort_values("id", ignore_index=True)
