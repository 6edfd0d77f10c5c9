"""The simultaneous multi-task loss: equation 1 plus equation 2."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from medqu.inference.batching import token_batches
from medqu.models.multitask import MultiTaskBart
from medqu.tokens import PROMPT_LENGTH
from medqu.training.batches import Batch, Example, Target
from medqu.training.recipe import Recipe


def loss_terms(
    model: MultiTaskBart, batch: Batch, recipe: Recipe, rank: int = 0, processes: int = 1
) -> Iterator[tuple[str, float, Tensor]]:
    """Yield (name, weight, value) such that, over all processes, Σ weight · value is

        λ · NLL per summary token + (1 − λ) · BCE per pair + γ · penalty.

    The caller backpropagates each term as it comes, so only one pass is in memory at a time.
    """
    weight = recipe.summary_weight
    max_tokens = recipe.training.batch_tokens
    tokens = sum(len(example.target) - PROMPT_LENGTH for example in batch.summaries)
    for part in _passes(batch.summaries[rank::processes], max_tokens):
        nll = model.summary_nll(
            [e.source for e in part], [e.target for e in part], recipe.loss.label_smoothing
        )
        yield "nll", weight, nll / tokens
    for pairs in _passes(batch.entailment[rank::processes], max_tokens):
        logits = model.entailment_logits([e.source for e in pairs])
        labels = torch.tensor([e.target for e in pairs]).to(logits)
        bce = functional.binary_cross_entropy_with_logits(logits, labels, reduction="sum")
        yield "bce", 1 - weight, bce / len(batch.entailment)
    if recipe.model.rqe and recipe.model.sharing in ("gradual", "soft") and rank == 0:
        yield "penalty", recipe.loss.gamma, model.sharing_penalty()


def _passes(examples: Sequence[Example[Target]], limit: int) -> Iterator[list[Example[Target]]]:
    for rows in token_batches([len(example.source) for example in examples], limit):
        yield [examples[row] for row in rows]
