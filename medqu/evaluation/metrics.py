"""ROUGE, accuracy and calibration error, with intervals that resample questions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from rouge_score.rouge_scorer import RougeScorer

ROUGE_TYPES = ("rouge1", "rouge2", "rougeL")
ROUGE_SIGNATURE = "rouge:f1,stemmed,mean"
_SEED = 2021
_RESAMPLES = 2000


def rouge(references: Sequence[str], summaries: Sequence[str]) -> pd.DataFrame:
    """Each summary's ROUGE F1 with stemming, from 0 to 100."""
    scorer = RougeScorer(ROUGE_TYPES, use_stemmer=True)
    scores = [scorer.score(*texts) for texts in zip(references, summaries, strict=True)]
    return pd.DataFrame({kind: [100 * s[kind].fmeasure for s in scores] for kind in ROUGE_TYPES})


def accuracy(labels: Sequence[bool], verdicts: Sequence[bool]) -> pd.DataFrame:
    """100 for each right verdict and 0 for each wrong one."""
    return pd.DataFrame({"accuracy": 100.0 * np.equal(labels, verdicts)})


def calibration_error(labels: Sequence[bool], probabilities: ArrayLike, bins: int = 5) -> float:
    """Expected calibration error of the probability of entailment, in bins of equal mass."""
    predicted = np.asarray(probabilities)
    gaps = (np.asarray(labels) - predicted)[np.argsort(predicted, kind="stable")]
    return float(sum(abs(part.sum()) for part in np.array_split(gaps, bins)) / len(gaps))


def bootstrap_interval(scores: "pd.Series[float]", questions: Sequence[str]) -> tuple[float, float]:
    """A seeded 95% interval of the mean. Given two systems' differences, it is the paired one."""
    groups = scores.groupby(np.asarray(questions))
    sums, sizes = groups.sum().to_numpy(), groups.size().to_numpy()
    rng = np.random.default_rng(_SEED)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(_RESAMPLES))
    low, high = np.percentile([sums[d].sum() / sizes[d].sum() for d in draws], [2.5, 97.5])
    return float(low), float(high)
