"""The measurements that converting a model needs.

`python -m medqu.inference.onnx.calibration FOLDER` saves them beside the weights, which makes that
model's first start quicker on every machine.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from medqu.inference.onnx.input_profiles import Profile, input_profiles
from medqu.inference.onnx.question_cut import first_layer_without_question
from medqu.models.base import load_tokenizer
from medqu.models.checkpoint import load_model
from medqu.models.config import weights_hash
from medqu.models.multitask import MultiTaskBart

_CUT = "question_cut"


@dataclass(frozen=True)
class Calibration:
    """The input profile of each linear layer by name, and the entailment decoder's question cut."""

    profiles: dict[str, Profile]
    question_cut: int


def calibration_file(folder: Path) -> Path:
    """Named after the weights, so that it is never used for others."""
    return folder / f"calibration-{weights_hash(folder)}.safetensors"


def calibrate(model: MultiTaskBart, folder: Path) -> Calibration:
    """The measurements that are saved in the model's folder, or else new ones."""
    if (file := calibration_file(folder)).is_file():
        saved = load_file(file)
        cut = int(saved.pop(_CUT))
        return Calibration({name: Profile(*rows.float()) for name, rows in saved.items()}, cut)
    tokenizer, cut = load_tokenizer(model.architecture), len(model.rqe_decoder.layers)
    if model.head is not None:
        cut = first_layer_without_question(model, tokenizer)
    return Calibration(input_profiles(model, tokenizer), cut)


def save_calibration(folder: Path) -> None:
    model = load_model(folder)
    assert isinstance(model, MultiTaskBart), "only a BART is converted"
    measured = calibrate(model, folder)
    rows = {name: torch.stack([p.mean, p.std]).half() for name, p in measured.profiles.items()}
    save_file(rows | {_CUT: torch.tensor(measured.question_cut)}, calibration_file(folder))


if __name__ == "__main__":
    save_calibration(Path(sys.argv[1]))
