"""Summarizing on a GPU, with a static cache and CUDA graphs."""

from functools import lru_cache, partial

import torch

from medqu.inference.cuda.static_step import StaticStep
from medqu.inference.torch_runtime import TorchRuntime, halving
from medqu.models.beam_search import BEAM_MARGIN, BeamSearch, Hypothesis, options_needed
from medqu.models.config import Decoding
from medqu.models.multitask import MultiTaskBart
from medqu.text.tokens import Tokenizing, Tokens

_MOST_QUESTIONS = 64  # at once; their cache is about 1 GB for BART-large
_SHORTEST_SOURCE = 128
_SHAPES_KEPT = 6


class CudaRuntime(TorchRuntime):
    """Shapes are rounded up to powers of two, so that a few graphs serve every batch."""

    def __init__(
        self, model: MultiTaskBart, tokenizer: Tokenizing, margin: float | None = BEAM_MARGIN
    ) -> None:
        super().__init__(model, tokenizer)
        self._bart, self._pad, self._margin = model.bart, model.pad, margin
        self._prompt = model.start
        self._step = lru_cache(_SHAPES_KEPT)(partial(StaticStep, model.bart))
        self._most = _MOST_QUESTIONS

    def generate(self, chqs: Tokens, decoding: Decoding) -> list[list[int]]:
        """The best summary of each question."""

        def run(rows: Tokens) -> list[list[int]]:
            try:
                return self._search(rows, decoding)
            except torch.OutOfMemoryError:
                self._step.cache_clear()
                self._most = max(1, len(rows) // 2)
                raise

        summaries: list[list[int]] = []
        while rows := chqs[len(summaries) : len(summaries) + self._most]:
            summaries += halving(run, rows)
        return summaries

    def _search(self, chqs: Tokens, decoding: Decoding) -> list[list[int]]:
        config, beams, prompt = self._bart.config, decoding.beams, self._prompt
        ids, attention_mask = self._pad(chqs)
        slots, source = _power_of_two(len(chqs)), max(_SHORTEST_SOURCE, _power_of_two(ids.shape[1]))
        steps = -(-(len(prompt) + decoding.max_tokens) // 16) * 16  # attention kernels like this
        options = min(options_needed(decoding), config.vocab_size)
        step = self._step(slots, beams, source, steps, options)
        step.read(self._bart.model.encoder(ids, attention_mask).last_hidden_state, attention_mask)
        searches = [BeamSearch(prompt, config.eos_token_id, decoding, self._margin) for _ in chqs]
        place, idle = 0, Hypothesis(())
        while any(search.live for search in searches):
            rows = [h for s in searches for h in (s.live + [idle] * beams)[:beams]]
            rows += [idle] * (slots * beams - len(rows))
            parents = [row - row % beams + h.parent for row, h in enumerate(rows)]
            best, scores = step([h.tokens[place] if h.tokens else 0 for h in rows], parents, place)
            place += 1
            if place >= len(prompt):
                tokens, log_probs = best.tolist(), scores.tolist()
                for slot, search in enumerate(searches):
                    if search.live:
                        own = slice(slot * beams, slot * beams + len(search.live))
                        search.advance(tokens[own], log_probs[own])
        return [search.best[1:] for search in searches]


def _power_of_two(size: int) -> int:
    return 1 << (size - 1).bit_length()
