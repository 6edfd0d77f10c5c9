"""A safety net: does a message show that someone needs help at once?

MiniLM with LoRA adapters and a linear head classifies the original message. It is independent of
the summarizer, so it guards every model. It never says that a message is safe.
"""

import hashlib
import os
import shutil
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from medqu.cache import cached_folder
from medqu.inference.onnx.minilm import Vectors, mean_states, minilm_file, open_tokenizer
from medqu.inference.onnx.runtime import open_session
from medqu.notices import CRISIS_ADVICE, EMERGENCY_ADVICE
from medqu.text.cleaning import MAX_CHARACTERS, prepare

LABELS = ("routine", "emergency", "self_harm")
WINDOW, STRIDE = 192, 64  # tokens; a longer message is as urgent as its most urgent window
SHIPPED_WEIGHTS = Path(__file__).parents[1] / "weights" / "urgency.safetensors"
_loading = threading.Lock()


@dataclass(frozen=True)
class Urgency:
    """`advice` is the line to show for an urgent message, and empty for any other."""

    urgent: bool = False
    advice: str = ""


class UrgencyClassifier:
    """The classifier on ONNX Runtime, from the weights that `medqu.training.urgency` writes."""

    def __init__(self, file: Path = SHIPPED_WEIGHTS) -> None:
        weights = {name: array.astype(np.float32) for name, array in load_file(file).items()}
        name = f"urgency/{hashlib.sha256(file.read_bytes()).hexdigest()[:12]}"
        folder = cached_folder(name, lambda target: _merge_adapters(weights, target))
        self._session = open_session(folder / "model.onnx", fused=False)
        self._tokenizer = open_tokenizer(folder / "tokenizer.json", WINDOW, STRIDE)
        self._head, self._bias = weights["head.weight"], weights["head.bias"]
        self.threshold = weights["threshold"].item()

    def probabilities(self, text: str) -> Vectors:
        """The probability of each of `LABELS`."""
        encoding = self._tokenizer.encode(prepare(text[:MAX_CHARACTERS]))
        states = [mean_states(self._session, [w.ids]) for w in (encoding, *encoding.overflowing)]
        logits = np.concatenate(states) @ self._head.T + self._bias
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        windows = odds / odds.sum(axis=1, keepdims=True)
        return windows[windows[:, 0].argmin()]

    def __call__(self, text: str) -> Urgency:
        if not any(character.isalnum() for character in prepare(text[:MAX_CHARACTERS])):
            return Urgency()
        routine, emergency, self_harm = self.probabilities(text)
        if 1 - routine < self.threshold:
            return Urgency()
        if self_harm > emergency:
            return Urgency(True, os.environ.get("MEDQU_CRISIS_ADVICE") or CRISIS_ADVICE)
        return Urgency(True, os.environ.get("MEDQU_EMERGENCY_ADVICE") or EMERGENCY_ADVICE)


def urgency(texts: Sequence[str]) -> list[Urgency]:
    """Each message's urgency, also for one that is too long to summarize."""
    with _loading:
        classifier = _shipped_classifier()
    return [classifier(text) for text in texts]


@cache
def _shipped_classifier() -> UrgencyClassifier:
    return UrgencyClassifier()


def _merge_adapters(weights: dict[str, Vectors], target: Path) -> None:
    """Write the published graph with each adapter's update added to its layer's weights."""
    import onnx
    from onnx import numpy_helper

    model = onnx.load(minilm_file("onnx/model.onnx"))
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    # The node of the layer encoder.layer.0.output.dense is /encoder/layer.0/output/dense/MatMul.
    nodes = {node.name.replace("/", "."): node for node in model.graph.node}
    for layer in [name.removesuffix(".A") for name in weights if name.endswith(".A")]:
        tensor = tensors[nodes[f".{layer}.MatMul"].input[1]]
        update = (weights[f"{layer}.B"] @ weights[f"{layer}.A"]).T
        tensor.raw_data = (numpy_helper.to_array(tensor) + update).tobytes()
    onnx.save(model, target / "model.onnx")
    shutil.copy(minilm_file("tokenizer.json"), target)
