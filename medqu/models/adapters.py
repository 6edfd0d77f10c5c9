"""LoRA adapters: adding them, copying a module that has them, and merging them."""

import copy
from collections.abc import Sequence
from typing import TypeVar

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import Linear as LoraLinear
from torch import nn

from medqu.models.config import Architecture

Stack = TypeVar("Stack", bound=nn.Module)


def add_adapters(model: nn.Module, architecture: Architecture, layers: Sequence[str]) -> None:
    """Freeze the model and adapt the layers of these names. At rank 0 every weight is trained."""
    if rank := architecture.lora_rank:
        settings = LoraConfig(r=rank, lora_alpha=architecture.lora_alpha, target_modules=[*layers])
        inject_adapter_in_model(settings, model)


def copy_stack(stack: Stack) -> Stack:
    """A copy of a BART encoder or decoder that shares its frozen weights and token embeddings."""
    shared = [weight for weight in stack.parameters() if not weight.requires_grad]
    shared.append(stack.get_parameter("embed_tokens.weight"))
    return copy.deepcopy(stack, {id(weight): weight for weight in shared})


def round_frozen_layers(model: nn.Module) -> None:
    """Keep the adapted layers' frozen weights in bfloat16. Autocast would cast them each pass."""
    for layer in model.modules():
        if isinstance(layer, LoraLinear):
            layer.get_base_layer().bfloat16()
            layer.cast_input_dtype_enabled = False


@torch.no_grad()
def merge_adapters(model: nn.Module) -> None:
    """Merge the adapters into the weights, for inference only."""
    for parent in list(model.modules()):
        for name, child in list(parent.named_children()):
            if isinstance(child, LoraLinear):
                plain = child.get_base_layer()
                # A new tensor, since the other decoder shares the frozen one.
                plain.weight = nn.Parameter(plain.weight + child.get_delta_weight("default"))
                setattr(parent, name, plain)
    model.requires_grad_(False)
