"""ROUGE, the template's rate and calibration error, and the interval of a mean."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from rouge_score.rouge_scorer import RougeScorer

ROUGE_TYPES = ("rouge1", "rouge2", "rougeL")
ROUGE_SIGNATURE = "rouge:f1,stemmed,mean"
SEED = 2021
RESAMPLES = 2000
_TEMPLATE = re.compile(r"\s*what (are|is) (the )?treatments? (for|of)\b", re.IGNORECASE)


def rouge(references: Sequence[str], summaries: Sequence[str]) -> pd.DataFrame:
    """Each summary's ROUGE F1 with stemming, from 0 to 100."""
    scorer = RougeScorer(ROUGE_TYPES, use_stemmer=True)
    scores = [scorer.score(*texts) for texts in zip(references, summaries, strict=True)]
    return pd.DataFrame({kind: [100 * s[kind].fmeasure for s in scores] for kind in ROUGE_TYPES})


def template(summaries: Sequence[str]) -> pd.DataFrame:
    """100 for each summary of the form "What are the treatments for X?", and 0 for any other.

    ROUGE on MeQSum rewards that form, and a model falls back on it when it misses the question.
    """
    return pd.DataFrame({"template": [100.0 if _TEMPLATE.match(s) else 0.0 for s in summaries]})


def calibration_error(labels: Sequence[bool], probabilities: ArrayLike, bins: int = 5) -> float:
    """Expected calibration error of the probability of entailment, in bins of equal mass."""
    predicted = np.asarray(probabilities)
    gaps = (np.asarray(labels) - predicted)[np.argsort(predicted, kind="stable")]
    return float(sum(abs(part.sum()) for part in np.array_split(gaps, bins)) / len(gaps))


def bootstrap_interval(scores: "pd.Series[float]", questions: Sequence[str]) -> tuple[float, float]:
    """A seeded 95% interval of the mean. Given two systems' differences, it is the paired one."""
    groups = scores.groupby(np.asarray(questions, dtype=object))
    sums, sizes = groups.sum().to_numpy(), groups.size().to_numpy()
    rng = np.random.default_rng(SEED)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(RESAMPLES))
    low, high = np.percentile([sums[d].sum() / sizes[d].sum() for d in draws], [2.5, 97.5])
    return float(low), float(high)
