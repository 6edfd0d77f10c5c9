"""Soft parameter sharing between two decoders: equations 2 and 3 of Mrini et al. 2021.

    Equation 2, gradually soft:  L_GS = γ · Σ_{n=1}^{N−1} (e^((N−n)/N) − 1) · ‖θ_n^QS − θ_n^RQE‖²
    Equation 3, soft:            L_S  = γ · Σ_{n=1}^{N} ‖θ_n^QS − θ_n^RQE‖²

θ_n^QS and θ_n^RQE are the weights of layer n of N in the summarization and entailment decoders.
"""

import math

import torch
from peft.tuners.lora import Linear as LoraLinear
from torch import Tensor, nn

from medqu.models.config import Sharing


def soft_sharing_loss(sharing: Sharing, squared_distances: Tensor) -> Tensor:
    """Equation 2 or 3 without γ, from each layer's ‖θ_n^QS − θ_n^RQE‖², lowest layer first."""
    weights = layer_weights(sharing, len(squared_distances))
    return (squared_distances * squared_distances.new_tensor(weights)).sum()


def layer_weights(sharing: Sharing, layers: int) -> list[float]:
    """Each decoder layer's factor in the sum, lowest layer first. Equation 2 gives layer N none."""
    if sharing == "gradual":
        return [math.exp((layers - n) / layers) - 1 for n in range(1, layers + 1)]
    return [1.0 if sharing == "soft" else 0.0] * layers


def squared_distance(first: nn.Module, second: nn.Module) -> Tensor:
    """The squared L2 distance between the effective weights of two copies of a layer."""
    modules = zip(first.modules(), second.modules(), strict=True)
    adapted = [(one, other) for one, other in modules if isinstance(one, LoraLinear)]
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
