"""What training and inference may ask of a network. Each system implements those of its tasks.

Inputs are rows of token ids, and every loss is summed over its rows.
"""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from torch import Tensor

from medqu.models.config import Decoding
from medqu.text.tokens import Tokens


@runtime_checkable
class Summarizer(Protocol):
    def generate(self, chqs: Tokens, decoding: Decoding) -> list[list[int]]:
        """The best summary of each question."""


@runtime_checkable
class Classifier(Protocol):
    def entailment_logits(self, pairs: Tokens) -> Tensor:
        """One logit for each pair."""


@runtime_checkable
class LearnsSummaries(Protocol):
    prompt_length: int  # how many tokens of a summary are given, not predicted

    def summary_nll(self, chqs: Tokens, faqs: Tokens, label_smoothing: float = 0.0) -> Tensor:
        """The negative log-likelihood of the summaries."""


@runtime_checkable
class LearnsEntailment(Protocol):
    def entailment_loss(self, pairs: Tokens, labels: Sequence[bool]) -> Tensor:
        """The loss of telling whether each question entails its FAQ."""


@runtime_checkable
class LearnsAuxiliaryGeneration(Protocol):
    def generation_nll(
        self, task: str, sources: Tokens, targets: Tokens, label_smoothing: float
    ) -> Tensor:
        """The negative log-likelihood of an auxiliary task's texts."""


@runtime_checkable
class LearnsAnswering(Protocol):
    def answer_loss(self, pairs: Tokens, labels: Sequence[bool]) -> Tensor:
        """The loss of telling whether each answer answers its question."""


@runtime_checkable
class SharesSoftly(Protocol):
    def sharing_penalty(self) -> Tensor | None:
        """The distance between softly shared weights, without its factor γ; None if none are."""


@runtime_checkable
class FitsWithoutGradients(Protocol):
    def fit(self, pairs: Tokens, labels: Sequence[bool]) -> None:
        """Learn from all pairs at once."""
