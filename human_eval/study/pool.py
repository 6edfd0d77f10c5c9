"""Sharing a study's items out, so that each gets a set number of ratings.

Without a cap, an annotator takes one of the least rated items that they have not seen. With a
cap that rule can leave the last vacancy on an item that the last annotator has already rated. So
the wanted ratings are laid out in a ring (every item once, then every item again) and cut into
shares of the cap's size, which therefore never hold an item twice. Each annotator has a seat, and
rates its share first. Whoever arrives after the last seat is given joins the idlest one, which is
how a drop-out's share gets finished.
"""

from collections.abc import Iterator
from datetime import timedelta
from math import ceil
from random import Random

from sqlalchemy.orm import Session

from human_eval.study.assignment import assignment_row
from storage.database import assignments, pools, studies
from storage.database.schema import Annotator, Assignment, Study, now
from storage.errors import InputError, counted

CLAIM = timedelta(minutes=30)  # after this, an unanswered item returns to the pool
MAX_ANNOTATORS = 10_000
_ITEMS_PER_CHECK = 4  # without a cap nobody knows who will stay, so checks come early


def size_notices(
    items: int, ratings_per_item: int, items_per_annotator: int | None, annotators: int
) -> list[str]:
    """Say how many annotators a pool needs, and whether those named are too few to fill it."""
    if not items:
        return []
    needed = _seats(items, ratings_per_item, items_per_annotator)
    if needed > MAX_ANNOTATORS:
        raise InputError(
            f"This pool would need {needed:,} annotators, and a study has at most "
            f"{MAX_ANNOTATORS:,}; ask for fewer ratings per item, or more items per annotator."
        )
    notice = f"The pool needs at least {counted(needed, 'annotator')}"
    if annotators >= needed:
        return [f"{notice}."]
    return [
        f"{notice}, and cannot be filled with the {annotators:,} named; add "
        f"{needed - annotators:,} more, or make an open link."
    ]


def has_room(session: Session, annotator: Annotator) -> bool:
    """Whether some item that the annotator has not seen still needs a rating."""
    pools.release_claims(session, now() - CLAIM)
    return not annotator.excluded and pools.fewest_ratings(session, annotator) is not None


def planned_total(session: Session, study: Study) -> int | None:
    """How many items each annotator is offered, checks included; not known without a cap."""
    if study.items_per_annotator is None:
        return None
    share = min(study.items_per_annotator, pools.size(session, study))
    return share + studies.unit_count(session, study, "check")


def next_item(session: Session, annotator: Annotator) -> Assignment | None:
    """The item in the annotator's hand, or else a new one. It is theirs for `CLAIM` from now."""
    item = assignments.first_in_state(session, annotator, "open")
    # A crowd worker who has finished comes back only to look up the completion code.
    if item is None and not (annotator.from_open_link and annotator.finished_at):
        item = _new_item(session, annotator)
    if item is not None:
        item.claimed_at = annotator.last_seen_at = now()
        annotator.finished_at = None
        pools.recount(session, [item.unit_id])
    elif assignments.last_position(session, annotator):
        annotator.finished_at = annotator.finished_at or now()
    return item


def _new_item(session: Session, annotator: Annotator) -> Assignment | None:
    study = annotator.study
    position = assignments.last_position(session, annotator) + 1
    checks = studies.unit_count(session, study, "check")
    checks_left = pools.unseen_checks(session, annotator)
    checks_had = checks - len(checks_left)
    items_had = position - 1 - checks_had
    more_items = items_had != study.items_per_annotator and has_room(session, annotator)
    rng = Random(f"{study.seed}/pool/{annotator.number}/{position}")
    if more_items:
        check_is_due = position in _check_positions(session, annotator, checks)
    else:  # an early end must not spare anyone their checks
        check_is_due = items_had > 0 and not annotator.excluded
    if checks_left and check_is_due:
        unit_id, flipped = rng.choice(checks_left), rng.random() < 0.5
    elif more_items:
        unit_id = _choose_unit(session, annotator, rng)
        flipped = pools.times_shown(session, unit_id) % 2 == 1
    else:
        return None
    item = Assignment(**assignment_row(annotator, unit_id, position, flipped))
    session.add(item)
    return item


def _check_positions(session: Session, annotator: Annotator, checks: int) -> list[int]:
    study = annotator.study
    items = min(study.items_per_annotator or checks * _ITEMS_PER_CHECK, pools.size(session, study))
    rng = Random(f"{study.seed}/checks/{annotator.number}")
    return rng.sample(range(1, items + checks + 1), checks)


def _choose_unit(session: Session, annotator: Annotator, rng: Random) -> int:
    """A vacant unit of the annotator's share, or else one of the least rated."""
    size = pools.size(session, annotator.study)
    for slots in _from_random_start(_share(session, annotator, size), size, rng):
        if unit_id := pools.first_vacancy(session, annotator, slots):
            return unit_id
    fewest = pools.fewest_ratings(session, annotator)
    return next(
        unit_id
        for slots in _from_random_start(range(size), size, rng)
        if (unit_id := pools.first_vacancy(session, annotator, slots, fewest))
    )


def _share(session: Session, annotator: Annotator, size: int) -> range:
    """The annotator's part of the ring. They are given a seat if they have none."""
    study = annotator.study
    cap, ratings = study.items_per_annotator, study.ratings_per_item or 0
    if cap is None or cap >= size:
        return range(0)
    if annotator.seat is None:
        given = pools.seats_given(session, study)
        free = given < _seats(size, ratings, cap)
        annotator.seat = given if free else pools.idlest_seat(session, study)
    start = (annotator.seat or 0) * cap
    return range(start, min(start + cap, size * ratings))


def _from_random_start(part: range, size: int, rng: Random) -> Iterator[range]:
    """The slots in a part of the ring, as runs that begin at a random one and go round."""
    if not part:
        return
    pivot = rng.choice(part)
    for start, stop in ((pivot, part.stop), (part.start, pivot)):
        first = start % size
        last = first + stop - start
        yield from filter(None, (range(first, min(last, size)), range(last - size)))


def _seats(items: int, ratings_per_item: int, cap: int | None) -> int:
    return ceil(items * ratings_per_item / min(cap or items, items))
