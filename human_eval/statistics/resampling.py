"""Resampling questions, with Rubin's Bayesian bootstrap.

Each draw gives the questions random Dirichlet weights. Unlike drawing with replacement, that
admits a little weight for outcomes that the sample lacks, so that an interval stays honest when
nearly everything is a tie.
"""

import numpy as np
from numpy.typing import NDArray

SEED = 2021
DRAWS = 2_000
_MAX_WEIGHTS = 4_000_000  # held in memory at once
Floats = NDArray[np.float64]


def resampled_totals(questions: Floats, imagined: Floats, weight: float = 1.0) -> Floats:
    """Weighted sums of the questions' rows, one for each draw.

    `imagined` rows join with `weight` each. Equal rows are weighted together, which is exact, fast
    for any number of questions, and independent of their order and names.
    """
    kinds, sizes = np.unique(questions.round(9), axis=0, return_counts=True)
    rows = np.vstack([kinds, imagined])
    shapes = np.concatenate([sizes, np.full(len(imagined), weight)])
    rng = np.random.default_rng(SEED)
    batches = np.array_split(np.arange(DRAWS), 1 + DRAWS * len(rows) // _MAX_WEIGHTS)
    return np.vstack([rng.standard_gamma(shapes, (len(b), len(rows))) @ rows for b in batches])


def interval(draws: Floats, estimate: float) -> tuple[float, float]:
    """The central 95% of the draws, stretched if need be to hold the estimate."""
    low, high = np.percentile(draws, [2.5, 97.5])
    return float(min(low, estimate)), float(max(high, estimate))


def mean_interval(nets: Floats, counts: Floats) -> tuple[float, float]:
    """The interval of Σ nets / Σ counts, where each rating lies between -1 and 1.

    One imagined question is won by every rating and one is lost, as in Bonett and Price's
    adjustment for paired proportions.
    """
    nets, counts = nets.round(9), counts.round(9)
    if (sign := _orientation(nets, counts)) < 0:
        low, high = mean_interval(-nets, counts)
        return -high, -low
    size = max(1.0, counts.mean())  # identical summaries may weigh less than one rating
    totals = resampled_totals(np.column_stack([nets, counts]), np.array([[1, 1], [-1, 1]]) * size)
    draws = totals[:, 0] / totals[:, 1]
    return interval(draws if sign else np.concatenate([draws, -draws]), nets.sum() / counts.sum())


def _orientation(nets: Floats, counts: Floats) -> int:
    """1 or -1, changing sign with the nets, so that two opponents' intervals mirror each other."""
    kinds = np.abs(nets) * (counts.max() + 1) + counts
    balance = np.bincount(np.unique(kinds, return_inverse=True)[1], np.sign(nets))
    return int(np.sign(balance[balance != 0][0])) if balance.any() else 0
