"""Who rates what, in which order and with which sides."""

from datetime import timedelta
from random import Random

from sqlalchemy.orm import Session

from human_eval.study.protocols import protocol_named
from storage.database import assignments, studies
from storage.database.schema import Annotator, Assignment, now

CLAIM = timedelta(minutes=30)  # after this, an unanswered item returns to the pool
_CHECK_EVERY = 5


def plan_items(session: Session, annotator: Annotator) -> None:
    """Outside a pool, give the annotator every item, in an order of their own.

    Units are stored with balanced sides, so flipping all of them for every other annotator keeps
    each annotator balanced and makes an item's sides alternate.
    """
    study = annotator.study
    if study.ratings_per_item:
        return
    rng = Random(f"{study.seed}/order/{annotator.number}")
    flipped = dict.fromkeys(studies.unit_ids(session, study, "rated"), annotator.number % 2 == 0)
    flipped |= {unit: rng.random() < 0.5 for unit in studies.unit_ids(session, study, "check")}
    rows = [
        _assignment(annotator, unit, n, flipped[unit])
        for n, unit in enumerate(rng.sample(list(flipped), len(flipped)), start=1)
    ]
    studies.insert_rows(session, Assignment, rows)


def next_item(session: Session, annotator: Annotator) -> Assignment | None:
    """The annotator's first unanswered item. In a pool, a new one is claimed if there is none."""
    item = assignments.first_in_state(session, annotator, "open")
    if annotator.study.ratings_per_item and (item := item or _claim(session, annotator)):
        item.claimed_at = now()
    return item


def _claim(session: Session, annotator: Annotator) -> Assignment | None:
    study = annotator.study
    seen = assignments.units_seen(session, annotator)
    checks = studies.unit_ids(session, study, "check")
    had = len(seen.difference(checks))
    if annotator.excluded or had == study.items_per_annotator:
        return None
    free = [
        v for v in assignments.vacancies(session, study, now() - CLAIM) if v.unit_id not in seen
    ]
    if not free:
        return None
    position = len(seen) + 1
    rng = Random(f"{study.seed}/pool/{annotator.number}/{position}")
    unseen_checks = [unit for unit in checks if unit not in seen]
    if unseen_checks and position % _CHECK_EVERY == 2:
        unit, flipped = unseen_checks[0], rng.random() < 0.5
    else:
        # The least rated first, so that a study that stops early still covers its sample.
        chosen = min(free, key=lambda vacancy: (vacancy.taken, rng.random()))
        unit, flipped = chosen.unit_id, chosen.shown % 2 == 1
    item = Assignment(**_assignment(annotator, unit, position, flipped))
    session.add(item)
    session.flush()
    return item


def _assignment(annotator: Annotator, unit: int, position: int, flipped: bool) -> dict[str, int]:
    """A summary that is graded alone has no other side to go to."""
    flipped = flipped and protocol_named(annotator.study.protocol).paired
    return {"annotator_id": annotator.id, "unit_id": unit, "position": position, "flipped": flipped}
