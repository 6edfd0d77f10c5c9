"""Sending the items on which annotators disagree to a third person."""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from sqlalchemy.orm import Session

from human_eval.study import annotators, assignment, protocols
from human_eval.study.access import Links
from storage.database import people, studies
from storage.database.connection import Database
from storage.database.schema import ADJUDICATOR, Annotator, Study
from storage.errors import InputError, counted


@dataclass(frozen=True)
class Adjudication:
    """What the owner should know, and the adjudicators' links."""

    notices: list[str]
    links: dict[str, str | None]


def adjudicate(
    database: Database, links: Links, study_name: str, names: Sequence[str]
) -> Adjudication:
    """Give each of these people the disputed items that they do not have yet.

    They rate as annotators do, without seeing anyone's answers, even if the study is closed.
    """
    if not names:
        raise InputError("Give at least one adjudicator's name.")
    with database.writing() as session:
        study = studies.find_study(session, study_name)
        studies.lock(session, study)
        disputed = _disputed_units(session, study)
        if not disputed:
            return Adjudication([f"No item of '{study.name}' is in dispute."], {})
        if study.origin == "imported":
            _prepare_imported(session, study, disputed)
        adjudicators = _adjudicators(session, links, study, names)
        rng = Random(secrets.randbits(64) if study.seed is None else f"{study.seed}/adjudication")
        for person in adjudicators:
            flipped = {unit_id: rng.random() < 0.5 for unit_id in sorted(disputed)}
            assignment.append_items(session, person, flipped, rng)
        study.adjudicating = True
    verb = "is" if len(disputed) == 1 else "are"
    notice = f"{counted(len(disputed), 'item')} {verb} in dispute; adjudicate again to add more."
    return Adjudication([notice], {person.name: links.personal(person) for person in adjudicators})


def _disputed_units(session: Session, study: Study) -> set[int]:
    protocol = protocols.protocol_named(study.protocol)
    points = defaultdict(list)
    for unit_id, criterion_id, flipped, value in people.counted_ratings(session, study):
        points[unit_id, criterion_id].append(protocol.points(value) * (-1 if flipped else 1))
    return {
        unit_id
        for (unit_id, _), given in points.items()
        if protocol.in_dispute(min(given), max(given))
    }


def _prepare_imported(session: Session, study: Study, disputed: set[int]) -> None:
    """Imported ratings come with no wording for the rating page, and may come with no texts."""
    if disputed.intersection(studies.units_without_texts(session, study)):
        raise InputError(
            f"'{study.name}' has no texts to show an adjudicator; import the ratings again with "
            "their questions and summaries."
        )
    study.instructions = study.instructions or protocols.protocol_named(study.protocol).instructions
    study.consent = study.consent or protocols.CONSENT


def _adjudicators(
    session: Session, links: Links, study: Study, names: Sequence[str]
) -> list[Annotator]:
    found = annotators.find_by_name(session, study, names)
    for name, person in found.items():
        if person.role != ADJUDICATOR:
            raise InputError(f"'{name}' already rates in '{study.name}'; name a third person.")
    new = [name for name in names if name not in found]
    return [*found.values(), *annotators.enrol(session, links, study, new, ADJUDICATOR)]
