"""What a saved model says about itself. Reading it needs no torch."""

import hashlib
import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from storage.errors import InputError

FORMAT_VERSION = 1
CONFIG_FILE = "medqu.json"
WEIGHTS_FILE = "weights.safetensors"
SHIPPED = ("mtl", "baseline")

Sharing = Literal["gradual", "soft", "hard", "none"]


class Settings(BaseModel):
    """Frozen, typed settings in which a misspelt key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Architecture(Settings):
    """Which network to build, and which of its weights to train."""

    base: str = Field(description="A BART on huggingface.co, or a folder that holds one.")
    revision: str | None = Field(None, description="The commit of `base` on huggingface.co.")
    lora_rank: int = Field(8, ge=0, description="Rank of the adapters; 0 trains every weight.")
    lora_alpha: float = Field(16, gt=0, description="Updates are scaled by alpha over rank.")
    rqe: bool = Field(True, description="Whether there is an entailment decoder and head.")
    sharing: Sharing = Field("gradual", description="How the two decoders are tied.")


class Decoding(Settings):
    """How summaries are searched for, whatever the runtime."""

    beams: int = Field(4, ge=1)
    length_penalty: float = Field(1.0, description="Scores are divided by length to this power.")
    min_tokens: int = Field(3, ge=0)
    max_tokens: int = Field(64, ge=1)
    no_repeat_ngram: int = Field(0, ge=0, description="No n-gram of this size repeats; 0 is off.")


class Calibration(Settings):
    """Platt scaling, fitted on dev: the probability is sigmoid(scale * logit + shift)."""

    scale: float = 1.0
    shift: float = 0.0


class ModelConfig(Settings):
    """The contents of medqu.json."""

    format: int = FORMAT_VERSION
    model: Architecture
    decoding: Decoding = Decoding()
    calibration: Calibration = Calibration()


def model_folder(model: str | Path) -> Path:
    """The folder of a shipped model, or the path that was given."""
    folder = Path(__file__).parents[1] / "weights" / model if model in SHIPPED else Path(model)
    if not ((folder / CONFIG_FILE).is_file() and (folder / WEIGHTS_FILE).is_file()):
        raise InputError(
            f"There is no model '{model}'; use mtl, baseline or a folder written by `medqu train`."
        )
    return folder


def read_config(folder: Path) -> ModelConfig:
    """A saved model's settings. One from a newer MedQU is refused."""
    try:
        saved = json.loads((folder / CONFIG_FILE).read_bytes())
        if saved["format"] <= FORMAT_VERSION:
            return ModelConfig.model_validate(saved)
    except (ValueError, KeyError, TypeError, ValidationError):
        raise InputError(f"{folder / CONFIG_FILE} is damaged; restore it from a copy.") from None
    raise InputError(f"{folder} was saved by a newer MedQU; upgrade to open it.")


def weights_hash(folder: Path) -> str:
    """A short name for exactly these weights on exactly this base."""
    with (folder / WEIGHTS_FILE).open("rb") as weights:
        digest = hashlib.file_digest(weights, "sha256")
    digest.update(read_config(folder).model.model_dump_json().encode())
    return digest.hexdigest()[:12]
