"""The optimizer of a recipe, and its learning rate at each update."""

from collections.abc import Sequence

import torch
from torch import nn

from medqu.training.recipe import Training


def build_optimizer(weights: Sequence[nn.Parameter], settings: Training) -> torch.optim.Optimizer:
    groups = [{"params": weights}]  # an SVM's group is empty
    if settings.optimizer == "adagrad":  # started as in See et al. 2017
        return torch.optim.Adagrad(groups, initial_accumulator_value=0.1)
    decay = settings.weight_decay
    return torch.optim.AdamW(groups, betas=settings.betas, weight_decay=decay, fused=True)


def learning_rate(step: int, steps: int, settings: Training) -> float:
    """A linear rise, then a linear fall towards zero; `step` counts from 0."""
    if settings.optimizer == "adagrad":  # which slows down by itself
        return settings.learning_rate
    warmup_steps = max(1, round(settings.warmup * steps))
    share = min((step + 1) / warmup_steps, (steps - step) / (steps - warmup_steps + 1))
    return settings.learning_rate * share
