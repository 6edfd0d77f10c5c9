"""From what `--model` names to a model that is ready to run, with the signature of its results."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

from medqu.inference import runtimes
from medqu.inference.runtimes import Backend, Report, Runtime
from medqu.models.beam_search import PRUNING
from medqu.models.config import (
    CONFIG_FILE,
    Architecture,
    ModelConfig,
    model_folder,
    read_config,
    weights_hash,
)
from medqu.models.download import pinned, weights_folder
from storage.errors import InputError

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@[\w./-]+)?", re.ASCII)


@dataclass(frozen=True)
class LoadedModel:
    """One of MedQU's own models, or an outside one: any that transformers can summarize with."""

    name: str
    folder: Path
    config: ModelConfig
    runtime: Runtime
    backend: Backend
    outside: bool = False
    prompt: str | None = None

    @cached_property
    def signature(self) -> str:
        """Everything that the model's results depend on."""
        if not self.outside:
            return _signature(self.config, self.backend, weights_hash(self.folder))
        base, revision = self.config.model.base, self.config.model.revision
        weights = f"{base}@{revision}" if revision else f"{self.name}@{_folder_hash(self.folder)}"
        prompt = json.dumps(self.prompt, ensure_ascii=False) if self.prompt else "none"
        return _signature(self.config, self.backend, f"{weights}|prompt:{prompt}")


def open_model(model: str | Path, prompt: str | None, report: Report) -> LoadedModel:
    """A shipped model, a folder written by `medqu train` or by transformers, or a hub's model."""
    if not is_outside(model):
        folder = model_folder(model)
        prompts_for([model], prompt)
        config = read_config(folder)
        return LoadedModel(
            folder.resolve().name, folder, config, *runtimes.open_saved(folder, report)
        )
    if Path(model).is_dir():
        base, revision, name = str(model), "", Path(model).resolve().name
    else:
        base, _, revision = str(model).partition("@")
        name = base.partition("/")[2]
    # To the rest of MedQU it is a base with no adapters and no entailment decoder.
    architecture = Architecture(base=base, revision=revision or None, lora_rank=0, rqe=False)
    runtime, backend = runtimes.open_seq2seq(architecture, prompt, report)
    files = weights_folder(architecture)
    assert files is not None, "the model has been downloaded"
    config = ModelConfig(model=pinned(architecture))
    return LoadedModel(name, files, config, runtime, backend, outside=True, prompt=prompt)


def is_outside(model: str | Path) -> bool:
    """Whether this names a transformers folder or a model on huggingface.co."""
    path = Path(model)
    if path.is_dir():
        return (path / "config.json").is_file() and not (path / CONFIG_FILE).exists()
    # Where the folder `runs` exists, runs/typo is a mistyped path, and the hub is not asked.
    return isinstance(model, str) and bool(_HUB_NAME.fullmatch(model)) and not path.parent.is_dir()


def prompts_for(models: Sequence[str | Path], prompt: str | None) -> list[str | None]:
    """The prompt for each outside model, and None for MedQU's own, which were trained without."""
    if prompt is not None and not any(map(is_outside, models)):
        raise InputError(
            "A prompt is for a model from huggingface.co or a transformers folder; leave it out."
        )
    return [prompt if is_outside(model) else None for model in models]


def expected_signature(folder: Path) -> str:
    """The signature that a saved model gets here unless the GPU fails. It loads nothing."""
    config = read_config(folder)
    return _signature(config, runtimes.choose_backend(config.model), weights_hash(folder))


def _signature(config: ModelConfig, backend: Backend, weights: str) -> str:
    parts = []
    if config.model.summarizes:
        pruned = backend.runtime != "torch" or config.model.family == "lstm"
        parts.append("decoding:" + ",".join(f"{key}={value}" for key, value in config.decoding))
        parts.append(f"pruning:{PRUNING if pruned else 'none'}")
    if config.model.entails:
        parts.append(f"calibration:{config.calibration.scale:.4g},{config.calibration.shift:.4g}")
    parts.append(f"runtime:{backend.runtime},{backend.device},{backend.precision}")
    return "|".join([*parts, f"model:{weights}", f"medqu:{version('medqu')}"])


def _folder_hash(folder: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted([*folder.glob("*.safetensors"), folder / "config.json"]):
        with file.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()[:12]
