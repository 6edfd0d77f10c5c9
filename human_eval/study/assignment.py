"""Giving an annotator a fixed list of items, in an order of their own."""

from collections.abc import Mapping
from random import Random

from sqlalchemy.orm import Session

from human_eval.study.protocols import protocol_named
from storage.database import assignments, studies
from storage.database.schema import ANNOTATOR, Annotator, Assignment


def shares_a_pool(annotator: Annotator) -> bool:
    """Whether the annotator's items come from a pool, one at a time, and not from a fixed list."""
    return annotator.role == ANNOTATOR and annotator.study.ratings_per_item is not None


def rates_everything(annotator: Annotator) -> bool:
    """Whether the annotator's list is the whole study."""
    study = annotator.study
    return annotator.role == ANNOTATOR and not study.ratings_per_item and study.origin != "imported"


def assign_everything(session: Session, annotator: Annotator) -> None:
    """Give the annotator every item and attention check that they do not have yet.

    Units are stored with balanced sides, so flipping all of them for every other annotator keeps
    each annotator balanced and makes an item's sides alternate.
    """
    study = annotator.study
    rng = Random(f"{study.seed}/order/{annotator.number}")
    flipped = dict.fromkeys(studies.unit_ids(session, study, "rated"), annotator.number % 2 == 0)
    flipped |= {unit: rng.random() < 0.5 for unit in studies.unit_ids(session, study, "check")}
    append_items(session, annotator, flipped, rng)


def append_items(
    session: Session, annotator: Annotator, flipped: Mapping[int, bool], rng: Random
) -> None:
    """Add the units that are new to the annotator, in random order. `flipped` has their sides."""
    had = assignments.unit_ids_of(session, annotator)
    new = [unit_id for unit_id in flipped if unit_id not in had]
    first = assignments.last_position(session, annotator) + 1
    rows = [
        assignment_row(annotator, unit_id, position, flipped[unit_id])
        for position, unit_id in enumerate(rng.sample(new, len(new)), first)
    ]
    studies.insert_rows(session, Assignment, rows)


def assignment_row(
    annotator: Annotator, unit_id: int, position: int, flipped: bool
) -> dict[str, int]:
    """The columns of an assignment. Only a pair of summaries can be flipped."""
    return {
        "annotator_id": annotator.id,
        "unit_id": unit_id,
        "position": position,
        "flipped": flipped and protocol_named(annotator.study.protocol).paired,
    }
