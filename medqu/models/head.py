"""The classification head for question entailment."""

import torch
from torch import Tensor, nn


class EntailmentHead(nn.Module):
    """BART's classification head, reduced to one logit: entailment against all other classes.

    It keeps an output for each class, so a pretrained three-way NLI head can initialize it and
    gives the same probabilities.
    """

    def __init__(self, width: int, classes: int, entailment: int) -> None:
        super().__init__()
        self.dense = nn.Linear(width, width)
        self.out_proj = nn.Linear(width, classes)
        self.entailment = entailment
        self.others = [label for label in range(classes) if label != entailment]

    def forward(self, state: Tensor) -> Tensor:
        logits: Tensor = self.out_proj(torch.tanh(self.dense(state))).float()
        return logits[:, self.entailment] - logits[:, self.others].logsumexp(dim=1)
