"""Queries about one annotator's work. Each reads only that annotator's rows."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session, joinedload

from storage.database.schema import Annotator, Assignment, Judgement, Question, Unit


def assignment_at(session: Session, annotator: Annotator, position: int) -> Assignment | None:
    """The annotator's own item at this position."""
    found = select(Assignment).filter_by(annotator_id=annotator.id, position=position)
    return session.scalar(found)


def first_in_state(session: Session, annotator: Annotator, state: str) -> Assignment | None:
    """The annotator's earliest open, done or skipped item."""
    found = select(Assignment).filter_by(annotator_id=annotator.id, state=state)
    return session.scalar(found.order_by(Assignment.position).limit(1))


def last_position(session: Session, annotator: Annotator) -> int:
    """How many items the annotator has been given."""
    last = select(func.max(Assignment.position)).filter_by(annotator_id=annotator.id)
    return session.scalar(last) or 0


def state_counts(session: Session, annotator: Annotator) -> Counter[str]:
    """How many of the annotator's items are open, done and skipped."""
    counts = select(Assignment.state, func.count()).filter_by(annotator_id=annotator.id)
    return Counter({state: n for state, n in session.execute(counts.group_by(Assignment.state))})


def rated_count(session: Session, annotator: Annotator) -> int:
    """How many items the annotator has rated, not counting attention checks."""
    done = select(func.count()).select_from(Assignment)
    done = done.filter_by(annotator_id=annotator.id, state="done")
    return session.scalar(done.join(Unit).where(Unit.kind == "rated")) or 0


def unit_ids_of(session: Session, annotator: Annotator) -> set[int]:
    """The units that the annotator has been given."""
    return set(session.scalars(select(Assignment.unit_id).filter_by(annotator_id=annotator.id)))


def answered_items(
    session: Session, annotator: Annotator, characters: int
) -> Sequence[tuple[int, str, str]]:
    """The position, the start of the question and the state of each item rated or skipped."""
    start = func.substr(func.coalesce(Question.text, ""), 1, characters)
    items = (
        select(Assignment.position, start, Assignment.state)
        .join(Unit, Unit.id == Assignment.unit_id)
        .join(Question, Question.id == Unit.question_id)
        .where(Assignment.annotator_id == annotator.id, Assignment.state != "open")
    )
    return session.execute(items.order_by(Assignment.position)).all()


def current_judgements(session: Session, assignment: Assignment) -> dict[int | None, Judgement]:
    """The latest judgement for each criterion."""
    history = select(Judgement).filter_by(assignment_id=assignment.id).order_by(Judgement.id)
    return {judgement.criterion_id: judgement for judgement in session.scalars(history)}


def annotator_with_link(session: Session, link_hash: str) -> Annotator | None:
    """The annotator that a personal link belongs to."""
    found = select(Annotator).where(Annotator.link_hash == link_hash)
    return session.scalar(found.options(joinedload(Annotator.study)))
