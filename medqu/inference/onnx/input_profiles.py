"""Activation statistics of each linear layer's input, to calibrate int8 quantization.

A few of BART's channels are far larger than the rest, or far from zero, and would use up the
range. As in SmoothQuant (Xiao et al. 2023), their magnitude is moved into the weights.
"""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from medqu.data.corpora.written import read_summaries
from medqu.models.multitask import MultiTaskBart
from medqu.text.tokens import QuestionTokenizer
from storage.errors import InputError

_CALIBRATION_PAIRS = 12


@dataclass(frozen=True)
class Profile:
    """Each channel's mean and standard deviation."""

    mean: Tensor
    std: Tensor


@torch.no_grad()
def input_profiles(model: MultiTaskBart, tokenizer: QuestionTokenizer) -> dict[str, Profile]:
    """Profiles by layer name, from a few model-written pairs. The head is not quantized."""
    activations: dict[nn.Module, list[Tensor]] = defaultdict(list)

    def record(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        activations[layer].append(inputs[0].flatten(end_dim=-2))

    linears: dict[nn.Module, str] = {
        layer: name.removesuffix(".base_layer")
        for name, layer in model.named_modules()
        if isinstance(layer, nn.Linear) and "lora_" not in name and not name.startswith("head.")
    }
    hooks = [layer.register_forward_pre_hook(record) for layer in linears]
    for number, pair in enumerate(read_summaries("questions").splits["train"][:_CALIBRATION_PAIRS]):
        with suppress(InputError):  # too long for a very small BART
            model.summary_nll([tokenizer.question(pair.chq)], [tokenizer.summary(pair.faq)])
            if model.head is not None and number % 3 == 0:
                model.entailment_logits([tokenizer.pair(pair.chq, pair.faq)])
    for hook in hooks:
        hook.remove()
    inputs = ((linears[layer], torch.cat(rows)) for layer, rows in activations.items())
    return {name: Profile(x.mean(dim=0), x.std(dim=0)) for name, x in inputs}
