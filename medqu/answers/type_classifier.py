"""What a short question asks for: a logistic regression for each type of question.

It reads the question's embedding, words and word pairs. `medqu.training.ranker` fits it.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file
from scipy.special import expit

from medqu.inference.onnx.minilm import Vectors
from medqu.text.words import stems

SHIPPED_WEIGHTS = Path(__file__).parents[1] / "weights" / "question_types.safetensors"
_NGRAM_VALUE = 0.25  # gives a question's n-grams about the norm of its embedding


@dataclass(frozen=True)
class TypeClassifier:
    """A question may be of several types, or of none."""

    types: list[str]
    ngrams: dict[str, int]  # each one's column
    weights: Vectors  # [type, embedding + n-grams]
    biases: Vectors

    def probabilities(self, texts: Sequence[str], vectors: Vectors) -> list[dict[str, float]]:
        """For each text and its embedding, the probability of each type."""
        inputs = classifier_inputs(texts, vectors, self.ngrams)
        logits = np.einsum("nd,td->nt", inputs, self.weights) + self.biases
        return [dict(zip(self.types, row, strict=True)) for row in expit(logits).tolist()]

    def save(self, file: Path) -> None:
        arrays = {"weights": self.weights, "biases": self.biases}
        names = {"names": json.dumps([self.types, list(self.ngrams)])}
        save_file({k: np.ascontiguousarray(a, np.float16) for k, a in arrays.items()}, file, names)

    @classmethod
    def load(cls, file: Path) -> "TypeClassifier":
        with safe_open(file, "numpy") as saved:
            types, ngrams = json.loads(saved.metadata()["names"])
            weights, biases = (
                saved.get_tensor(name).astype(np.float32) for name in ("weights", "biases")
            )
        return cls(types, {ngram: n for n, ngram in enumerate(ngrams)}, weights, biases)


@cache
def shipped_classifier() -> TypeClassifier:
    return TypeClassifier.load(SHIPPED_WEIGHTS)


def ngrams_of(text: str) -> set[str]:
    """The text's stems, and each pair of neighbours. `^` stands before the first."""
    terms = stems(re.findall(r"\w+", text.lower()))
    return {*terms, *map(" ".join, pairwise(["^", *terms]))}


def classifier_inputs(texts: Sequence[str], vectors: Vectors, ngrams: dict[str, int]) -> Vectors:
    """Each text's embedding, followed by which of `ngrams` it has."""
    present = np.zeros((len(texts), len(ngrams)), np.float32)
    for row, text in enumerate(texts):
        present[row, [ngrams[ngram] for ngram in ngrams_of(text) & ngrams.keys()]] = _NGRAM_VALUE
    return np.hstack([vectors, present])
