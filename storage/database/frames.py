"""A study's rows as DataFrames, for reports."""

from typing import Any

import pandas as pd
from sqlalchemy import Select, case, func, select
from sqlalchemy.orm import Session, aliased

from storage.database.schema import (
    Annotator,
    Assignment,
    Judgement,
    Output,
    Question,
    Study,
    System,
    Unit,
)


def unit_frame(session: Session, study: Study) -> pd.DataFrame:
    """Each unit with its question, and its outputs as sides A and B stand when not flipped."""
    first, second = aliased(Output), aliased(Output)
    first_system, second_system = aliased(System), aliased(System)
    return _frame(
        session,
        select(
            Unit.id.label("unit"),
            Unit.kind,
            Question.dataset,
            Question.item,
            func.coalesce(Question.text, "").label("question"),
            first_system.name.label("system_a"),
            func.coalesce(second_system.name, "").label("system_b"),
            func.coalesce(first.text, "").label("summary_a"),
            func.coalesce(second.text, "").label("summary_b"),
        )
        .select_from(Unit)
        .join(Question, Question.id == Unit.question_id)
        .join(first, first.id == Unit.first_id)
        .join(first_system, first_system.id == first.system_id)
        .outerjoin(second, second.id == Unit.second_id)
        .outerjoin(second_system, second_system.id == second.system_id)
        .where(Unit.study_id == study.id)
        .order_by(Unit.id),
    ).astype({"unit": int})


def judgement_frame(session: Session, study: Study) -> pd.DataFrame:
    """The latest judgement of each assignment and criterion, in the order first given."""
    history = _frame(
        session,
        select(
            Judgement.id,
            Judgement.assignment_id.label("assignment"),
            func.coalesce(Judgement.criterion_id, 0).label("criterion"),
            Assignment.annotator_id.label("annotator"),
            Assignment.unit_id.label("unit"),
            Assignment.flipped,
            Assignment.state,
            Judgement.value.label("choice"),
            Judgement.tags,
            Judgement.comment,
            Judgement.seconds,
            Judgement.source,
        )
        .select_from(Annotator)
        .join(Assignment, Assignment.annotator_id == Annotator.id)
        .join(Judgement, Judgement.assignment_id == Assignment.id)
        .where(Annotator.study_id == study.id),
    ).astype({"id": int, "unit": int, "flipped": bool, "seconds": float})
    key = ["assignment", "criterion"]
    history = history.sort_values("id")
    history["id"] = history.groupby(key)["id"].transform("first")
    return history.drop_duplicates(key, keep="last").sort_values("id").drop(columns="id")


def progress_frame(session: Session, study: Study) -> pd.DataFrame:
    """Each annotator's numbers of done, skipped and assigned items, by annotator id."""
    return _frame(
        session,
        select(
            Annotator.id,
            func.count(case((Assignment.state == "done", 1))).label("done"),
            func.count(case((Assignment.state == "skipped", 1))).label("skipped"),
            func.count(Assignment.id).label("assigned"),
        )
        .outerjoin(Assignment, Assignment.annotator_id == Annotator.id)
        .where(Annotator.study_id == study.id)
        .group_by(Annotator.id),
    ).set_index("id")


def _frame(session: Session, query: Select[*tuple[Any, ...]]) -> pd.DataFrame:
    rows = session.connection().execute(query)
    return pd.DataFrame(list(map(tuple, rows)), columns=list(rows.keys()))
