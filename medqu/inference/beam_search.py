"""Beam search for one question, a step at a time, so that a runtime can batch many."""

from collections.abc import Sequence
from dataclasses import dataclass

from medqu.models.config import Decoding

Options = Sequence[tuple[int, float]]  # next tokens with their log-probabilities


@dataclass(frozen=True)
class Hypothesis:
    """A summary so far, and which hypothesis of the step before it continues."""

    tokens: tuple[int, ...]
    log_probability: float = 0.0
    parent: int = 0


class BeamSearch:
    """transformers' beam search with early stopping, and optionally with a pruned beam.

    With a `margin`, a hypothesis is dropped once it is that many nats behind the leader or scores
    below a finished summary. Most steps of a summary have one plausible token, so that saves
    much of the work.
    """

    def __init__(
        self, prompt: Sequence[int], end: int, decoding: Decoding, margin: float | None = None
    ) -> None:
        self._end, self._decoding, self._margin = end, decoding, margin
        self._length = 0
        self._finished: list[tuple[float, tuple[int, ...]]] = []
        self.live = [Hypothesis(tuple(prompt))]

    @property
    def best(self) -> list[int]:
        """The prompt and the best summary, once nothing is live."""
        return list(max(self._finished)[1])

    def advance(self, options: Sequence[Options]) -> None:
        """Extend each live hypothesis by its options."""
        beams = self._decoding.beams
        candidates = [
            Hypothesis((*hypothesis.tokens, token), hypothesis.log_probability + score, parent)
            for parent, hypothesis in enumerate(self.live)
            for token, score in options[parent]
            if self._allowed(hypothesis.tokens, token)
        ]
        candidates.sort(key=lambda candidate: -candidate.log_probability)
        self._length += 1
        full = self._length == self._decoding.max_tokens
        self._finished += [
            (self._score(candidate), candidate.tokens)
            for candidate in candidates[:beams]
            if full or candidate.tokens[-1] == self._end
        ]
        going = [candidate for candidate in candidates if candidate.tokens[-1] != self._end][:beams]
        if self._margin is not None and going:
            floor = going[0].log_probability - self._margin
            to_beat = max(self._finished, default=(-float("inf"),))[0]
            going = [h for h in going if h.log_probability >= floor and self._score(h) > to_beat]
        if not candidates:  # every option would repeat an n-gram
            self._finished += [(self._score(h), h.tokens) for h in self.live]
        self.live = [] if full or len(self._finished) >= beams else going

    def _score(self, hypothesis: Hypothesis) -> float:
        return float(hypothesis.log_probability / self._length**self._decoding.length_penalty)

    def _allowed(self, tokens: tuple[int, ...], token: int) -> bool:
        if token == self._end and self._length < self._decoding.min_tokens:
            return False
        size = self._decoding.no_repeat_ngram
        if not size:
            return True
        ngram = (*tokens, token)[-size:]
        return all(tokens[n : n + size] != ngram for n in range(len(tokens) - size + 1))
