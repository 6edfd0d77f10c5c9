"""Checking a summary against its message: choosing a better one by entailment, and warning.

The weights here and the thresholds in the shipped recipes were chosen on model-graded dev messages
(`python -m benchmarks.judging`).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from medqu.models.beam_search import Generated
from medqu.models.config import Decoding
from medqu.notices import DOUBTFUL_SUMMARY, NOTICES
from medqu.text.support import support

# A beam's summaries are too alike to choose among, so each alternative starts with its own word.
FIRST_WORDS = ("What", "Is", "Can", "How", "Why", "Should")
_ENTAILMENT_IN_CHOICE = 5.0
_ENTAILMENT_IN_WARNING, _UNSUPPORTED_WORD = 0.12, 0.03
_LEAST_PROBABILITY = 1e-6


@dataclass(frozen=True)
class Candidate:
    """A summary, its mean log-probability per token, and the probability that it is entailed."""

    text: str
    log_probability: float
    entailment: float = 1.0  # where it cannot be judged, it counts neither for nor against

    def score(self, entailment_weight: float) -> float:
        entailment = math.log(max(self.entailment, _LEAST_PROBABILITY))
        return self.log_probability + entailment_weight * entailment


@dataclass(frozen=True)
class Checker:
    """What checking needs of a model."""

    decoding: Decoding
    text: Callable[[Sequence[int]], str]
    entailment: Callable[[Sequence[tuple[str, str]]], Sequence[float]]
    alternatives: Callable[[str, Sequence[str]], Sequence[Generated]]

    def check(
        self, questions: Sequence[str], generated: Sequence[Generated]
    ) -> list[tuple[str, str]]:
        """Each question's summary and its warning, which is usually empty."""
        results = []
        for question, best in zip(questions, self._candidates(questions, generated), strict=True):
            if best.entailment < self.decoding.retry_below:
                words = [word for word in FIRST_WORDS if word != best.text.partition(" ")[0]]
                others = self.alternatives(question, words)
                best = choose([best, *self._candidates([question] * len(others), others)])
            results.append((best.text, self._warning(question, best)))
        return results

    def _candidates(
        self, questions: Sequence[str], generated: Sequence[Generated]
    ) -> list[Candidate]:
        pairs = [(q, self.text(one.ids)) for q, one in zip(questions, generated, strict=True)]
        judged = [pair for pair in pairs if self.decoding.retry_below and pair[1] not in NOTICES]
        entailment = dict(zip(judged, self.entailment(judged), strict=True))
        return [
            Candidate(pair[1], one.log_probability, entailment.get(pair, 1.0))
            for pair, one in zip(pairs, generated, strict=True)
        ]

    def _warning(self, question: str, summary: Candidate) -> str:
        least = self.decoding.warn_below
        if least is None or summary.text in NOTICES or confidence(question, summary) >= least:
            return ""
        return DOUBTFUL_SUMMARY


def choose(candidates: Sequence[Candidate]) -> Candidate:
    return max(candidates, key=lambda candidate: candidate.score(_ENTAILMENT_IN_CHOICE))


def confidence(question: str, summary: Candidate) -> float:
    """At most 0. It falls for an unlikely summary, one that is not entailed, and invented words."""
    unsupported = len(support(question, summary.text).unsupported)
    return summary.score(_ENTAILMENT_IN_WARNING) - _UNSUPPORTED_WORD * unsupported
