"""Summarizing on a GPU, with a static cache and CUDA graphs."""

import math
from functools import lru_cache, partial

import torch

from medqu.inference.cuda.static_step import StaticStep
from medqu.inference.torch_runtime import TorchRuntime, halving
from medqu.models.beam_search import BEAM_MARGIN, BeamSearch, Generated, Hypothesis, options_needed
from medqu.models.config import Decoding
from medqu.models.multitask import MultiTaskBart
from medqu.text.tokens import Tokenizing, Tokens

_MAX_QUESTIONS = 64  # at once; their cache is about 1 GB for BART-large
_SHORTEST_SOURCE = 128
# The graphs for one or two questions are small and kept apart, so that no file job evicts them.
# Those are eight shapes (sources of 128 to 1,024 tokens) for each way of decoding.
_FEW_QUESTIONS, _SMALL_GRAPHS_KEPT, _LARGE_GRAPHS_KEPT = 2, 16, 4


class CudaRuntime(TorchRuntime):
    """Shapes are rounded up to powers of two, so that a few graphs serve every batch."""

    def __init__(
        self, model: MultiTaskBart, tokenizer: Tokenizing, margin: float | None = BEAM_MARGIN
    ) -> None:
        super().__init__(model, tokenizer)
        self._bart, self._pad, self._margin = model.bart, model.pad, margin
        self._prompt = model.start
        self._small_step = lru_cache(_SMALL_GRAPHS_KEPT)(partial(StaticStep, model.bart))
        self._large_step = lru_cache(_LARGE_GRAPHS_KEPT)(partial(StaticStep, model.bart))

    def generate(self, chqs: Tokens, decoding: Decoding) -> list[list[int]]:
        """The best summary of each question."""
        return [summary.ids for summary in self.scored(chqs, decoding)]

    def scored(self, chqs: Tokens, decoding: Decoding) -> list[Generated]:
        """The same with log-probabilities. Lack of memory shrinks only this call's batches."""
        batch_size = _MAX_QUESTIONS

        def run(rows: Tokens) -> list[Generated]:
            nonlocal batch_size
            try:
                return self._search(rows, decoding)
            except torch.OutOfMemoryError:
                self._large_step.cache_clear()
                if len(rows) <= _FEW_QUESTIONS:
                    self._small_step.cache_clear()
                batch_size = max(1, len(rows) // 2)
                raise

        summaries: list[Generated] = []
        with self._lock:
            while rows := chqs[len(summaries) : len(summaries) + batch_size]:
                summaries += halving(run, rows)
        return summaries

    def _search(self, chqs: Tokens, decoding: Decoding) -> list[Generated]:
        config, beams, prompt = self._bart.config, decoding.beams, self._prompt
        ids, attention_mask = self._pad(chqs)
        slots, source = _power_of_two(len(chqs)), max(_SHORTEST_SOURCE, _power_of_two(ids.shape[1]))
        steps = 16 * math.ceil((len(prompt) + decoding.max_tokens) / 16)  # aligned for the kernels
        options = min(options_needed(decoding), config.vocab_size)
        cached_step = self._small_step if slots <= _FEW_QUESTIONS else self._large_step
        step = cached_step(slots, beams, source, steps, options)
        encoded = self._bart.model.encoder(ids, attention_mask).last_hidden_state
        step.set_questions(encoded, attention_mask)
        searches = [BeamSearch(prompt, config.eos_token_id, decoding, self._margin) for _ in chqs]
        position, idle = 0, Hypothesis(())
        while any(search.live for search in searches):
            rows = [h for s in searches for h in (s.live + [idle] * beams)[:beams]]
            rows += [idle] * (slots * beams - len(rows))
            parents = [row - row % beams + h.parent for row, h in enumerate(rows)]
            best, scores = step(
                [h.tokens[position] if h.tokens else 0 for h in rows], parents, position
            )
            position += 1
            if position >= len(prompt):
                tokens, log_probs = best.tolist(), scores.tolist()
                for slot, search in enumerate(searches):
                    if search.live:
                        own = slice(slot * beams, slot * beams + len(search.live))
                        search.advance(tokens[own], log_probs[own])
        return [search.best for search in searches]


def _power_of_two(size: int) -> int:
    return 1 << (size - 1).bit_length()
