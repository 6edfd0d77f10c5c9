"""A model as a folder: medqu.json and weights.safetensors. Nothing is ever unpickled."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from medqu.models.config import CONFIG_FILE, WEIGHTS_FILE, ModelConfig, read_config
from medqu.models.network import Network
from medqu.models.systems import build_network
from medqu.text.tokens import Tokenizing
from storage.errors import InputError
from storage.files import replacing


def save_model(
    model: Network, config: ModelConfig, folder: Path, dtype: torch.dtype = torch.float32
) -> None:
    """Write the trained weights, then the config that marks the folder as a model."""
    folder.mkdir(parents=True, exist_ok=True)
    weights = {name: weight.detach().to(dtype) for name, weight in model.own_weights().items()}
    with replacing(folder / WEIGHTS_FILE) as scratch:
        save_file(weights, scratch)
    with replacing(folder / CONFIG_FILE) as scratch:
        scratch.write_text(config.model_dump_json(indent=2) + "\n", encoding="utf-8")


def load_model(folder: Path, tokenizer: Tokenizing | None = None) -> Network:
    """A saved model, ready to predict. A caller that has its tokenizer may pass it."""
    config = read_config(folder)
    model = build_network(config.model, vocabulary=config.vocabulary, tokenizer=tokenizer)
    load_weights(model, folder)
    return model.eval()


def load_weights(model: Network, folder: Path) -> None:
    """Give the model the weights that are saved in this folder."""
    try:
        restore_weights(model, load_file(folder / WEIGHTS_FILE))
    except (SafetensorError, ValueError):
        raise InputError(
            f"{folder / WEIGHTS_FILE} is damaged or belongs to another model; restore it."
        ) from None


@torch.no_grad()
def restore_weights(model: Network, saved: Mapping[str, Tensor]) -> None:
    """Set the model's own weights. A missing one is an error, since it would stay untrained."""
    own = model.own_weights()
    if {name: w.shape for name, w in own.items()} != {name: w.shape for name, w in saved.items()}:
        raise ValueError("The saved weights are not those of this architecture.")
    for name, weight in own.items():
        weight.copy_(saved[name])
