"""LoRA adapters: adding them, copying a module that has them, and folding them in."""

import copy
from collections.abc import Sequence
from typing import TypeVar

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import Linear as LoraLinear
from torch import Tensor, nn

from medqu.models.config import Architecture

Part = TypeVar("Part", bound=nn.Module)


class _FusedLora(LoraLinear):  # type: ignore[misc]
    """The same sum, added in place: peft makes three more passes over each layer's output."""

    def forward(self, x: Tensor) -> Tensor:
        rows = x.flatten(end_dim=-2)
        output = self.base_layer(rows)
        low = self.lora_A["default"](rows) * self.scaling["default"]
        output.addmm_(low, self.lora_B["default"].weight.T.to(low.dtype))
        return output.unflatten(0, x.shape[:-1])


def add_adapters(model: nn.Module, architecture: Architecture, layers: Sequence[str]) -> None:
    """Freeze the model and adapt the layers of these names. At rank 0 every weight stays free."""
    if rank := architecture.lora_rank:
        settings = LoraConfig(r=rank, lora_alpha=architecture.lora_alpha, target_modules=[*layers])
        settings._register_custom_module({nn.Linear: _FusedLora})
        inject_adapter_in_model(settings, model)


def twin(stack: Part) -> Part:
    """A copy of a BART encoder or decoder, with the same frozen weights and token embeddings."""
    common = [weight for weight in stack.parameters() if not weight.requires_grad]
    common.append(stack.get_parameter("embed_tokens.weight"))
    return copy.deepcopy(stack, {id(weight): weight for weight in common})


@torch.no_grad()
def merge_adapters(model: nn.Module) -> None:
    """Fold the adapters into plain weights, for inference only."""
    for parent in list(model.modules()):
        for name, child in list(parent.named_children()):
            if isinstance(child, LoraLinear):
                plain = child.get_base_layer()
                # A new tensor, since a twin holds the same frozen one.
                plain.weight = nn.Parameter(plain.weight + child.get_delta_weight("default"))
                setattr(parent, name, plain)
    model.requires_grad_(False)
