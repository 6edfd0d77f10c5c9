"""Queries about an earlier study, on whose design a new one is made."""

from statistics import median

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from storage.database.schema import ANNOTATOR, Annotator, Assignment, Judgement, Question, Study


def asked_questions(session: Session, study: Study) -> list[str]:
    """The texts of the study's questions."""
    texts = session.scalars(select(Question.text).where(Question.study_id == study.id))
    return [text for text in texts if text]


def median_seconds(session: Session, study: Study) -> float | None:
    """How long its annotators took for an item, if they have rated any."""
    seconds = session.scalars(
        select(func.max(Judgement.seconds))
        .select_from(Annotator)
        .join(Assignment, Assignment.annotator_id == Annotator.id)
        .join(Judgement, Judgement.assignment_id == Assignment.id)
        .where(Annotator.study_id == study.id, Annotator.role == ANNOTATOR, ~Annotator.excluded)
        .where(Assignment.state == "done", Judgement.seconds > 0)
        .group_by(Assignment.id)
    ).all()
    return median(float(value or 0) for value in seconds) if seconds else None
