"""The sign test, Wilcoxon's signed-rank test, and Holm's correction."""

from collections.abc import Iterable

import numpy as np
from scipy.special import bdtr

from human_eval.statistics.resampling import Floats

_MAX_ENUMERATED = 13  # as in SciPy


def sign_test(better: int, worse: int) -> float:
    """The two-sided p-value; NaN where every question is tied."""
    if better + worse == 0:
        return float("nan")
    return min(1.0, 2 * float(bdtr(min(better, worse), better + worse, 0.5)))


def wilcoxon_test(differences: Floats) -> float:
    """The two-sided signed-rank p-value, zeros left out; NaN where all are zero."""
    from scipy import stats  # slow to import, and only scales of five points need it

    untied = differences[differences != 0]
    if len(untied) == 0:
        return float("nan")
    if len(untied) > _MAX_ENUMERATED:
        return float(stats.wilcoxon(untied).pvalue)
    # SciPy gives the same exact value, but takes a second for it when ranks are tied.
    ranks, sums = stats.rankdata(np.abs(untied)), np.zeros(1)
    for rank in ranks:
        sums = np.concatenate([sums + rank, sums - rank])
    return float(np.mean(np.abs(sums) >= abs(ranks @ np.sign(untied))))


def holm(p_values: Iterable[float]) -> Floats:
    """Holm's step-down adjustment. An undefined test stays so, and still counts in the family."""
    raw = np.array(list(p_values), dtype=float)
    order = np.argsort(raw)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1.0)
