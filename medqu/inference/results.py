"""What a model returns for one input."""

from dataclasses import dataclass
from typing import Self

from medqu.inference.urgency import Urgency


class Summary(str):
    """A summary, or a notice in place of one, with what its reader must know.

    `urgent` and `advice` are those of the original message. `warning` is empty unless the model
    doubts the summary.
    """

    urgent: bool
    advice: str
    warning: str

    def __new__(cls, text: str, urgency: Urgency | None = None, warning: str = "") -> Self:
        summary, urgency = super().__new__(cls, text), urgency or Urgency()
        summary.urgent, summary.advice, summary.warning = urgency.urgent, urgency.advice, warning
        return summary


@dataclass(frozen=True)
class Verdict:
    """Whether the answer to an FAQ answers a patient's question, in full or in part.

    `note` says why a pair was not judged; its probability is then 0.
    """

    entails: bool
    probability: float
    note: str = ""

    def __str__(self) -> str:
        verdict = "Yes, this FAQ answers it" if self.entails else "No, this FAQ does not answer it"
        return self.note or f"{verdict} (probability of entailment {self.probability:.2f})"
