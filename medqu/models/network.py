"""The base class of every system's network."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from medqu.models.config import Architecture
from medqu.text.tokens import Tokens


class Network(nn.Module):
    """A network that can be saved. `protocols.py` lists the tasks that it may implement."""

    vocabulary: Sequence[str] = ()  # of a system that has no pretrained tokenizer

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture

    def own_weights(self) -> dict[str, nn.Parameter]:
        """The weights to save: those that are trained, and the head. The base has the others."""
        return {
            name: weight
            for name, weight in self.named_parameters()
            if weight.requires_grad or name.startswith("head.")
        }

    def padded(self, rows: Tokens, padding: int) -> tuple[Tensor, Tensor]:
        """Token ids padded on the right, and their attention mask."""
        ids = nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], True, padding)
        ids = ids.to(next(self.parameters()).device)
        return ids, ids != padding


def binary_cross_entropy(logits: Tensor, labels: Sequence[bool]) -> Tensor:
    """Binary cross-entropy from logits, summed over the batch."""
    targets = torch.tensor(labels).to(logits)
    return functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")
