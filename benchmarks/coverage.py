"""How often the score's interval holds a known truth, on simulated ratings by two annotators."""

import itertools

import numpy as np
import pandas as pd

from human_eval.statistics.resampling import mean_interval
from human_eval.statistics.significance import sign_test

CONDITIONS = list(itertools.product((40, 120, 500), (0.2, 0.75, 0.95), (False, True)))


def simulate(questions: int, ties: float, correlated: bool, runs: int) -> dict[str, float]:
    """Coverage and width where wins are twice the losses; the test's level where they are equal."""
    rng = np.random.default_rng(0)

    def nets(win_share: float) -> np.ndarray:
        chances = [(1 - ties) * win_share, ties, (1 - ties) * (1 - win_share)]
        ratings = rng.choice([1.0, 0.0, -1.0], (runs, questions, 2), p=chances)
        return 2 * ratings[..., 0] if correlated else ratings.sum(axis=2)

    low, high = np.array([mean_interval(run, np.full(questions, 2.0)) for run in nets(2 / 3)]).T
    truth = (1 - ties) / 3
    p_values = np.array([sign_test((run > 0).sum(), (run < 0).sum()) for run in nets(1 / 2)])
    return {
        "coverage": ((low <= truth) & (truth <= high)).mean(),
        "width": 100 * (high - low).mean(),
        "false_positives": (p_values <= 0.05).mean(),
    }


if __name__ == "__main__":
    table = pd.DataFrame([simulate(*condition, runs=4000) for condition in CONDITIONS])
    table.index = pd.MultiIndex.from_tuples(CONDITIONS, names=["questions", "ties", "correlated"])
    print(table.round(3).to_string())
