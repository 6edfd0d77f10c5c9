"""The types that every corpus reader returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Task = Literal["summarization", "entailment"]
SPLITS = ("train", "dev", "test")


@dataclass(frozen=True)
class Pair:
    """A consumer health question (CHQ) and a short question (FAQ).

    A summary is entailed by its question (Mrini et al. 2021, §3.1), so both tasks share this type.
    """

    chq: str
    faq: str
    entails: bool = True


@dataclass(frozen=True)
class Corpus:
    """Pairs for one task, by split."""

    task: Task
    splits: Mapping[str, list[Pair]]
