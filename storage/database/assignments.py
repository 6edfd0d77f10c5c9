"""Queries about one annotator's work. Each reads only that annotator's or study's rows."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import and_, case, func, or_, select
from sqlalchemy.orm import Session, joinedload

from storage.database.schema import Annotator, Assignment, Judgement, Study, Unit


@dataclass(frozen=True)
class Vacancy:
    """A unit of a pool that still needs ratings."""

    unit_id: int
    taken: int  # ratings made or under way
    shown: int  # all assignments so far


def annotator_with_link(session: Session, link_hash: str) -> Annotator | None:
    """The annotator that a personal link belongs to."""
    found = select(Annotator).where(Annotator.link_hash == link_hash)
    return session.scalar(found.options(joinedload(Annotator.study)))


def assignment_at(session: Session, annotator: Annotator, position: int) -> Assignment | None:
    """The annotator's own item at this position."""
    found = select(Assignment).filter_by(annotator_id=annotator.id, position=position)
    return session.scalar(found)


def first_in_state(session: Session, annotator: Annotator, state: str) -> Assignment | None:
    """The annotator's earliest open, done or skipped item."""
    found = select(Assignment).filter_by(annotator_id=annotator.id, state=state)
    return session.scalar(found.order_by(Assignment.position).limit(1))


def state_counts(session: Session, annotator: Annotator) -> dict[str, int]:
    """How many of the annotator's items are open, done and skipped."""
    counts = select(Assignment.state, func.count()).filter_by(annotator_id=annotator.id)
    found = {state: count for state, count in session.execute(counts.group_by(Assignment.state))}
    return {"open": 0, "done": 0, "skipped": 0} | found


def units_seen(session: Session, annotator: Annotator) -> set[int]:
    """The units that the annotator has had."""
    return set(session.scalars(select(Assignment.unit_id).filter_by(annotator_id=annotator.id)))


def current_judgements(session: Session, assignment: Assignment) -> dict[int | None, Judgement]:
    """The latest judgement for each criterion."""
    history = select(Judgement).filter_by(assignment_id=assignment.id).order_by(Judgement.id)
    return {judgement.criterion_id: judgement for judgement in session.scalars(history)}


def vacancies(session: Session, study: Study, claimed_since: datetime) -> list[Vacancy]:
    """Units short of ratings. Skipped, abandoned and excluded work does not count."""
    under_way = and_(
        Assignment.state == "open",
        Assignment.claimed_at >= claimed_since,
        Annotator.link_hash.is_not(None),
    )
    counts = and_(~Annotator.excluded, or_(Assignment.state == "done", under_way))
    taken = func.count(case((counts, 1)))
    short = (
        select(Unit.id, taken, func.count(Assignment.id))
        .outerjoin(Assignment, Assignment.unit_id == Unit.id)
        .outerjoin(Annotator, Annotator.id == Assignment.annotator_id)
        .where(Unit.study_id == study.id, Unit.kind == "rated")
        .group_by(Unit.id)
        .having(taken < study.ratings_per_item)
        .order_by(Unit.id)
    )
    return [Vacancy(*row) for row in session.execute(short)]
