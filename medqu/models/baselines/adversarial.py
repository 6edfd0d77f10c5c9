"""Adversarial multi-task BERT for entailment and medical QA, after Zhou et al. 2019."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import BertModel

from medqu.models.adapters import add_adapters
from medqu.models.config import Architecture
from medqu.models.network import Network, binary_cross_entropy
from medqu.text.tokens import Tokens

_ADAPTED = ["query", "key", "value", "dense"]
REVERSAL = 0.05  # how strongly the encoder works against the discriminator


class _GradientReversal(torch.autograd.Function):
    """The identity, with its gradient negated and scaled (Ganin and Lempitsky 2015)."""

    @staticmethod
    def forward(ctx: Any, features: Tensor) -> Tensor:
        return features.view_as(features)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return -REVERSAL * gradient


class AdversarialBert(Network):
    """One encoder and a head for each task. The encoder learns to hide a pair's task."""

    def __init__(self, bert: BertModel, separator: int, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.bert, self._separator = bert, separator
        add_adapters(bert, architecture, _ADAPTED)
        self.head, self.answer_head, self.discriminator = (
            nn.Linear(bert.config.hidden_size, 1) for _ in range(3)
        )

    def encode(self, pairs: Tokens) -> Tensor:
        """The hidden state at each pair's [CLS] token."""
        ids, attention_mask = self.padded(pairs, self.bert.config.pad_token_id)
        separators = (ids == self._separator).long()
        segments = (separators.cumsum(dim=1) > separators).long()
        states = self.bert(input_ids=ids, attention_mask=attention_mask, token_type_ids=segments)
        return states.last_hidden_state[:, 0]

    def entailment_logits(self, pairs: Tokens) -> Tensor:
        return self.head(self.encode(pairs))[:, 0].float()

    def entailment_loss(self, pairs: Tokens, labels: Sequence[bool]) -> Tensor:
        return self._loss(self.head, pairs, labels)

    def answer_loss(self, pairs: Tokens, labels: Sequence[bool]) -> Tensor:
        return self._loss(self.answer_head, pairs, labels)

    def discriminator_loss(self, features: Tensor, is_rqe: bool) -> Tensor:
        logits = self.discriminator(_GradientReversal.apply(features))[:, 0].float()
        return binary_cross_entropy(logits, [is_rqe] * len(logits))

    def _loss(self, head: nn.Linear, pairs: Tokens, labels: Sequence[bool]) -> Tensor:
        features = self.encode(pairs)
        task = binary_cross_entropy(head(features)[:, 0].float(), labels)
        return task + self.discriminator_loss(features, head is self.head)
