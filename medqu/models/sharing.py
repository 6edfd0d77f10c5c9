"""Soft parameter sharing between two decoders (Mrini et al. 2021, equations 2 and 3)."""

import math

import torch
from peft.tuners.lora import Linear as LoraLinear
from torch import Tensor, nn

from medqu.models.config import Sharing


def layer_weights(sharing: Sharing, layers: int) -> list[float]:
    """How tightly each decoder layer is bound, lowest first."""
    if sharing == "gradual":
        return [math.exp((layers - n) / layers) - 1 for n in range(1, layers + 1)]
    return [1.0 if sharing == "soft" else 0.0] * layers


def squared_distance(first: nn.Module, second: nn.Module) -> Tensor:
    """The squared L2 distance between the effective weights of two copies of a layer."""
    twins = zip(first.modules(), second.modules(), strict=True)
    adapted = [(one, other) for one, other in twins if isinstance(one, LoraLinear)]
    if adapted:
        terms = [_squared_update_distance(one, other) for one, other in adapted]
    else:
        weights = zip(first.parameters(), second.parameters(), strict=True)
        terms = [(one - other).square().sum() for one, other in weights]
    return torch.stack(terms).sum()


def _squared_update_distance(first: LoraLinear, second: LoraLinear) -> Tensor:
    """‖B₁A₁ − B₂A₂‖² without forming either product.

    The difference is BA for B = [B₁, −B₂] and A = [A₁; A₂], and ‖BA‖² = Σ (BᵀB ⊙ AAᵀ).
    """
    b = torch.cat([first.lora_B["default"].weight, -second.lora_B["default"].weight], dim=1)
    a = torch.cat([first.lora_A["default"].weight, second.lora_A["default"].weight], dim=0)
    scale: float = first.scaling["default"]
    with torch.autocast(a.device.type, enabled=False):  # 16 bits would lose the small difference
        return scale**2 * ((b.T @ b) * (a @ a.T)).sum()
