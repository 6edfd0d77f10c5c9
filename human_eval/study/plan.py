"""The owner's choices for a new study, which may follow those of an earlier one."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pandas as pd

from human_eval.study import protocols, settings
from human_eval.study.changes import Change, left_out
from storage.database import pilots, studies
from storage.database.connection import Database
from storage.database.schema import ANNOTATOR, Study
from storage.errors import InputError

_MAX_NUMBER = 2**31 - 1


@dataclass(frozen=True)
class Pilot:
    """What a new study needs to know of the one whose design it copies."""

    name: str
    systems: Sequence[str]
    questions: frozenset[str]  # as `_question_key` gives them
    seconds_per_item: float | None


@dataclass(frozen=True)
class Plan:
    """A new study's design."""

    name: str
    annotators: Sequence[str] = ("annotator-1", "annotator-2")
    protocol: str = protocols.BEST_WORST.name
    sample: int | None = None
    seed: int | None = None
    ratings_per_item: int | None = None
    items_per_annotator: int | None = None
    attention_checks: int = 0
    wording: settings.Wording = field(default_factory=settings.Wording)
    pilot: Pilot | None = None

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

    def but(self, wording: settings.Wording, **choices: Any) -> "Plan":
        """The plan with these choices in place of its own. A choice of None changes nothing."""
        given = {name: choice for name, choice in choices.items() if choice is not None}
        own = self.wording
        if given.get("protocol", self.protocol) != self.protocol:
            own = replace(
                own, criteria=None, instructions=None
            )  # they ask another kind of question
        texts = {name: text for name, text in asdict(wording).items() if text is not None}
        return replace(self, wording=replace(own, **texts), **given)

    def new_questions(self, questions: pd.DataFrame) -> tuple[pd.DataFrame, list[Change]]:
        """The questions that the pilot did not use."""
        if self.pilot is None:
            return questions, []
        used = questions["question"].map(_question_key).isin(self.pilot.questions)
        if used.all():
            raise InputError(f"'{self.pilot.name}' has used every question; give some new ones.")
        reason = f"for having been in the earlier study '{self.pilot.name}'"
        return questions[~used], left_out(questions.index[used], reason)


def plan_like(database: Database, pilot_name: str, name: str) -> Plan:
    """An earlier study's design, but for its sample, seed and questions."""
    with database.reading() as session:
        study = studies.find_study(session, pilot_name)
        pilot = Pilot(
            study.name,
            [system.name for system in study.systems],
            frozenset(map(_question_key, pilots.asked_questions(session, study))),
            pilots.median_seconds(session, study),
        )
        return Plan(
            name,
            annotators=_invited(study) or Plan.annotators,
            protocol=study.protocol,
            ratings_per_item=study.ratings_per_item,
            items_per_annotator=study.items_per_annotator,
            attention_checks=len(studies.unit_ids(session, study, "check")),
            wording=settings.Wording(
                settings.criteria_of(study),
                study.instructions or None,  # an imported study has none
                study.consent or None,
                study.background_question,
                study.recruitment,
                study.pay,
                study.approval,
            ),
            pilot=pilot,
        )


def _invited(study: Study) -> list[str]:
    return [
        person.name
        for person in study.annotators
        if person.role == ANNOTATOR and person.link_hash
        if not (person.from_open_link or person.excluded)
    ]


def _question_key(text: str) -> str:
    """The same for copies of a question that differ in case, spacing or punctuation."""
    return re.sub(r"\W+", "", text.casefold()) or text
