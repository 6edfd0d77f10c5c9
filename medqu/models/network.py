"""What the training loop asks of a system. Each one supplies the losses of its own tasks."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from medqu.models.config import Architecture, Decoding
from medqu.text.tokens import Tokens


class Network(nn.Module):
    """Rows of token ids in; losses out, each summed over its rows."""

    prompt_length = 0  # how many tokens of a summary are given, not predicted
    vocabulary: Sequence[str] = ()  # of a system that learns its own words

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture

    def summary_nll(self, chqs: Tokens, faqs: Tokens, label_smoothing: float = 0.0) -> Tensor:
        """The negative log-likelihood of the summaries."""
        raise NotImplementedError

    def generate(self, chqs: Tokens, decoding: Decoding) -> list[list[int]]:
        """The best summary of each question."""
        raise NotImplementedError

    def entailment_logits(self, pairs: Tokens) -> Tensor:
        """One logit for each pair."""
        raise NotImplementedError

    def entailment_loss(self, pairs: Tokens, labels: Sequence[bool]) -> Tensor:
        return binary_cross_entropy(self.entailment_logits(pairs), labels)

    def generation_nll(
        self, task: str, sources: Tokens, targets: Tokens, label_smoothing: float
    ) -> Tensor:
        """As `summary_nll`, for an auxiliary task."""
        raise NotImplementedError

    def answer_loss(self, pairs: Tokens, labels: Sequence[bool]) -> Tensor:
        """The loss of telling whether an answer answers its question."""
        raise NotImplementedError

    def fit(self, pairs: Tokens, labels: Sequence[bool]) -> None:
        """Learn from all pairs at once, in a system that has no gradients."""
        raise NotImplementedError

    def sharing_penalty(self) -> Tensor | None:
        """The distance between softly shared weights, if there are any, without its factor γ."""
        return None

    def own_weights(self) -> dict[str, nn.Parameter]:
        """The weights that no base supplies: all that is trained, and the head."""
        return {
            name: weight
            for name, weight in self.named_parameters()
            if weight.requires_grad or name.startswith("head.")
        }

    def padded(self, rows: Tokens, padding: int) -> tuple[Tensor, Tensor]:
        """Token ids padded on the right, and the mask of real tokens."""
        ids = nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], True, padding)
        ids = ids.to(next(self.parameters()).device)
        return ids, ids != padding


def binary_cross_entropy(logits: Tensor, labels: Sequence[bool]) -> Tensor:
    """Summed over the pairs."""
    truth = torch.tensor(labels).to(logits)
    return functional.binary_cross_entropy_with_logits(logits, truth, reduction="sum")
