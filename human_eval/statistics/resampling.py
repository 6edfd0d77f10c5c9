"""Resampling questions, with Rubin's Bayesian bootstrap.

Each draw gives the questions random Dirichlet weights. Unlike drawing with replacement, that
admits a little weight for outcomes that the sample lacks, so that an interval stays honest when
nearly everything is a tie.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

SEED = 2021
DRAWS = 2_000
Floats = NDArray[np.float64]


def resampled_totals(questions: Floats, imagined: Floats, weight: float = 1.0) -> Floats:
    """Weighted sums of the questions' rows, one for each draw.

    `imagined` rows join with `weight` each. Equal rows are weighted together, which is exact, fast
    for any number of questions, and independent of their order and names.
    """
    kinds = pd.DataFrame(questions).value_counts(sort=False).sort_index()
    rows = np.vstack([kinds.index.to_frame().to_numpy(dtype=float), imagined])
    shapes = np.concatenate([kinds.to_numpy(dtype=float), np.full(len(imagined), weight)])
    totals: Floats = np.random.default_rng(SEED).standard_gamma(shapes, (DRAWS, len(rows))) @ rows
    return totals


def interval(draws: Floats, estimate: float) -> tuple[float, float]:
    """The central 95% of the draws, stretched if need be to hold the estimate."""
    low, high = np.percentile(draws, [2.5, 97.5])
    return float(min(low, estimate)), float(max(high, estimate))


def mean_interval(nets: Floats, counts: Floats) -> tuple[float, float]:
    """The interval of Σ nets / Σ counts, where each rating is 1, 0 or -1.

    One imagined question is won by every rating and one is lost, as in Bonett and Price's
    adjustment for paired proportions.
    """
    if (sign := _orientation(nets, counts)) < 0:
        low, high = mean_interval(-nets, counts)
        return -high, -low
    size = counts.mean()
    totals = resampled_totals(np.column_stack([nets, counts]), np.array([[1, 1], [-1, 1]]) * size)
    draws = totals[:, 0] / totals[:, 1]
    return interval(draws if sign else np.concatenate([draws, -draws]), nets.sum() / counts.sum())


def _orientation(nets: Floats, counts: Floats) -> int:
    """Flips with the nets' sign, so that two opponents' intervals are exact mirror images."""
    kinds = np.abs(nets) * (counts.max() + 1) + counts
    balance = np.bincount(np.unique(kinds, return_inverse=True)[1], np.sign(nets))
    return int(np.sign(balance[balance != 0][0])) if balance.any() else 0
