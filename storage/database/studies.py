"""Queries about whole studies."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from sqlalchemy import exists, func, insert, select
from sqlalchemy.orm import Session, selectinload

from storage.database.schema import Annotator, Assignment, Base, Output, Question, Study, Unit
from storage.errors import InputError, listing

Rows = Sequence[Mapping[str, Any]]


def all_studies(session: Session) -> Sequence[Study]:
    """Newest first."""
    return session.scalars(select(Study).order_by(Study.id.desc())).all()


def find_study(session: Session, name: str) -> Study:
    """The study of that name."""
    if study := session.scalar(select(Study).where(Study.name == " ".join(name.split()))):
        return study
    known = listing(study.name for study in all_studies(session))
    raise InputError(f"There is no study '{name}'; {f'use {known}' if known else 'create it'}.")


def check_name_is_free(session: Session, name: str) -> None:
    """A study is never overwritten."""
    if session.scalar(select(exists().where(Study.name == name))):
        raise InputError(f"A study named '{name}' exists; choose another name.")


def study_with_link(session: Session, link_hash: str) -> Study | None:
    """The study that an open link belongs to."""
    return session.scalar(select(Study).where(Study.link_hash == link_hash))


def lock(session: Session, study: Study) -> None:
    """Make other servers wait for this study. SQLite has one writer anyway."""
    if session.get_bind().dialect.name != "sqlite":
        session.refresh(study, with_for_update=True)


def insert_rows(session: Session, table: type[Base], rows: Rows) -> None:
    """Insert many rows at once."""
    if rows:
        session.execute(insert(Base.metadata.tables[table.__tablename__]), rows)


def insert_for_ids(session: Session, table: type[Base], rows: Rows) -> list[int]:
    """Insert many rows at once and return their ids in order."""
    columns = Base.metadata.tables[table.__tablename__]
    statement = insert(columns).returning(columns.c.id, sort_by_parameter_order=True)
    return list(session.scalars(statement, rows)) if rows else []


def insert_frame(session: Session, table: type[Base], frame: pd.DataFrame) -> list[int]:
    """Insert a DataFrame's rows and return their ids in order."""
    return insert_for_ids(session, table, records(frame))


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """A DataFrame's rows as plain Python values, with None for what is missing."""
    names = [str(name) for name in frame.columns]
    cells = frame.astype(object).where(frame.notna(), None)
    return [dict(zip(names, row, strict=True)) for row in cells.to_numpy().tolist()]


def unit_ids(session: Session, study: Study, *kinds: str) -> list[int]:
    """The study's units of these kinds."""
    wanted = select(Unit.id).where(Unit.study_id == study.id, Unit.kind.in_(kinds))
    return list(session.scalars(wanted.order_by(Unit.id)))


def unit_count(session: Session, study: Study, *kinds: str) -> int:
    """How many units of these kinds the study has."""
    wanted = select(func.count()).where(Unit.study_id == study.id, Unit.kind.in_(kinds))
    return session.scalar(wanted) or 0


def units_without_texts(session: Session, study: Study) -> Sequence[int]:
    """The units that have no summary to show, as imported ratings may not."""
    has_text = exists().where(Output.id.in_([Unit.first_id, Unit.second_id]), Output.text != "")
    return session.scalars(select(Unit.id).where(Unit.study_id == study.id, ~has_text)).all()


def question_counts(session: Session, study: Study) -> dict[str, int]:
    """Questions by data set."""
    counts = select(Question.dataset, func.count()).where(Question.study_id == study.id)
    rows = session.execute(counts.group_by(Question.dataset).order_by(func.min(Question.id)))
    return {dataset: count for dataset, count in rows}


def has_answers(session: Session, study: Study) -> bool:
    """Whether anything has been rated or skipped."""
    answered = select(Assignment.id).join(Annotator).where(Annotator.study_id == study.id)
    return session.scalar(answered.where(Assignment.state != "open").limit(1)) is not None


def studies_being_rated(session: Session) -> Sequence[Study]:
    """The studies, with their systems, that someone may still rate. The example is left out."""
    is_open = (Study.origin == "created") & Study.closed_at.is_(None)
    rated = select(Study).where(Study.origin != "example", is_open | Study.adjudicating)
    return session.scalars(rated.options(selectinload(Study.systems))).all()


def first_outputs(session: Session, study: Study, questions: int) -> list[tuple[str, str]]:
    """The texts of a few of the study's questions, each beside every system's summary of it."""
    first = select(Question.id).where(Question.study_id == study.id, Question.text != "")
    first = first.order_by(Question.dataset, Question.item).limit(questions)
    rows = select(Question.text, Output.text).join(Output).where(Question.id.in_(first))
    return [(asked, summary) for asked, summary in session.execute(rows) if asked and summary]
