"""All the data sent to an annotator's browser. No field can hold a system, a study or an id."""

from dataclasses import dataclass, field
from typing import Literal

from human_eval.study.protocols import Choice


@dataclass(frozen=True)
class Form:
    """What is asked about every item."""

    instructions: str
    criteria: list[tuple[str, str]]
    choices: tuple[Choice, ...]
    tags: tuple[str, ...]
    tagged_choice: str | None


@dataclass(frozen=True)
class Item:
    """A question and its summaries as shown, with the annotator's own earlier answer."""

    position: int
    question: str
    summaries: list[str]
    state: str = "open"  # or done, or skipped
    choices: dict[str, str] = field(default_factory=dict)
    tags: list[str] = field(default_factory=list)
    comment: str = ""
    better_summary: str = ""


@dataclass(frozen=True)
class Listed:
    """A line in the list of an annotator's rated and skipped items."""

    position: int
    question: str
    state: str


@dataclass(frozen=True)
class Screen:
    """What to show next."""

    kind: Literal["welcome", "practice", "item", "finished", "closed"]
    form: Form | None = None
    item: Item | None = None
    consent: str = ""
    background_question: str = ""
    lesson: str = ""
    answered: int = 0
    total: int | None = None  # not known in a pool without a cap
    first_skipped: int | None = None
    completion_code: str = ""
    code_withheld: bool = False  # a crowd worker has skipped more items than they rated
