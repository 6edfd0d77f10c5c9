"""Scoring a model on dev, to choose its best epoch and calibrate its probabilities."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from medqu import metrics
from medqu.inference.batching import map_batches
from medqu.inference.torch_runtime import TorchRuntime
from medqu.models.config import Calibration
from medqu.models.network import Network
from medqu.tokens import Tokenizing
from medqu.training.batches import entailment_examples
from medqu.training.dataset import Split
from medqu.training.recipe import Recipe

_FEWEST_TO_CALIBRATE = 10  # of each label


@dataclass(frozen=True)
class DevResult:
    """`score` is λ · ROUGE-L + (1 − λ) · accuracy; the epoch with the highest is kept."""

    score: float
    measures: dict[str, float]
    calibration: Calibration


def score_dev(model: Network, tokenizer: Tokenizing, dev: Split, recipe: Recipe) -> DevResult:
    """Summaries are decoded greedily here, which takes a fraction of the time."""
    runtime = TorchRuntime(model, tokenizer)
    measures: dict[str, float] = {}
    weight = {"rouge": 1.0, "accuracy": 0.0}.get(recipe.training.select_by, recipe.summary_weight)
    if dev.summaries and weight:
        greedy = recipe.decoding.model_copy(update={"beams": 1})
        chqs = [tokenizer.question(pair.chq) for pair in dev.summaries]
        ids = map_batches(lambda rows: runtime.generate(rows, greedy), chqs, runtime.batch_tokens)
        rouge = metrics.rouge([pair.faq for pair in dev.summaries], list(map(tokenizer.text, ids)))
        measures |= {kind: float(rouge[kind].mean()) for kind in metrics.ROUGE_TYPES}
    calibration = Calibration()
    if examples := entailment_examples(dev.entailment, tokenizer):
        rows, labels = [e.source for e in examples], [e.target for e in examples]
        logits = map_batches(runtime.entailment_logits, rows, runtime.batch_tokens)
        calibration = platt_scaling(logits, labels)
        verdicts = [calibration.scale * logit + calibration.shift >= 0 for logit in logits]
        measures["accuracy"] = float(metrics.accuracy(labels, verdicts)["accuracy"].mean())
    score = weight * measures.get("rougeL", 0) + (1 - weight) * measures.get("accuracy", 0)
    return DevResult(score, measures, calibration)


def platt_scaling(logits: list[float], labels: list[bool]) -> Calibration:
    """A logistic fit with both labels weighted equally; none where dev is too small to trust."""
    if min(labels.count(True), labels.count(False)) < _FEWEST_TO_CALIBRATE:
        return Calibration()
    fit = LogisticRegression(class_weight="balanced").fit(np.reshape(logits, (-1, 1)), labels)
    scale, shift = float(fit.coef_[0, 0]), float(fit.intercept_[0])
    return Calibration(scale=scale, shift=shift) if scale > 0 else Calibration()
