"""Means with intervals, and paired tests between two systems. Both resample questions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from medqu.evaluation.metrics import RESAMPLES, SEED, bootstrap_interval

_PERMUTATIONS = 9999
SIGNATURE = f"bootstrap:{RESAMPLES}|permutations:{_PERMUTATIONS}|seed:{SEED}"


def estimates(scores: pd.DataFrame, questions: Sequence[str]) -> dict[str, Any]:
    """Each column's mean, and under `intervals` its 95% interval. Missing scores are left out."""
    groups, intervals = np.asarray(questions, dtype=object), {}
    for measure, values in scores.items():
        known = values.notna().to_numpy()
        intervals[measure] = bootstrap_interval(values[known], groups[known].tolist())
    return {str(name): float(mean) for name, mean in scores.mean().items()} | {
        "intervals": intervals
    }


def paired_difference(
    first: pd.DataFrame, second: pd.DataFrame, questions: Sequence[str]
) -> dict[str, Any]:
    """The `estimates` of the first system's scores minus the second's, with `p_values`."""
    differences = first - second
    return estimates(differences, questions) | {
        "p_values": permutation_test(differences, questions)
    }


def permutation_test(differences: pd.DataFrame, questions: Sequence[str]) -> dict[str, float]:
    """Each column's two-sided p-value, by swapping the two systems at random on each question.

    This is the approximate randomization test of Riezler and Maxwell 2005.
    """
    sums = differences.groupby(np.asarray(questions, dtype=object)).sum().to_numpy()
    observed = np.abs(sums.sum(axis=0)) - 1e-9  # a tie counts, whatever its rounding
    rng, as_large = np.random.default_rng(SEED), np.zeros(sums.shape[1])
    for _ in range(_PERMUTATIONS):
        signs = 2.0 * rng.integers(2, size=len(sums), dtype=bool) - 1
        as_large += np.abs(signs @ sums) >= observed
    p_values = (as_large + 1) / (_PERMUTATIONS + 1)
    return dict(zip(differences.columns, p_values.tolist(), strict=True))


def holm(p_values: "pd.Series[float]") -> "pd.Series[float]":
    """Holm's adjustment for testing several hypotheses."""
    ascending = p_values.sort_values()
    adjusted = ascending * np.arange(len(ascending), 0, -1)
    return adjusted.cummax().clip(upper=1).reindex(p_values.index)
