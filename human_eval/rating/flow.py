"""An annotator's way through a study. Identity is in the link and progress in the database."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy.orm import Session

from human_eval.rating.screens import Form, Item, Screen
from human_eval.study import assignment, protocols, settings
from human_eval.study.access import link_hash
from storage.database import assignments, studies
from storage.database.connection import Database
from storage.database.schema import Acceptance, Annotator, Assignment, Judgement
from storage.errors import InputError

MAX_COMMENT = 2_000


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


def current_screen(database: Database, token: str, position: int | None = None) -> Screen:
    """Where the annotator left off, or an earlier item of theirs."""
    with _visit(database, token) as (session, annotator):
        return _screen(session, annotator, position)


def accept(database: Database, token: str, consent: str, background: str = "") -> Screen:
    """Store that the annotator accepted the consent text that they saw."""
    with _visit(database, token) as (session, annotator):
        if consent == annotator.study.consent:
            annotator.acceptances.append(Acceptance(text=consent))
            annotator.background = _note(background) or annotator.background
        return _screen(session, annotator)


def finish_practice(database: Database, token: str) -> Screen:
    """The practice item's answer is not stored."""
    with _visit(database, token) as (session, annotator):
        annotator.practised = True
        return _screen(session, annotator)


def save(database: Database, token: str, answer: Answer) -> Screen:
    """Store an answer, unless it is the current one. It is on disk when this returns."""
    with _visit(database, token) as (session, annotator):
        item = _answerable(session, annotator, answer.position)
        protocol = protocols.protocol_named(annotator.study.protocol)
        criteria = annotator.study.criteria
        _check(answer, protocol, [criterion.name for criterion in criteria])
        comment = _note(answer.comment)
        current = assignments.current_judgements(session, item)
        for criterion in criteria:
            value = answer.choices[criterion.name]
            taggable = protocol.tagged_choice in (None, value)
            tags = ";".join(tag for tag in protocol.tags if taggable and tag in answer.tags)
            old = current.get(criterion.id)
            if old is None or (old.value, old.tags, old.comment) != (value, tags, comment):
                session.add(
                    Judgement(
                        assignment_id=item.id,
                        criterion_id=criterion.id,
                        value=value,
                        tags=tags,
                        comment=comment,
                        seconds=old.seconds if old else answer.seconds,  # the time to first answer
                    )
                )
        item.state = "done"
        return _screen(session, annotator)


def skip(database: Database, token: str, position: int, comment: str = "") -> Screen:
    """Pass over an item. One that is already rated stays rated."""
    with _visit(database, token) as (session, annotator):
        item = _answerable(session, annotator, position)
        old = assignments.current_judgements(session, item).get(None)
        if item.state != "done" and (old is None or old.comment != _note(comment)):
            session.add(Judgement(assignment_id=item.id, value="skip", comment=_note(comment)))
            item.state = "skipped"
        return _screen(session, annotator)


@contextmanager
def _visit(database: Database, token: str) -> Iterator[tuple[Session, Annotator]]:
    with database.writing() as session:
        annotator = assignments.annotator_with_link(session, link_hash(token))
        if annotator is None:
            raise UnknownLink("This link is not valid; ask the study's owner for a new one.")
        studies.lock(session, annotator.study)
        yield session, annotator


def _answerable(session: Session, annotator: Annotator, position: int) -> Assignment:
    if annotator.study.closed_at:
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


def _note(text: str) -> str:
    if len(text) > MAX_COMMENT:
        raise InputError(f"Keep your text under {MAX_COMMENT:,} characters.")
    return text.encode(errors="replace").decode().replace("\x00", "").strip()


def _screen(session: Session, annotator: Annotator, position: int | None = None) -> Screen:
    study = annotator.study
    code = study.completion_code if annotator.from_open_link else ""
    if study.closed_at:  # a worker whom the closing cut short can still claim their pay
        worked = assignments.state_counts(session, annotator)["done"]
        return Screen("closed", completion_code=code if worked else "")
    protocol = protocols.protocol_named(study.protocol)
    criteria = list(settings.criteria_of(study).items())
    form = Form(
        study.instructions, criteria, protocol.choices, protocol.tags, protocol.tagged_choice
    )
    if annotator.accepted_consent != study.consent:
        question = study.background_question
        return Screen("welcome", form, consent=study.consent, background_question=question)
    if not annotator.practised:
        practice = Item(0, protocols.PRACTICE_QUESTION, list(protocol.practice_summaries))
        return Screen("practice", form, practice, lesson=protocol.practice_lesson)
    item = assignments.assignment_at(session, annotator, position) if position else None
    item = item or assignment.next_item(session, annotator)
    counts = assignments.state_counts(session, annotator)
    answered = counts["done"] + counts["skipped"]
    if item is not None:
        total = None if study.ratings_per_item else sum(counts.values())
        shown = _shown(session, annotator, item, protocol)
        return Screen("item", form, shown, answered=answered, total=total)
    skipped = assignments.first_in_state(session, annotator, "skipped")
    return Screen(
        "finished",
        answered=answered,
        first_skipped=skipped.position if skipped else None,
        completion_code=code if counts["done"] else "",
    )


def _shown(
    session: Session, annotator: Annotator, item: Assignment, protocol: protocols.Protocol
) -> Item:
    unit = item.unit
    if protocol.paired:
        texts = [unit.first.text, unit.second.text if unit.second else unit.decoy]
    else:
        texts = [unit.decoy or unit.first.text]
    summaries = [text or "" for text in (reversed(texts) if item.flipped else texts)]
    question = unit.question.text or ""
    if item.state == "open":
        return Item(item.position, question, summaries)
    current = assignments.current_judgements(session, item)
    given = {c.name: current[c.id] for c in annotator.study.criteria if c.id in current}
    return Item(
        item.position,
        question,
        summaries,
        {name: judgement.value for name, judgement in given.items()},
        sorted({tag for judgement in given.values() for tag in judgement.tags.split(";") if tag}),
        next(iter((given or current).values())).comment,
    )
