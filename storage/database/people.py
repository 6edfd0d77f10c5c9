"""Queries about all of a study's annotators."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from sqlalchemy import and_, func, select
from sqlalchemy.orm import Session, selectinload

from storage.database.schema import ANNOTATOR, Annotator, Assignment, Judgement, Study, Unit

# The annotators whose ratings count in scores and fill a pool.
COUNTED = and_(Annotator.role == ANNOTATOR, ~Annotator.excluded)


def ids_by_name(session: Session, study: Study) -> dict[str, int]:
    """Everyone's id, without the cost of loading their rows."""
    everyone = select(Annotator.name, Annotator.id).filter_by(study_id=study.id)
    return dict(session.execute(everyone.order_by(Annotator.number)).all())


def last_number(session: Session, study: Study) -> int:
    """The highest number that an annotator of the study has."""
    return session.scalar(select(func.max(Annotator.number)).filter_by(study_id=study.id)) or 0


def with_acceptances(session: Session, study: Study) -> Sequence[Annotator]:
    """Everyone, with the consent texts that they accepted."""
    everyone = select(Annotator).filter_by(study_id=study.id).order_by(Annotator.number)
    return session.scalars(everyone.options(selectinload(Annotator.acceptances))).all()


def state_counts(session: Session, study: Study) -> dict[int, Counter[str]]:
    """How many items are open, done and skipped, by annotator id."""
    key = (Assignment.annotator_id, Assignment.state)
    rows = select(*key, func.count()).join(Annotator).where(Annotator.study_id == study.id)
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for annotator_id, state, count in session.execute(rows.group_by(*key)):
        counts[annotator_id][state] = count
    return counts


def counted_ratings(session: Session, study: Study) -> Sequence[tuple[int, int | None, bool, str]]:
    """The unit, criterion, flipping and value of each current rating by a counted annotator."""
    latest = (
        select(func.max(Judgement.id))
        .join(Assignment)
        .join(Annotator)
        .where(Annotator.study_id == study.id, COUNTED, Judgement.criterion_id.is_not(None))
        .group_by(Judgement.assignment_id, Judgement.criterion_id)
    )
    ratings = (
        select(Assignment.unit_id, Judgement.criterion_id, Assignment.flipped, Judgement.value)
        .select_from(Judgement)
        .join(Assignment)
        .join(Unit)
        .where(Judgement.id.in_(latest), Unit.kind == "rated")
    )
    return session.execute(ratings).all()
