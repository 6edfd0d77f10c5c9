"""Predicting with a torch network as it is: in training, for baselines, and as the reference."""

import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext

import torch
from torch import nn

from medqu.inference.batching import Output
from medqu.models.beam_search import Generated
from medqu.models.config import Decoding
from medqu.models.multitask import MultiTaskBart
from medqu.models.protocols import Classifier, Summarizer
from medqu.text.tokens import Tokenizing, Tokens

# Models take turns on the GPU. Torch allows one graph capture at a time in a process, and other
# work on the device during a capture can invalidate it.
GPU_LOCK = threading.RLock()


class TorchRuntime:
    """Token ids in; generated ids or entailment logits out."""

    def __init__(self, model: nn.Module, tokenizer: Tokenizing) -> None:
        self.model, self.tokenizer = model, tokenizer
        on_cpu = next(model.parameters()).device.type == "cpu"
        self.batch_tokens = 1024 if on_cpu else 16_384
        self._lock = nullcontext() if on_cpu else GPU_LOCK

    def generate(self, chqs: Tokens, decoding: Decoding) -> list[list[int]]:
        """The best summary of each question."""
        model = self.model
        assert isinstance(model, Summarizer)
        with self._lock:
            return halving(lambda rows: model.generate(rows, decoding), chqs)

    def scored(self, chqs: Tokens, decoding: Decoding) -> list[Generated]:
        """The best summary of each question, with its log-probability."""
        assert isinstance(self.model, MultiTaskBart)
        with self._lock, torch.no_grad():
            return list(map(self.model.scored, chqs, self.generate(chqs, decoding)))

    def alternatives(
        self, chq: Sequence[int], decoding: Decoding, first_tokens: Sequence[int]
    ) -> list[Generated]:
        """The best summary that starts with each token."""
        assert isinstance(self.model, MultiTaskBart)
        with self._lock, torch.no_grad():
            rows = self.model.generate([chq] * len(first_tokens), decoding, first_tokens)
            return [self.model.scored(chq, ids) for ids in rows]

    def entailment_logits(self, pairs: Tokens) -> list[float]:
        """The uncalibrated logit of each pair."""
        model = self.model
        assert isinstance(model, Classifier)
        with self._lock:
            return halving(lambda rows: model.entailment_logits(rows).tolist(), pairs)


def halving(run: Callable[[Tokens], Sequence[Output]], rows: Tokens) -> list[Output]:
    """Run a batch; when the GPU's memory runs out, run its halves instead."""
    try:
        with torch.no_grad():
            return list(run(rows))
    except torch.OutOfMemoryError:
        if len(rows) == 1:
            raise
    middle = len(rows) // 2
    return halving(run, rows[:middle]) + halving(run, rows[middle:])
