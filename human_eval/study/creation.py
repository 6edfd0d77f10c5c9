"""Making a study from systems' summaries."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd
from sqlalchemy.orm import Session

from human_eval.statistics.power import power_statement
from human_eval.study import annotators, design, protocols, settings
from human_eval.study.access import Links
from human_eval.study.outputs_table import Outputs
from human_eval.study.units import store_units
from storage.database import studies
from storage.database.connection import Database
from storage.database.schema import Output, Question, Study, System
from storage.errors import InputError

MAX_ITEMS = 200_000
_MAX_NUMBER = 2**31 - 1


@dataclass(frozen=True)
class Plan:
    """The owner's choices for a new study."""

    name: str
    annotators: Sequence[str] = ("annotator-1", "annotator-2")
    protocol: str = protocols.BEST_WORST.name
    sample: int | None = None
    seed: int | None = None
    ratings_per_item: int | None = None
    items_per_annotator: int | None = None
    attention_checks: int = 0
    wording: settings.Wording = field(default_factory=settings.Wording)

    def __post_init__(self) -> None:
        protocols.protocol_named(self.protocol)
        for what, number, least in (
            ("seed", self.seed, 0),
            ("ratings per item", self.ratings_per_item, 1),
            ("items per annotator", self.items_per_annotator, 1),
            ("attention checks", self.attention_checks, 0),
        ):
            if number is not None and not least <= number <= _MAX_NUMBER:
                raise InputError(f"The {what} must be from {least} to {_MAX_NUMBER:,}.")
        if self.items_per_annotator and not self.ratings_per_item:
            raise InputError("Items per annotator is for a pool; set the ratings per item too.")

    def seeded(self) -> "Plan":
        """There is no fixed default seed, as from a known one the sides could be worked out."""
        return self if self.seed is not None else replace(self, seed=secrets.randbelow(10**9))


@dataclass(frozen=True)
class Created:
    """A new study's name, what its owner should know of it, and its annotators' links."""

    name: str
    notices: list[str]
    links: dict[str, str | None]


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
    questions = design.stratified_sample(outputs.questions, plan.sample, plan.seed)
    summaries = outputs.summaries.loc[questions.index]
    systems = list(summaries.columns)
    if protocol.paired and len(systems) < 2:
        raise InputError(f"A comparison needs two systems; add a column beside '{systems[0]}'.")
    per_question = len(systems) * (len(systems) - 1) // 2 if protocol.paired else len(systems)
    if len(questions) * per_question > MAX_ITEMS:
        raise InputError(f"A study holds at most {MAX_ITEMS:,} items; take a smaller sample.")
    if plan.attention_checks > len(questions):
        raise InputError(f"There can be at most {len(questions)} attention checks; ask for fewer.")
    with database.writing() as session:
        study = new_study(session, plan.name, protocol, origin, systems)
        study.seed, study.sampled_from = plan.seed, sampled_from or len(outputs.questions)
        study.ratings_per_item = plan.ratings_per_item
        study.items_per_annotator = plan.items_per_annotator
        defaults = settings.Wording(protocol.criteria, protocol.instructions, protocols.CONSENT)
        settings.reword(session, study, defaults)
        settings.reword(session, study, plan.wording)
        units = _store_units(session, study, questions, summaries, plan)
        people = annotators.enrol(session, links, study, plan.annotators)
    rated = units[units["kind"] == "rated"]
    identical = int((units["kind"] == "identical").sum())
    notices = [
        *outputs.notices,
        f"Study '{study.name}': {len(questions):,} questions; systems {', '.join(systems)}; "
        f"seed {plan.seed}.",
        f"{len(rated):,} items are left to rate."
        + f" {identical:,} with identical summaries count as ties." * bool(identical),
        power_statement(rated["question_id"].nunique()),
    ]
    return Created(study.name, notices, {person.name: links.personal(person) for person in people})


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


def _store_units(
    session: Session, study: Study, questions: pd.DataFrame, summaries: pd.DataFrame, plan: Plan
) -> pd.DataFrame:
    rows = questions.rename(columns={"question": "text"})
    rows = rows.assign(study_id=study.id, item=[str(n + 1) for n in range(len(rows))])
    question_ids = studies.insert_frame(session, Question, rows)
    texts = {
        (question_id, system.name): text
        for question_id, row in zip(question_ids, summaries.to_numpy(), strict=True)
        for system, text in zip(study.systems, row, strict=True)
    }
    system_ids = {system.name: system.id for system in study.systems}
    outputs = [
        {"question_id": question_id, "system_id": system_ids[system], "text": text}
        for (question_id, system), text in texts.items()
    ]
    output_ids = dict(zip(texts, studies.insert_for_ids(session, Output, outputs), strict=True))
    return store_units(session, study, texts, output_ids, plan.attention_checks)
