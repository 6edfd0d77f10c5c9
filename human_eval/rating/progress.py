"""Which screen an annotator sees next."""

from sqlalchemy.orm import Session

from human_eval.rating.screens import Form, Item, Screen
from human_eval.study import assignment, pool, protocols, settings
from storage.database import assignments
from storage.database.schema import ADJUDICATOR, Annotator, Assignment


def is_closed_to(annotator: Annotator) -> bool:
    """Adjudicators who were called in after the closing may still rate."""
    study = annotator.study
    adjudicates = annotator.role == ADJUDICATOR and study.adjudicating
    return study.closed_at is not None and not adjudicates


def screen_for(session: Session, annotator: Annotator, position: int | None = None) -> Screen:
    """Where the annotator left off, or their item at `position`."""
    study = annotator.study
    if is_closed_to(annotator):
        return Screen("closed", completion_code=_completion_code(session, annotator))
    in_pool = assignment.shares_a_pool(annotator)
    newcomer = in_pool and not assignments.last_position(session, annotator)
    if newcomer and not pool.has_room(session, annotator):
        return Screen("finished")
    protocol = protocols.protocol_named(study.protocol)
    criteria = list(settings.criteria_of(study).items())
    form = Form(
        study.instructions, criteria, protocol.choices, protocol.tags, protocol.tagged_choice
    )
    # Someone who has finished is not asked to accept a text that changed afterwards.
    if annotator.accepted_consent != study.consent and (
        position or not _has_finished(session, annotator)
    ):
        question = study.background_question
        return Screen("welcome", form, consent=study.consent, background_question=question)
    if not annotator.practised:
        practice = Item(0, protocols.PRACTICE_QUESTION, list(protocol.practice_summaries))
        return Screen("practice", form, practice, lesson=protocol.practice_lesson)
    item = assignments.assignment_at(session, annotator, position) if position else None
    if item is None or (in_pool and item.state == "open"):
        item = _next_item(session, annotator)
    counts = assignments.state_counts(session, annotator)
    answered = counts["done"] + counts["skipped"]
    if item is None:
        return _finished(session, annotator, answered)
    total = pool.planned_total(session, study) if in_pool else counts.total()
    return Screen("item", form, _shown(session, annotator, item), answered=answered, total=total)


def _next_item(session: Session, annotator: Annotator) -> Assignment | None:
    if assignment.shares_a_pool(annotator):
        return pool.next_item(session, annotator)
    return assignments.first_in_state(session, annotator, "open")


def _has_finished(session: Session, annotator: Annotator) -> bool:
    if assignment.shares_a_pool(annotator):
        return annotator.from_open_link and annotator.finished_at is not None
    begun = assignments.last_position(session, annotator) > 0
    return begun and assignments.first_in_state(session, annotator, "open") is None


def _finished(session: Session, annotator: Annotator, answered: int) -> Screen:
    skipped = assignments.first_in_state(session, annotator, "skipped")
    code = _completion_code(session, annotator)
    return Screen(
        "finished",
        answered=answered,
        first_skipped=skipped.position if skipped else None,
        completion_code=code,
        code_withheld=annotator.from_open_link and skipped is not None and not code,
    )


def _completion_code(session: Session, annotator: Annotator) -> str:
    """For a crowd worker who began, and rated at least as many real items as they skipped."""
    if not (annotator.from_open_link and annotator.practised):
        return ""
    counts = assignments.state_counts(session, annotator)
    earned = counts.total() > 0 and assignments.rated_count(session, annotator) >= counts["skipped"]
    return annotator.study.completion_code if earned else ""


def _shown(session: Session, annotator: Annotator, item: Assignment) -> Item:
    unit = item.unit
    if protocols.protocol_named(annotator.study.protocol).paired:
        texts = [unit.first.text, unit.second.text if unit.second else unit.decoy]
    else:
        texts = [unit.decoy or unit.first.text]
    summaries = [text or "" for text in (reversed(texts) if item.flipped else texts)]
    question = unit.question.text or ""
    if item.state == "open":
        return Item(item.position, question, summaries)
    current = assignments.current_judgements(session, item)
    given = {c.name: current[c.id] for c in annotator.study.criteria if c.id in current}
    judgements = list((given or current).values())  # a skip's one row has no criterion
    return Item(
        item.position,
        question,
        summaries,
        item.state,
        {name: judgement.value for name, judgement in given.items()},
        sorted({tag for judgement in judgements for tag in judgement.tags.split(";") if tag}),
        judgements[0].comment,
        judgements[0].better_summary,
    )
