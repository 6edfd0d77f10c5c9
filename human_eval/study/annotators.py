"""A study's annotators: adding, revoking, excluding, and their progress."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd
from sqlalchemy.orm import Session

from human_eval.study import assignment, settings
from human_eval.study.access import Links, link_hash
from storage.database import assignments, frames, studies
from storage.database.connection import Database
from storage.database.schema import Annotator, Study
from storage.errors import InputError, listing

MAX_ANNOTATORS = 10_000
Change = Literal["revoke", "renew", "exclude", "include"]


def split_names(names: str) -> list[str]:
    """Names separated by commas or lines."""
    return [name.strip() for name in names.replace("\n", ",").split(",") if name.strip()]


def enrol(session: Session, links: Links, study: Study, names: Sequence[str]) -> list[Annotator]:
    """Add annotators, each with a personal link and their own order of items."""
    settings.check_takes_annotators(study)
    studies.lock(session, study)
    taken = {annotator.name.casefold() for annotator in study.annotators}
    if len(taken) + len(names) > MAX_ANNOTATORS:
        raise InputError(f"A study has at most {MAX_ANNOTATORS:,} annotators.")
    added = []
    for name in (settings.checked_name(name, "annotator") for name in names):
        if name.casefold() in taken:
            raise InputError(f"There is already an annotator '{name}'; choose another name.")
        taken.add(name.casefold())
        annotator = Annotator(name=name, number=len(study.annotators) + 1)
        links.issue(annotator)
        study.annotators.append(annotator)
        session.flush()
        assignment.plan_items(session, annotator)
        added.append(annotator)
    return added


def add_annotators(
    database: Database, links: Links, study_name: str, names: Sequence[str]
) -> dict[str, str | None]:
    """Add annotators to the study of that name. Returns their links."""
    if not names:
        raise InputError("Give at least one annotator's name.")
    with database.writing() as session:
        added = enrol(session, links, studies.find_study(session, study_name), names)
    return {annotator.name: links.personal(annotator) for annotator in added}


def change_annotators(
    database: Database, links: Links, study_name: str, names: Sequence[str], change: Change
) -> dict[str, str | None]:
    """Revoke or renew links, or leave annotators out of results and back. Returns their links."""
    if not names:
        raise InputError("Name at least one annotator.")
    changed = {}
    with database.writing() as session:
        study = studies.find_study(session, study_name)
        for name in names:
            annotator = _named(study, name)
            if annotator is None:
                known = listing(annotator.name for annotator in study.annotators)
                raise InputError(f"'{study.name}' has no annotator '{name}'; it has {known}.")
            if change == "revoke":
                annotator.link_salt = annotator.link_hash = None
            elif change == "renew":
                settings.check_takes_annotators(study)
                links.issue(annotator)
            else:
                annotator.excluded = change == "exclude"
            changed[annotator.name] = links.personal(annotator)
    return changed


def join(database: Database, links: Links, code: str, worker: str) -> str:
    """Enrol a crowd worker through the open link, and return their personal token.

    A worker id is no secret, so once it has answers it no longer gives a token to anyone.
    """
    with database.writing() as session:
        study = studies.study_with_link(session, link_hash(code))
        if study is None or study.closed_at:
            raise InputError("This link is no longer valid; ask the study's owner for a new one.")
        annotator = _named(study, settings.checked_name(worker, "worker"))
        if annotator is None:
            (annotator,) = enrol(session, links, study, [worker])
            annotator.from_open_link = True
        counts = assignments.state_counts(session, annotator)
        begun = counts["done"] or counts["skipped"]
        if begun or not annotator.from_open_link or annotator.link_hash is None:
            raise InputError(
                "This worker id is in use; go on in the browser where you began, or ask the "
                "study's owner for your personal link."
            )
        annotator.acceptances, annotator.background = [], ""
        return links.issue(annotator)


def roster(database: Database, links: Links, study_name: str) -> pd.DataFrame:
    """Each annotator's name, pseudonym, progress, standing and link: for the owner alone."""
    with database.reading() as session:
        study = studies.find_study(session, study_name)
        progress = frames.progress_frame(session, study)
        rows = [
            (
                annotator.name,
                pseudonym(annotator),
                *progress.loc[annotator.id],
                _standing(annotator),
                annotator.background,
                links.personal(annotator) or "",
            )
            for annotator in study.annotators
        ]
    columns = ["name", "pseudonym", *progress.columns, "standing", "background", "link"]
    return pd.DataFrame(rows, columns=columns)


def pseudonym(annotator: Annotator) -> str:
    """What reports call an annotator."""
    return f"R{annotator.number}"


def _standing(annotator: Annotator) -> str:
    facts = {
        "imported": annotator.study.origin == "imported",
        "revoked": annotator.link_hash is None and annotator.study.origin != "imported",
        "excluded": annotator.excluded,
        "consented": bool(annotator.accepted_consent),
    }
    return ", ".join(fact for fact, holds in facts.items() if holds) or "invited"


def _named(study: Study, name: str) -> Annotator | None:
    """The exact spelling first: imported raters' ids may differ in case alone."""
    alike = [a for a in study.annotators if a.name.casefold() == name.strip().casefold()]
    return next((a for a in alike if a.name == name.strip()), alike[0] if alike else None)
