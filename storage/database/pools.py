"""Queries about a pool. Those made for each rating use an index, so a pool's size adds no time.

`Unit.taken` is derived from the assignments: call `recount` after changing any.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, Select, and_, case, exists, func, or_, select, update
from sqlalchemy.orm import Session

from storage.database.people import COUNTED
from storage.database.schema import ANNOTATOR, Annotator, Assignment, Question, Study, Unit

_ACTIVE = and_(COUNTED, Annotator.link_hash.is_not(None))


def size(session: Session, study: Study) -> int:
    """How many units the pool shares out."""
    last = session.scalar(select(func.max(Unit.slot)).filter_by(study_id=study.id))
    return 0 if last is None else last + 1


def recount(session: Session, unit_ids: Iterable[int] | Select[int]) -> None:
    """Count these units' ratings made or under way. Skipped and excluded work does not count."""
    session.flush()
    holds_a_place = or_(
        and_(COUNTED, Assignment.state == "done"), and_(_ACTIVE, Assignment.claimed_at.is_not(None))
    )
    taken = select(func.count()).select_from(Assignment).join(Annotator)
    taken = taken.where(Assignment.unit_id == Unit.id, holds_a_place)
    in_pool = update(Unit).where(Unit.id.in_(unit_ids), Unit.slot.is_not(None))
    session.connection().execute(in_pool.values(taken=taken.scalar_subquery()))


def recount_work_of(session: Session, annotator: Annotator) -> None:
    """Recount every unit that the annotator has been given."""
    recount(session, select(Assignment.unit_id).filter_by(annotator_id=annotator.id))


def release_claims(session: Session, before: datetime) -> None:
    """Return to their pools the items that were last shown before this time."""
    lapsed = session.scalars(select(Assignment).where(Assignment.claimed_at < before)).all()
    for item in lapsed:
        item.claimed_at = None
    if lapsed:
        recount(session, {item.unit_id for item in lapsed})


def fewest_ratings(session: Session, annotator: Annotator) -> int | None:
    """The lowest `taken` among the annotator's vacancies; none if they have no vacancy."""
    vacancies = select(Unit.taken).where(_vacant_for(annotator))
    return session.scalar(vacancies.order_by(Unit.taken).limit(1))


def first_vacancy(
    session: Session, annotator: Annotator, slots: range, taken: int | None = None
) -> int | None:
    """The id of the annotator's first vacant unit in these slots, with `taken` ratings if given."""
    vacancies = select(Unit.id).where(
        _vacant_for(annotator, taken), Unit.slot >= slots.start, Unit.slot < slots.stop
    )
    return session.scalar(vacancies.order_by(Unit.slot).limit(1))


def times_shown(session: Session, unit_id: int) -> int:
    """How many annotators have been given the unit."""
    shown = select(func.count()).select_from(Assignment).filter_by(unit_id=unit_id)
    return session.scalar(shown.join(Annotator).filter_by(role=ANNOTATOR)) or 0


def unseen_checks(session: Session, annotator: Annotator) -> Sequence[int]:
    """The attention checks that the annotator has not been given."""
    checks = select(Unit.id).filter_by(study_id=annotator.study_id, kind="check")
    return session.scalars(checks.where(_unseen_by(annotator)).order_by(Unit.id)).all()


def seats_given(session: Session, study: Study) -> int:
    """How many of the pool's shares have been given to someone."""
    last = session.scalar(select(func.max(Annotator.seat)).filter_by(study_id=study.id))
    return 0 if last is None else last + 1


def idlest_seat(session: Session, study: Study) -> int | None:
    """The unfinished share that nobody has worked on for the longest."""
    finished = func.count(case((and_(COUNTED, Annotator.finished_at.is_not(None)), 1)))
    last_seen = func.max(case((_ACTIVE, Annotator.last_seen_at)))
    seats = select(Annotator.seat).where(Annotator.study_id == study.id, Annotator.seat >= 0)
    seats = seats.group_by(Annotator.seat).order_by(finished > 0, last_seen.nulls_first())
    return session.scalar(seats.limit(1))


def short_items(session: Session, study: Study) -> Sequence[tuple[str, str, int]]:
    """The data set, item and number of finished ratings of each unit that needs more."""
    done = func.count(case((and_(COUNTED, Assignment.state == "done"), 1)))
    short = (
        select(Question.dataset, Question.item, done)
        .select_from(Unit)
        .join(Question, Question.id == Unit.question_id)
        .outerjoin(Assignment, Assignment.unit_id == Unit.id)
        .outerjoin(Annotator, Annotator.id == Assignment.annotator_id)
        .where(Unit.study_id == study.id, Unit.kind == "rated")
        .group_by(Unit.id, Question.id)
        .having(done < (study.ratings_per_item or 0))
    )
    return session.execute(short.order_by(Unit.id)).all()


def _vacant_for(annotator: Annotator, taken: int | None = None) -> ColumnElement[bool]:
    wanted = annotator.study.ratings_per_item or 0
    short = Unit.taken < wanted if taken is None else Unit.taken == taken
    return and_(Unit.study_id == annotator.study_id, short, _unseen_by(annotator))


def _unseen_by(annotator: Annotator) -> ColumnElement[bool]:
    return ~exists().where(Assignment.unit_id == Unit.id, Assignment.annotator_id == annotator.id)
