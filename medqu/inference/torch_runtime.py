"""Predicting with a torch network as it is: in training, for baselines, and as the reference."""

from collections.abc import Callable, Sequence

import torch

from medqu.inference.batching import Output
from medqu.models.config import Decoding
from medqu.models.network import Network
from medqu.text.tokens import Tokenizing, Tokens


class TorchRuntime:
    """Token ids in; generated ids or entailment logits out."""

    def __init__(self, model: Network, tokenizer: Tokenizing) -> None:
        self.model, self.tokenizer = model, tokenizer
        self.batch_tokens = 1024 if next(model.parameters()).device.type == "cpu" else 16_384

    def generate(self, chqs: Tokens, decoding: Decoding) -> list[list[int]]:
        """The best summary of each question."""
        return halving(lambda rows: self.model.generate(rows, decoding), chqs)

    def entailment_logits(self, pairs: Tokens) -> list[float]:
        """The uncalibrated logit of each pair."""
        return halving(lambda rows: self.model.entailment_logits(rows).tolist(), pairs)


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
