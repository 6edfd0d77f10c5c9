"""The exact sign test, and Holm's correction."""

from collections.abc import Iterable

import numpy as np
from scipy.special import bdtr

from human_eval.statistics.resampling import Floats


def sign_test(better: int, worse: int) -> float:
    """The two-sided p-value; NaN where every question is tied."""
    if better + worse == 0:
        return float("nan")
    return min(1.0, 2 * float(bdtr(min(better, worse), better + worse, 0.5)))


def holm(p_values: Iterable[float]) -> Floats:
    """Holm's step-down adjustment. An undefined test stays so, and still counts in the family."""
    raw = np.array(list(p_values), dtype=float)
    order = np.argsort(raw)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1.0)
