"""Scoring a model on dev, to choose its best epoch and calibrate its probabilities."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from medqu.data.pairs import Pair
from medqu.evaluation import scorer
from medqu.inference.batching import map_batches
from medqu.inference.torch_runtime import TorchRuntime
from medqu.models.config import Calibration
from medqu.models.network import Network
from medqu.text.support import support
from medqu.text.tokens import Tokenizing
from medqu.training.batches import entailment_examples
from medqu.training.dataset import Split
from medqu.training.recipe import Recipe

_MIN_TO_CALIBRATE = 10  # of each label


@dataclass(frozen=True)
class DevResult:
    """`score` is λ · ROUGE-L + (1 − λ) · accuracy; the epoch with the highest is kept."""

    score: float
    measures: dict[str, float]
    calibration: Calibration


def score_dev(
    model: Network, tokenizer: Tokenizing, dev: Split, published: Sequence[Pair], recipe: Recipe
) -> DevResult:
    """Summaries are decoded greedily here, which takes a fraction of the time.

    `published` are the entailment pairs of dev that were not derived from summaries.
    """
    runtime = TorchRuntime(model, tokenizer)
    measures: dict[str, float] = {}
    weight = {"rouge": 1.0, "accuracy": 0.0}.get(recipe.training.select_by, recipe.summary_weight)
    if dev.summaries and weight:
        greedy = recipe.decoding.model_copy(update={"beams": 1})
        chqs = [tokenizer.question(pair.chq) for pair in dev.summaries]
        ids = map_batches(lambda rows: runtime.generate(rows, greedy), chqs, runtime.batch_tokens)
        rouge = scorer.score_summaries(dev.summaries, list(map(tokenizer.text, ids)))
        measures |= {str(kind): float(scores.mean()) for kind, scores in rouge.items()}
    calibration = Calibration()
    if rows := [(p, e.source) for p in dev.entailment for e in entailment_examples([p], tokenizer)]:
        pairs, sources = zip(*rows, strict=True)
        logits = map_batches(runtime.entailment_logits, sources, runtime.batch_tokens)
        labels = [pair.entails for pair in pairs]
        used = calibration_rows(pairs, set(published) if recipe.data.negatives == "hard" else set())
        calibration = platt_scaling([logits[n] for n in used], [labels[n] for n in used])
        verdicts = [calibration.scale * logit + calibration.shift >= 0 for logit in logits]
        measures["accuracy"] = float(scorer.score_verdicts(pairs, verdicts)["accuracy"].mean())
    score = weight * measures.get("rougeL", 0) + (1 - weight) * measures.get("accuracy", 0)
    return DevResult(score, measures, calibration)


def calibration_rows(pairs: Sequence[Pair], published: Container[Pair]) -> list[int]:
    """Rows to calibrate on: the published pairs less off-topic negatives, or all if too few.

    The FAQs that a user checks are on the question's topic. Easy negatives, and pairs derived as in
    training, would make the model look surer than it is on those.
    """
    hard = [
        number
        for number, pair in enumerate(pairs)
        if pair in published and (pair.entails or support(pair.chq, pair.faq).kept)
    ]
    return hard if _enough([pairs[n].entails for n in hard]) else list(range(len(pairs)))


def _enough(labels: list[bool]) -> bool:
    return min(labels.count(True), labels.count(False)) >= _MIN_TO_CALIBRATE


def platt_scaling(logits: list[float], labels: list[bool]) -> Calibration:
    """A logistic fit with both labels weighted equally; none where dev is too small to trust."""
    if not _enough(labels):
        return Calibration()
    fit = LogisticRegression(class_weight="balanced").fit(np.reshape(logits, (-1, 1)), labels)
    scale, shift = float(fit.coef_[0, 0]), float(fit.intercept_[0])
    return Calibration(scale=scale, shift=shift) if scale > 0 else Calibration()
