"""A run's output folder: its recipe, its log, and the state from which it resumes."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from medqu.models.checkpoint import restore_weights
from medqu.models.config import CONFIG_FILE
from medqu.models.network import Network
from medqu.training.recipe import Recipe
from storage.errors import InputError
from storage.files import replacing

RECIPE_FILE = "recipe.json"
LOG_FILE = "log.jsonl"
STATE_FILE = "state.safetensors"


@dataclass
class RunState:
    """How far a run has come."""

    data_hash: str
    step: int = 0
    best_score: float | None = None
    log: list[dict[str, Any]] = field(default_factory=list)


def check_folder(folder: Path, recipe: Recipe) -> bool:
    """Whether this recipe's run is already finished there. Any other content is refused."""
    if not folder.exists() or (folder.is_dir() and not any(folder.glob("[!.]*"))):
        return False
    try:
        started = Recipe.model_validate_json((folder / RECIPE_FILE).read_bytes())
    except (OSError, ValueError):
        started = None
    if started != recipe:
        raise InputError(f"{folder} holds other files or another recipe's run; use a new folder.")
    return (folder / CONFIG_FILE).exists() and not (folder / STATE_FILE).exists()


def start_folder(folder: Path, recipe: Recipe) -> None:
    """Mark the folder as this recipe's."""
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / RECIPE_FILE) as scratch:
        scratch.write_text(recipe.model_dump_json(indent=2) + "\n", encoding="utf-8")


def save_state(
    folder: Path, state: RunState, model: Network, optimizer: torch.optim.Optimizer
) -> None:
    """Weights, optimizer and position go in one file, so a kill cannot leave them out of step."""
    tensors = {f"model/{name}": weight.detach() for name, weight in model.own_weights().items()}
    for number, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{number}/{name}": value for name, value in moments.items()}
    with replacing(folder / STATE_FILE) as scratch:
        save_file(tensors, scratch, metadata={"state": json.dumps(asdict(state))})


def write_log(folder: Path, log: list[dict[str, Any]]) -> None:
    """Write the log so far. After a resume it goes on from the saved state's copy."""
    with replacing(folder / LOG_FILE) as scratch:
        scratch.write_text("".join(json.dumps(line) + "\n" for line in log), "utf-8")


def resume_state(
    folder: Path, data_hash: str, model: Network, optimizer: torch.optim.Optimizer
) -> RunState:
    """Put the model and optimizer back as last saved, if they were."""
    if not (folder / STATE_FILE).exists():
        return RunState(data_hash)
    weights: dict[str, torch.Tensor] = {}
    moments: dict[int, dict[str, torch.Tensor]] = {}
    with safe_open(folder / STATE_FILE, "pt") as saved:
        state = RunState(**json.loads(saved.metadata()["state"]))
        for key in saved.keys():  # noqa: SIM118 (not a dict)
            kind, *path = key.split("/")
            if kind == "model":
                weights[path[0]] = saved.get_tensor(key)
            else:
                moments.setdefault(int(path[0]), {})[path[1]] = saved.get_tensor(key).clone()
    if state.data_hash != data_hash:
        raise InputError(f"The data changed since the run in {folder} began; use a new folder.")
    restore_weights(model, weights)
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    return state
