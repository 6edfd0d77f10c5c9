"""The loss of one update: for the paper's model, equation 1 plus equation 2."""

from collections.abc import Iterator, Sequence
from functools import partial

from torch import Tensor

from medqu.inference.batching import token_batches
from medqu.models.network import Network
from medqu.training.batches import Batch, Example, Target
from medqu.training.recipe import Recipe

TERMS = ("nll", "bce", "auxiliary", "penalty")


def loss_terms(
    model: Network, batch: Batch, recipe: Recipe, rank: int = 0, processes: int = 1
) -> Iterator[tuple[str, float, Tensor]]:
    """Yield (name, weight, value) such that, over all processes, Σ weight · value is

        λ · NLL per summary token + (1 − λ) · BCE per pair + γ · penalty.

    The caller backpropagates each term as it comes, so only one pass is in memory at a time.
    """

    def passes(
        examples: Sequence[Example[Target]],
    ) -> Iterator[tuple[list[list[int]], list[Target]]]:
        own = examples[rank::processes]
        for rows in token_batches([len(e.source) for e in own], recipe.training.batch_tokens):
            yield [own[row].source for row in rows], [own[row].target for row in rows]

    weight, task = recipe.summary_weight, batch.auxiliary_task
    nll = partial(model.generation_nll, task) if task else model.summary_nll
    tokens = sum(len(example.target) - model.prompt_length for example in batch.summaries)
    for sources, targets in passes(batch.summaries):
        value = nll(sources, targets, recipe.loss.label_smoothing) / tokens
        yield "auxiliary" if task else "nll", weight, value
    for pairs, labels in passes(batch.entailment):
        yield "bce", 1 - weight, model.entailment_loss(pairs, labels) / len(batch.entailment)
    for pairs, labels in passes(batch.answers):
        yield "auxiliary", 1.0, model.answer_loss(pairs, labels) / len(batch.answers)
    if rank == 0 and (penalty := model.sharing_penalty()) is not None:
        yield "penalty", recipe.loss.gamma, penalty
