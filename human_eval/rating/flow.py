"""What an annotator can do. Identity is in the link and progress in the database."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy.orm import Session

from human_eval.rating.progress import is_closed_to, screen_for
from human_eval.rating.screens import Listed, Screen
from human_eval.study import assignment, protocols
from human_eval.study.access import link_hash
from storage.database import assignments, pools, studies
from storage.database.connection import Database
from storage.database.schema import Acceptance, Annotator, Assignment, Judgement
from storage.errors import InputError

MAX_COMMENT = 2_000
_LISTED_CHARACTERS = 120


class UnknownLink(InputError):
    """The link was never valid, or has been revoked."""


@dataclass(frozen=True)
class Answer:
    """An annotator's choices for the item at a position, by criterion."""

    position: int
    choices: Mapping[str, str]
    tags: Sequence[str] = ()
    comment: str = ""
    seconds: float | None = None
    better_summary: str = ""


def current_screen(database: Database, token: str, position: int | None = None) -> Screen:
    """Where the annotator left off, or an earlier item of theirs."""
    with _visit(database, token) as (session, annotator):
        return screen_for(session, annotator, position)


def answered_items(database: Database, token: str) -> list[Listed]:
    """The items that the annotator has rated or skipped."""
    with _visit(database, token) as (session, annotator):
        if is_closed_to(annotator):
            return []
        rows = assignments.answered_items(session, annotator, _LISTED_CHARACTERS)
        return [Listed(*row) for row in rows]


def accept(database: Database, token: str, consent: str, background: str = "") -> Screen:
    """Store that the annotator accepted the consent text, if the one they saw is still current."""
    with _visit(database, token) as (session, annotator):
        if consent == annotator.study.consent and not is_closed_to(annotator):
            if consent != annotator.accepted_consent:
                annotator.acceptances.append(Acceptance(text=consent))
            annotator.background = _checked_text(background) or annotator.background
            if assignment.rates_everything(annotator):
                assignment.assign_everything(session, annotator)
        return screen_for(session, annotator)


def finish_practice(database: Database, token: str) -> Screen:
    """Move on from the practice item, whose answer is not stored."""
    with _visit(database, token) as (session, annotator):
        annotator.practised = True
        return screen_for(session, annotator)


def save(database: Database, token: str, answer: Answer) -> Screen:
    """Store an answer, unless it is the current one. It is on disk when this returns."""
    with _visit(database, token) as (session, annotator):
        item = _answerable(session, annotator, answer.position)
        protocol = protocols.protocol_named(annotator.study.protocol)
        criteria = annotator.study.criteria
        _check(answer, protocol, [criterion.name for criterion in criteria])
        values = {criterion.id: answer.choices[criterion.name] for criterion in criteria}
        _record(session, annotator, item, answer, list(values.items()), "done")
        return screen_for(session, annotator)


def skip(
    database: Database,
    token: str,
    position: int,
    comment: str = "",
    tags: Sequence[str] = (),
    better_summary: str = "",
) -> Screen:
    """Pass over an item, keeping what was said of it. One that is already rated stays rated."""
    with _visit(database, token) as (session, annotator):
        item = _answerable(session, annotator, position)
        if item.state != "done":
            answer = Answer(position, {}, tags, comment, better_summary=better_summary)
            _record(session, annotator, item, answer, [(None, "skip")], "skipped")
        return screen_for(session, annotator)


@contextmanager
def _visit(database: Database, token: str) -> Iterator[tuple[Session, Annotator]]:
    with database.writing() as session:
        annotator = assignments.annotator_with_link(session, link_hash(token))
        if annotator is None:
            raise UnknownLink("This link is not valid; ask the study's owner for a new one.")
        studies.lock(session, annotator.study)
        yield session, annotator


def _answerable(session: Session, annotator: Annotator, position: int) -> Assignment:
    if is_closed_to(annotator):
        raise InputError("The study has been closed.")
    # Someone who is asked again because the text changed may finish the item in hand.
    if annotator.accepted_consent is None:
        raise InputError("Reload the page and accept the terms first.")
    item = assignments.assignment_at(session, annotator, position)
    if item is None:
        raise InputError("There is no such item; reload the page.")
    return item


def _check(answer: Answer, protocol: protocols.Protocol, criteria: list[str]) -> None:
    if not set(answer.choices) <= set(criteria) or not set(answer.tags) <= set(protocol.tags):
        raise InputError("The criteria have changed; reload the page.")
    if blank := [name for name in criteria if answer.choices.get(name) not in protocol.values]:
        raise InputError(f"Choose an answer for {', '.join(blank)}.")
    if protocol.tagged_choice in answer.choices.values() and not answer.tags:
        raise InputError("Mark what kind of error it is.")


def _record(
    session: Session,
    annotator: Annotator,
    item: Assignment,
    answer: Answer,
    values: Sequence[tuple[int | None, str]],
    state: str,
) -> None:
    """Append a judgement for each criterion id whose value, tags or texts have changed."""
    protocol = protocols.protocol_named(annotator.study.protocol)
    current = assignments.current_judgements(session, item)
    for criterion_id, value in values:
        taggable = state == "skipped" or protocol.tagged_choice in (None, value)
        fields = {
            "value": value,
            "tags": ";".join(tag for tag in protocol.tags if taggable and tag in answer.tags),
            "comment": _checked_text(answer.comment),
            "better_summary": _checked_text(answer.better_summary),
        }
        old = current.get(criterion_id)
        if old is None or any(getattr(old, name) != text for name, text in fields.items()):
            seconds = old.seconds if old else answer.seconds  # the time to the first answer
            session.add(
                Judgement(
                    assignment_id=item.id, criterion_id=criterion_id, seconds=seconds, **fields
                )
            )
    item.state, item.claimed_at = state, None
    if assignment.shares_a_pool(annotator):
        pools.recount(session, [item.unit_id])


def _checked_text(text: str) -> str:
    if len(text) > MAX_COMMENT:
        raise InputError(f"Keep your text under {MAX_COMMENT:,} characters.")
    return text.encode(errors="replace").decode().replace("\x00", "").strip()
