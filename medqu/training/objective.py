"""The loss of one update. For Mrini et al. 2021 it is equation 1 plus equation 2.

Equation 1 is λ · NLL(summary) + (1 − λ) · BCE(entailment). Equation 2, the gradually soft sharing
loss, is in `medqu/models/sharing.py`.
"""

from collections.abc import Iterator, Sequence

from torch import Tensor

from medqu.inference.batching import token_batches
from medqu.models import protocols
from medqu.models.network import Network
from medqu.training.batches import Batch, Example, Target
from medqu.training.recipe import Recipe

TERMS = ("nll", "bce", "auxiliary", "penalty")


def loss_terms(
    model: Network, batch: Batch, recipe: Recipe, rank: int = 0, processes: int = 1
) -> Iterator[tuple[str, float, Tensor]]:
    """Yield (name, weight, value) such that, over all processes, Σ weight · value is

        λ · NLL per summary token + (1 − λ) · BCE per pair + γ · penalty.

    The caller backpropagates each term as it comes, so only one micro-batch is in memory at a time.
    """

    def micro_batches(
        examples: Sequence[Example[Target]],
    ) -> Iterator[tuple[list[list[int]], list[Target]]]:
        share = examples[rank::processes]
        for rows in token_batches([len(e.source) for e in share], recipe.training.batch_tokens):
            yield [share[row].source for row in rows], [share[row].target for row in rows]

    weight, smoothing = recipe.summary_weight, recipe.loss.label_smoothing
    if batch.summaries:
        assert isinstance(model, protocols.LearnsSummaries)
        tokens = sum(len(example.target) - model.prompt_length for example in batch.summaries)
        for sources, targets in micro_batches(batch.summaries):
            if task := batch.auxiliary_task:
                assert isinstance(model, protocols.LearnsAuxiliaryGeneration)
                nll = model.generation_nll(task, sources, targets, smoothing)
                yield "auxiliary", weight, nll / tokens
            else:
                yield "nll", weight, model.summary_nll(sources, targets, smoothing) / tokens
    for pairs, labels in micro_batches(batch.entailment):
        assert isinstance(model, protocols.LearnsEntailment)
        yield "bce", 1 - weight, model.entailment_loss(pairs, labels) / len(batch.entailment)
    for pairs, labels in micro_batches(batch.answers):
        assert isinstance(model, protocols.LearnsAnswering)
        yield "auxiliary", 1.0, model.answer_loss(pairs, labels) / len(batch.answers)
    if rank == 0 and isinstance(model, protocols.SharesSoftly):
        penalty = model.sharing_penalty()
        if penalty is not None:
            yield "penalty", recipe.loss.gamma, penalty
