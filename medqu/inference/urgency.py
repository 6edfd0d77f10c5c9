"""A safety net: does a message show that someone needs help at once?

MiniLM with LoRA adapters and a linear head classifies the original message. It is independent of
the summarizer, so it guards every model. It never says that a message is safe.

One alarming sentence is diluted in a long message, so a second head also reads each passage of two
sentences.
"""

import hashlib
import os
import shutil
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from medqu.cache import cached_folder
from medqu.inference.onnx.minilm import Vectors, mean_states, minilm_file, open_tokenizer
from medqu.inference.onnx.runtime import open_session
from medqu.notices import CRISIS_ADVICE, EMERGENCY_ADVICE
from medqu.text.cleaning import MAX_CHARACTERS, prepare, sentences

LABELS = ("routine", "emergency", "self_harm")
WINDOW, STRIDE = 192, 64  # tokens; a longer message is as urgent as its most urgent window
SHORT = 40  # words; such a message is not split into passages
_THRESHOLD, _PASSAGE_THRESHOLD = 0.5, 0.7  # chosen with `python -m benchmarks.urgency dev`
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
        self._heads = {name: array for name, array in weights.items() if "head." in name}

    def features(self, text: str) -> Vectors:
        """The mean hidden state of each window of a prepared text."""
        encoding = self._tokenizer.encode(text)
        windows = (encoding, *encoding.overflowing)
        return np.concatenate([mean_states(self._session, [window.ids]) for window in windows])

    def label(self, message: str) -> str:
        """One of `LABELS`."""
        text = prepare(message[:MAX_CHARACTERS])
        if not any(character.isalnum() for character in text):
            return "routine"
        heads = [("head", _THRESHOLD, text)]
        heads += [("passage_head", _PASSAGE_THRESHOLD, passage) for passage in passages(text)]
        for head, threshold, part in heads:
            for state in self.features(part):
                if 1 - self._probabilities(head, state)[0] >= threshold:
                    _, emergency, self_harm = self._probabilities("head", state)
                    return "self_harm" if self_harm > emergency else "emergency"
        return "routine"

    def _probabilities(self, head: str, state: Vectors) -> Vectors:
        """Of a head's classes, the first of which is routine."""
        logits = self._heads[f"{head}.weight"] @ state + self._heads[f"{head}.bias"]
        odds = np.exp(logits - logits.max())
        return odds / odds.sum()


def passages(text: str) -> list[str]:
    """Each two neighbouring sentences of a prepared text that is not short."""
    return list(map(" ".join, pairwise(sentences(text)))) if len(text.split()) > SHORT else []


def urgency(texts: Sequence[str]) -> list[Urgency]:
    """Each message's urgency, also for one that is too long to summarize."""
    with _loading:
        classifier = _shipped_classifier()
    advice = {
        "routine": "",
        "emergency": os.environ.get("MEDQU_EMERGENCY_ADVICE") or EMERGENCY_ADVICE,
        "self_harm": os.environ.get("MEDQU_CRISIS_ADVICE") or CRISIS_ADVICE,
    }
    return [Urgency(label != "routine", advice[label]) for label in map(classifier.label, texts)]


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
