"""Beam search for one question, a step at a time, so that a runtime can batch many."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from medqu.models.config import Decoding
from medqu.text.tokens import Tokens

BEAM_MARGIN = 1.5  # nats; chosen on MeQSum dev
# A hypothesis is kept if this many more tokens of probability 1 would beat the best finished one.
_TOKENS_AHEAD = 3
PRUNING = f"margin={BEAM_MARGIN},ahead={_TOKENS_AHEAD}"  # for signatures
_SPARE_OPTIONS = 8  # beyond two per beam, since the n-gram rule may forbid some


def options_needed(decoding: Decoding) -> int:
    """How many of the likeliest next tokens the search needs for each hypothesis."""
    return 2 * decoding.beams + _SPARE_OPTIONS


@dataclass(frozen=True)
class Hypothesis:
    """A summary so far, and which hypothesis of the step before it continues."""

    tokens: tuple[int, ...]
    log_probability: float = 0.0
    parent: int = 0


class Generated(NamedTuple):
    """A summary's tokens from the prompt on, and the mean log-probability of those after it."""

    ids: list[int]
    log_probability: float


class BeamSearch:
    """transformers' beam search with early stopping, and optionally with a pruned beam.

    With a `margin`, a hypothesis is dropped once it is that many nats behind the leader or can
    hardly overtake a finished summary, and the search goes on until none is left. Most steps of a
    summary have one plausible token, so that saves much of the work.
    """

    def __init__(
        self,
        prompt: Sequence[int],
        end: int,
        decoding: Decoding,
        margin: float | None = None,
        first_token: int | None = None,
    ) -> None:
        """With a `first_token` that is not among the options, the summary is empty."""
        self._prompt_length, self._first_token = len(prompt), first_token
        self._end, self._decoding, self._margin = end, decoding, margin
        self._length = 0
        self.finished: list[tuple[float, tuple[int, ...]]] = []  # each with its score
        self.live = [Hypothesis(tuple(prompt))]

    @property
    def best(self) -> Generated:
        """The best summary, without the decoder's start token, once no hypothesis is live."""
        score, tokens = max(self.finished)
        length = max(1, len(tokens) - self._prompt_length)
        return Generated(list(tokens[1:]), score * length ** (self._decoding.length_penalty - 1))

    def advance(self, tokens: Tokens, log_probabilities: Sequence[Sequence[float]]) -> None:
        """Extend each live hypothesis by its likeliest next tokens, which come best first."""
        beams = self._decoding.beams
        candidates = [
            candidate
            for parent, options in enumerate(zip(tokens, log_probabilities, strict=True))
            for candidate in islice(self._continuations(parent, *options), beams + 1)  # one may end
        ]
        candidates.sort(key=lambda candidate: -candidate.log_probability)
        self._length += 1
        at_limit = self._length == self._decoding.max_tokens
        self.finished += [
            (self._score(candidate), candidate.tokens)
            for candidate in candidates[:beams]
            if at_limit or candidate.tokens[-1] == self._end
        ]
        unfinished = [candidate for candidate in candidates if candidate.tokens[-1] != self._end][
            :beams
        ]
        if self._margin is not None and unfinished:
            floor = unfinished[0].log_probability - self._margin
            to_beat = max(self.finished, default=(-float("inf"),))[0]
            unfinished = [h for h in unfinished if h.log_probability >= floor]
            unfinished = [h for h in unfinished if self._score(h, _TOKENS_AHEAD) > to_beat]
        if not candidates:  # every option would repeat an n-gram
            self.finished += [(self._score(h), h.tokens) for h in self.live]
        enough = self._margin is None and len(self.finished) >= beams
        self.live = [] if at_limit or enough else unfinished

    def _continuations(
        self, parent: int, tokens: Sequence[int], scores: Sequence[float]
    ) -> Iterator[Hypothesis]:
        so_far = self.live[parent]
        for token, score in zip(tokens, scores, strict=True):
            if self._allowed(so_far.tokens, token):
                yield Hypothesis((*so_far.tokens, token), so_far.log_probability + score, parent)

    def _score(self, hypothesis: Hypothesis, ahead: int = 0) -> float:
        length = self._length + ahead
        return float(hypothesis.log_probability / length**self._decoding.length_penalty)

    def _allowed(self, tokens: tuple[int, ...], token: int) -> bool:
        if self._length == 0 and self._first_token not in (None, token):
            return False
        if token == self._end and self._length < self._decoding.min_tokens:
            return False
        size = self._decoding.no_repeat_ngram
        if not size:
            return True
        ngram = (*tokens, token)[-size:]
        return all(tokens[n : n + size] != ngram for n in range(len(tokens) - size + 1))
