"""Bradley-Terry strengths, for more than two systems."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from human_eval.statistics.coding import systems_in
from human_eval.statistics.resampling import Floats, interval, resampled_totals

_NAN = float("nan")


def bradley_terry(wins: Floats) -> Floats:
    """Log strengths with mean zero, from matrices [..., i, j] of i's wins over j (Hunter's MM)."""
    games, won = wins + wins.swapaxes(-1, -2), wins.sum(axis=-1)
    strength = np.ones(won.shape)
    for _ in range(2_000):
        updated = won / (games / (strength[..., :, None] + strength[..., None, :])).sum(axis=-1)
        updated = np.sqrt(updated * strength)  # half steps cannot oscillate
        updated /= np.exp(np.log(updated).mean(axis=-1, keepdims=True))
        settled = np.allclose(updated, strength, rtol=1e-8, atol=0)
        strength = updated
        if settled:
            break
    return np.log(strength)


def strengths(ratings: pd.DataFrame) -> pd.DataFrame:
    """From coded ratings: each system's strength by criterion. A tie is half a win for each."""
    rows = []
    for criterion, cell in ratings.groupby("criterion", sort=False):
        systems = pd.Index(systems_in(cell))
        first, second = (systems.get_indexer(pd.Index(cell[s])) for s in ("first", "second"))
        question, share = pd.factorize(cell["question"])[0], (cell["outcome"].to_numpy() + 1) / 2
        wins = np.zeros((question.max() + 1, len(systems), len(systems)))
        np.add.at(wins, (question, first, second), share)
        np.add.at(wins, (question, second, first), 1 - share)
        for system, fields in zip(systems, _estimates(wins), strict=True):
            rows.append({"criterion": criterion, "system": system, **fields})
    return pd.DataFrame(rows)


def _estimates(wins: Floats) -> list[dict[str, object]]:
    total, size = wins.sum(axis=0), wins.shape[1]
    if connected_components(total, connection="strong", return_labels=False) > 1:
        note = "Some systems always won or never met the others, so no finite strength fits."
        return [{"strength": _NAN, "ci_low": _NAN, "ci_high": _NAN, "note": note}] * size
    # As for scores, each system has one imagined question that it wins and one that it loses.
    games = (total + total.T) / len(wins)
    sweeps = games * np.eye(size)[:, :, None]
    imagined = np.concatenate([sweeps, sweeps.swapaxes(1, 2)]).reshape(2 * size, -1)
    draws = resampled_totals(wins.reshape(len(wins), -1), imagined, weight=0.5)
    resampled = bradley_terry(draws.reshape(-1, size, size)).T
    bounds = [
        (float(s), *interval(d, s)) for s, d in zip(bradley_terry(total), resampled, strict=True)
    ]
    return [
        {"strength": s, "ci_low": low, "ci_high": high, "note": None} for s, low, high in bounds
    ]
