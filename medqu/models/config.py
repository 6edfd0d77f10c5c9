"""A saved model's settings. Reading them needs no torch."""

import hashlib
import json
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from storage.errors import InputError

FORMAT_VERSION = 3
CONFIG_FILE = "medqu.json"
WEIGHTS_FILE = "weights.safetensors"
SHIPPED = ("mtl", "baseline")

Sharing = Literal["gradual", "soft", "hard", "none"]
System = Literal[
    "bart", "rqe-bart", "pasunuru", "guo", "seq2seq", "pointer-generator", "coverage", "svm",
    "adversarial-bert",
]  # fmt: skip


class _Traits(NamedTuple):
    family: str
    summarizes: bool
    auxiliary_tasks: tuple[str, ...] = ()


_SYSTEMS: dict[System, _Traits] = {
    "bart": _Traits("bart", True),
    "rqe-bart": _Traits("bart", False),
    "pasunuru": _Traits("bart", True, ("entailment_generation",)),
    "guo": _Traits("bart", True, ("entailment_generation", "question_generation")),
    "seq2seq": _Traits("lstm", True),
    "pointer-generator": _Traits("lstm", True),
    "coverage": _Traits("lstm", True),
    "svm": _Traits("svm", False),
    "adversarial-bert": _Traits("bert", False, ("question_answering",)),
}


class Settings(BaseModel):
    """Frozen, typed settings in which a misspelt key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Architecture(Settings):
    """Which network to build, and which of its weights to train."""

    system: System = Field("bart", description="`bart` is the paper's model; the rest, baselines.")
    base: str = Field("", description="A model on huggingface.co, or a folder that holds one.")
    revision: str | None = Field(None, description="The commit of `base` on huggingface.co.")
    lora_rank: int = Field(8, ge=0, description="Rank of the adapters; 0 trains every weight.")
    lora_alpha: float = Field(16, gt=0, description="Updates are scaled by alpha over rank.")
    rqe: bool = Field(True, description="Whether `bart` has an entailment decoder and head.")
    sharing: Sharing = Field("gradual", description="How the two decoders are tied.")
    hidden_size: int = Field(256, ge=1, description="Of an LSTM.")
    embedding_size: int = Field(128, ge=1, description="Of an LSTM's words.")

    @property
    def family(self) -> str:
        return _SYSTEMS[self.system].family

    @property
    def has_base(self) -> bool:
        return self.family in ("bart", "bert")

    @property
    def summarizes(self) -> bool:
        return _SYSTEMS[self.system].summarizes

    @property
    def entails(self) -> bool:
        return self.rqe if self.system == "bart" else not self.summarizes

    @property
    def auxiliary_tasks(self) -> tuple[str, ...]:
        return _SYSTEMS[self.system].auxiliary_tasks

    @model_validator(mode="after")
    def _base_where_needed(self) -> Self:
        if self.has_base != bool(self.base):
            raise ValueError(f"{self.system} {'needs a' if self.has_base else 'takes no'} base")
        return self


class Decoding(Settings):
    """How summaries are searched for, whatever the runtime."""

    beams: int = Field(4, ge=1)
    length_penalty: float = Field(1.0, description="Scores are divided by length to this power.")
    min_tokens: int = Field(3, ge=0)
    max_tokens: int = Field(64, ge=1)
    no_repeat_ngram: int = Field(0, ge=0, description="No n-gram of this size repeats; 0 is off.")
    retry_below: float = Field(
        0,
        ge=0,
        le=1,
        description="Search wider for a summary less likely than this to be entailed.",
    )
    warn_below: float | None = Field(None, description="Warn of a summary of lower confidence.")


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
    vocabulary: list[str] = Field([], description="An LSTM's words, in the order of its weights.")


def model_folder(model: str | Path) -> Path:
    """The folder of a shipped model, or the path that was given."""
    folder = Path(__file__).parents[1] / "weights" / model if model in SHIPPED else Path(model)
    if not ((folder / CONFIG_FILE).is_file() and (folder / WEIGHTS_FILE).is_file()):
        raise InputError(
            f"There is no model '{model}'; use mtl, baseline, a model's folder, or its full name "
            "on huggingface.co, such as google/flan-t5-base."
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
    """A short hash of the saved weights and of the architecture, which names their base."""
    with (folder / WEIGHTS_FILE).open("rb") as weights:
        digest = hashlib.file_digest(weights, "sha256")
    digest.update(read_config(folder).model.model_dump_json(exclude_unset=True).encode())
    return digest.hexdigest()[:12]
