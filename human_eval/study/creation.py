"""Making a study from systems' summaries."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from sqlalchemy.orm import Session

from human_eval.study import annotators, design, pool, protocols, settings, workload
from human_eval.study.access import Links
from human_eval.study.outputs_table import Outputs
from human_eval.study.plan import Plan
from human_eval.study.units import store_units
from storage.database import studies
from storage.database.connection import Database
from storage.database.schema import MetricScore, Output, Question, Study, System
from storage.errors import InputError, counted, listing

__all__ = ["Created", "Plan", "create_study", "new_study"]

MAX_ITEMS = 200_000


@dataclass(frozen=True)
class Created:
    """A new study's name, what its owner should know of it, and its annotators' links."""

    name: str
    notices: list[str]
    links: dict[str, str | None]
    compared_questions: int | None  # those that a test will rest on; None with a single system


def create_study(
    database: Database,
    links: Links,
    plan: Plan,
    outputs: Outputs,
    origin: str = "created",
    sampled_from: int | None = None,
) -> Created:
    """Store the study whole, or not at all."""
    plan = plan.seeded()
    protocol = protocols.protocol_named(plan.protocol)
    candidates, used_before = plan.new_questions(outputs.questions)
    questions = design.stratified_sample(candidates, plan.sample, plan.seed)
    systems = list(outputs.summaries.columns)
    _check_size(plan, protocol, len(questions), outputs)
    changes = [*outputs.changes, *used_before]
    with database.writing() as session:
        study = new_study(session, plan.name, protocol, origin, systems)
        study.seed, study.sampled_from = plan.seed, sampled_from or len(candidates)
        study.ratings_per_item = plan.ratings_per_item
        study.items_per_annotator = plan.items_per_annotator
        study.planned_annotators = len(plan.annotators)
        study.notes = [change.note() for change in changes]
        defaults = settings.Wording(protocol.criteria, protocol.instructions, protocols.CONSENT)
        settings.reword(session, study, defaults)
        settings.reword(session, study, plan.wording)
        units = _store_outputs(session, study, questions, outputs, plan.attention_checks)
        rated = units[units["kind"] == "rated"]
        pool_notices = _pool_notices(plan, len(rated))
        people = annotators.enrol(session, links, study, plan.annotators)
        criteria = len(study.criteria)
    shown = outputs.summaries.loc[questions.index], 2 if protocol.paired else 1
    seconds = workload.estimated_seconds(questions["question"], *shown, criteria)
    notices = [
        *_column_notices(outputs),
        *(change.notice for change in changes),
        f"Study '{study.name}': {counted(len(questions), 'question')}; "
        f"systems {', '.join(systems)}; seed {plan.seed}.",
        _items_statement(protocol, len(rated), int((units["kind"] == "identical").sum())),
        *pool_notices,
        workload.workload_statement(plan, len(rated), seconds),
    ]
    personal = {person.name: links.personal(person) for person in people}
    compared = rated["question_id"].nunique() if len(systems) > 1 else None
    return Created(study.name, notices, personal, compared)


def new_study(
    session: Session, name: str, protocol: protocols.Protocol, origin: str, systems: Sequence[str]
) -> Study:
    """An empty study under a name that no other has."""
    name = settings.checked_name(name, "study")
    studies.check_name_is_free(session, name)
    study = Study(name=name, protocol=protocol.name, origin=origin)
    study.systems = [System(name=system) for system in systems]
    session.add(study)
    session.flush()
    return study


def _check_size(plan: Plan, protocol: protocols.Protocol, questions: int, outputs: Outputs) -> None:
    systems = list(outputs.summaries.columns)
    if protocol.paired and len(systems) < 2:
        unused = listing(outputs.unused_columns)
        naming = f", name them with --systems (not taken: {unused})," if unused else ""
        raise InputError(
            f"A comparison needs two systems; add one beside '{systems[0]}'{naming} or rate it "
            "alone with --protocol likert or grading."
        )
    per_question = len(systems) * (len(systems) - 1) // 2 if protocol.paired else len(systems)
    if questions * per_question > MAX_ITEMS:
        raise InputError(f"A study holds at most {MAX_ITEMS:,} items; take a smaller sample.")
    if plan.attention_checks > questions:
        raise InputError(f"There can be at most {questions} attention checks; ask for fewer.")


def _store_outputs(
    session: Session, study: Study, questions: pd.DataFrame, outputs: Outputs, checks: int
) -> pd.DataFrame:
    """Store the questions, their summaries and those summaries' scores, and return the units."""
    rows = questions.rename(columns={"question": "text"}).assign(study_id=study.id)
    question_ids = pd.Series(studies.insert_frame(session, Question, rows), questions.index)
    summaries = outputs.summaries.loc[questions.index].to_numpy()
    texts = {
        (question_id, system.name): text
        for question_id, row in zip(question_ids.tolist(), summaries, strict=True)
        for system, text in zip(study.systems, row, strict=True)
    }
    system_ids = {system.name: system.id for system in study.systems}
    written = [
        {"question_id": question_id, "system_id": system_ids[system], "text": text}
        for (question_id, system), text in texts.items()
    ]
    output_ids = dict(zip(texts, studies.insert_for_ids(session, Output, written), strict=True))
    scores = [
        {"output_id": output_ids[question_id, system], "metric": metric, "value": value}
        for (system, metric), values in outputs.metrics.items()
        for question_id, value in zip(question_ids, values.loc[questions.index], strict=True)
        if pd.notna(value)
    ]
    studies.insert_rows(session, MetricScore, scores)
    return store_units(session, study, texts, output_ids, checks)


def _pool_notices(plan: Plan, items: int) -> list[str]:
    if not plan.ratings_per_item:
        return []
    named = len(plan.annotators)
    return pool.size_notices(items, plan.ratings_per_item, plan.items_per_annotator, named)


def _column_notices(outputs: Outputs) -> list[str]:
    notices = []
    if metrics := dict.fromkeys(metric for _, metric in outputs.metrics):
        notices.append(f"Kept as automatic metrics: {listing(metrics)}.")
    if outputs.unused_columns:
        notices.append(f"Columns not taken for systems: {listing(outputs.unused_columns)}.")
    return notices


def _items_statement(protocol: protocols.Protocol, rated: int, identical: int) -> str:
    statement = f"{counted(rated, 'item')} {'is' if rated == 1 else 'are'} left to rate."
    if not identical:
        return statement
    if protocol.paired:
        ties = "counts as a tie" if identical == 1 else "count as ties"
        return f"{statement} {identical:,} with identical summaries {ties}."
    return f"{statement} Identical summaries are rated once, which saves {identical:,}."
