"""A study's annotators: adding, revoking, excluding, and their progress."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd
from sqlalchemy.orm import Session

from human_eval.study import assignment, settings
from human_eval.study.access import Links, link_hash
from human_eval.study.pool import MAX_ANNOTATORS
from storage.database import assignments, people, pools, studies
from storage.database.connection import Database
from storage.database.schema import ADJUDICATOR, ANNOTATOR, MODEL_JUDGE, Annotator, Study
from storage.errors import InputError, counted, listing

Change = Literal["revoke", "renew", "exclude", "include"]


def split_names(names: str) -> list[str]:
    """Names separated by commas or lines."""
    return [name.strip() for name in names.replace("\n", ",").split(",") if name.strip()]


def next_number(session: Session, study: Study) -> int:
    """The number, and so the pseudonym, of the next person or model judge to be added."""
    return people.last_number(session, study) + 1


def enrol(
    session: Session, links: Links, study: Study, names: Sequence[str], role: str = ANNOTATOR
) -> list[Annotator]:
    """Add people, each with a personal link. An annotator's items are assigned when they begin."""
    if role == ANNOTATOR:
        settings.check_takes_annotators(study)
    studies.lock(session, study)
    taken = {name.casefold() for name in people.ids_by_name(session, study)}
    if len(taken) + len(names) > MAX_ANNOTATORS:
        raise InputError(f"A study has at most {MAX_ANNOTATORS:,} annotators.")
    added = []
    for number, typed in enumerate(names, next_number(session, study)):
        name = settings.checked_name(typed, "annotator")
        if name.casefold() in taken:
            raise InputError(f"There is already an annotator '{name}'; choose another name.")
        taken.add(name.casefold())
        added.append(Annotator(study_id=study.id, name=name, number=number, role=role))
        links.issue(added[-1])
    session.add_all(added)
    session.flush()
    session.expire(study, ["annotators"])
    return added


def find_by_name(session: Session, study: Study, names: Sequence[str]) -> dict[str, Annotator]:
    """Those of the names that the study has. The exact spelling comes first, then any case."""
    exact = people.ids_by_name(session, study)
    any_case = {name.casefold(): found for name, found in reversed(exact.items())}
    ids = {name: exact.get(name.strip()) or any_case.get(name.strip().casefold()) for name in names}
    return {name: session.get_one(Annotator, found) for name, found in ids.items() if found}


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
    with database.writing() as session:
        study = studies.find_study(session, study_name)
        studies.lock(session, study)
        found = find_by_name(session, study, names)
        if missing := [name for name in names if name not in found]:
            known = listing(people.ids_by_name(session, study))
            raise InputError(f"'{study.name}' has no annotator '{missing[0]}'; it has {known}.")
        for annotator in found.values():
            if change == "revoke":
                annotator.link_salt = annotator.link_hash = None
            elif change == "renew":
                _check_can_have_link(annotator)
                links.issue(annotator)
            else:
                annotator.excluded = change == "exclude"
            if assignment.shares_a_pool(annotator):
                pools.recount_work_of(session, annotator)
    return {annotator.name: links.personal(annotator) for annotator in found.values()}


def join(database: Database, links: Links, code: str, worker: str, held: Sequence[str] = ()) -> str:
    """Enrol a crowd worker through the open link, and return their personal token.

    `held` are the tokens that their browser has. A worker id is no secret, so once it has answers
    it gives a token to nobody who does not hold it already.
    """
    with database.writing() as session:
        study = studies.study_with_link(session, link_hash(code))
        if study is None:
            raise InputError("This link is no longer valid; ask the study's owner for a new one.")
        studies.lock(session, study)
        worker = settings.checked_name(worker, "worker")
        annotator = find_by_name(session, study, [worker]).get(worker)
        tokens = {link_hash(token): token for token in held}
        if annotator and annotator.link_hash in tokens:
            return tokens[annotator.link_hash]
        if annotator is None:
            if study.closed_at:
                raise InputError("This study is closed.")
            (annotator,) = enrol(session, links, study, [worker])
            annotator.from_open_link = True
        counts = assignments.state_counts(session, annotator)
        begun = counts["done"] or counts["skipped"]
        if begun or not annotator.from_open_link or annotator.link_hash is None:
            raise InputError(
                "This worker id is in use; go on in the browser where you rated, or ask the "
                "study's owner for your personal link."
            )
        annotator.acceptances, annotator.background = [], ""  # they may have been someone else's
        return links.issue(annotator)


def roster(database: Database, links: Links, study_name: str) -> pd.DataFrame:
    """Each annotator's name, pseudonym, progress, standing and link: for the owner alone."""
    rows = []
    with database.reading() as session:
        study = studies.find_study(session, study_name)
        progress = people.state_counts(session, study)
        everything = studies.unit_count(session, study, "rated", "check")
        for annotator in people.with_acceptances(session, study):
            counts = progress[annotator.id]
            rows.append(
                (
                    annotator.name,
                    pseudonym(annotator),
                    counts["done"],
                    counts["skipped"],
                    everything if assignment.rates_everything(annotator) else counts.total(),
                    _standing(annotator),
                    annotator.background,
                    links.personal(annotator) or "",
                )
            )
    columns = ["name", "pseudonym", "done", "skipped", "assigned", "standing", "background", "link"]
    return pd.DataFrame(rows, columns=columns)


def pool_status(database: Database, study_name: str) -> list[str]:
    """A sentence that says whether the study's pool is full, naming the short items if not."""
    with database.reading() as session:
        study = studies.find_study(session, study_name)
        if not study.ratings_per_item:
            return []
        short = [
            f"{dataset} item {item} has {count} of {study.ratings_per_item}".strip()
            for dataset, item, count in pools.short_items(session, study)
        ]
    if not short:
        return ["The pool is complete: every item has its ratings."]
    return [f"Short of ratings, {counted(len(short), 'item')}: {listing(short, 20)}."]


def pseudonym(annotator: Annotator) -> str:
    """What reports call a person. A model judge keeps its name."""
    return annotator.name if annotator.role == MODEL_JUDGE else f"R{annotator.number}"


def _check_can_have_link(annotator: Annotator) -> None:
    if annotator.role == MODEL_JUDGE:
        raise InputError(f"'{annotator.name}' is a model judge, which has no link.")
    if annotator.role == ANNOTATOR:
        settings.check_takes_annotators(annotator.study)


def _standing(annotator: Annotator) -> str:
    study, accepted = annotator.study, annotator.accepted_consent
    imported = annotator.role == ANNOTATOR and study.origin == "imported"
    model = annotator.role == MODEL_JUDGE
    facts = {
        "adjudicator": annotator.role == ADJUDICATOR,
        "model judge": model,
        "imported": imported,
        "revoked": annotator.link_hash is None and not (imported or model),
        "excluded": annotator.excluded,
        "consented": bool(accepted) and accepted == study.consent,
        "accepted an earlier consent text": bool(accepted) and accepted != study.consent,
        "began with no consent text": accepted == "",
    }
    return ", ".join(fact for fact, holds in facts.items() if holds) or "invited"
