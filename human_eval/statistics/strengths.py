"""Bradley-Terry strengths, for more than two systems."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, log_expit, ndtri

from human_eval.statistics.coding import PAIR
from human_eval.statistics.resampling import Floats

_NO_FIT = "Some systems always won or never met the others, so no finite strength fits."


def bradley_terry(wins: Floats) -> Floats:
    """Maximum-likelihood log strengths with mean zero, from the matrix of i's wins over j."""
    from scipy.optimize import minimize  # slow to import, and two systems do not need it

    games = wins + wins.T

    # The likelihood ignores a shift of all strengths, so their squared sum is added to the loss.
    def loss(strength: Floats) -> tuple[float, Floats]:
        gaps = strength[:, None] - strength
        gradient = (games * expit(gaps) - wins).sum(axis=1) + strength.sum()
        return strength.sum() ** 2 / 2 - (wins * log_expit(gaps)).sum(), gradient

    def hessian(strength: Floats) -> Floats:
        return _information(games, strength) + 1

    return minimize(loss, np.zeros(len(wins)), jac=True, hess=hessian, method="trust-exact").x


def strengths(ratings: pd.DataFrame) -> pd.DataFrame:
    """From coded ratings: each system's strength by criterion. A tie is half a win for each."""
    return pd.concat(
        (
            _estimates(cell).assign(criterion=str(criterion))
            for criterion, cell in ratings.groupby("criterion", sort=False)
        ),
        ignore_index=True,
    )[["criterion", "system", "strength", "ci_low", "ci_high", "note"]]


def _information(games: Floats, strength: Floats) -> Floats:
    wins = expit(strength[:, None] - strength)
    variances = games * wins * (1 - wins)
    return np.diag(variances.sum(axis=1)) - variances


def _estimates(cell: pd.DataFrame) -> pd.DataFrame:
    """The interval is a sandwich estimate in which each question is one observation."""
    sides, systems = pd.factorize(pd.concat([cell[side] for side in PAIR]), sort=True)
    first, second = sides.reshape(2, -1)
    share, weight = (np.sign(cell["points"].to_numpy()) + 1) / 2, cell["weight"].to_numpy()
    wins = np.zeros((len(systems), len(systems)))
    np.add.at(wins, (first, second), weight * share)
    np.add.at(wins, (second, first), weight * (1 - share))
    table = pd.DataFrame({"system": list(systems)})
    if connected_components(sparse.csr_array(wins), connection="strong")[0] > 1:
        return table.assign(strength=np.nan, ci_low=np.nan, ci_high=np.nan, note=_NO_FIT)

    games, strength = wins + wins.T, bradley_terry(wins)
    question = pd.factorize(cell["question"])[0]
    residual = weight * (share - expit(strength[first] - strength[second]))
    gradients = sparse.csr_array(
        (np.concatenate([residual, -residual]), (np.tile(question, 2), sides))
    )
    spread = (gradients.T @ gradients).toarray()
    # As for scores, each system has one imagined question that it wins and one that it loses.
    for outcome in (0, 1):
        residuals = games / (question.max() + 1) * (outcome - expit(strength[:, None] - strength))
        imagined = np.diag(residuals.sum(axis=1)) - residuals
        spread += imagined.T @ imagined / 2
    inverse = np.linalg.inv(_information(games, strength) + 1)
    margin = ndtri(0.975) * np.sqrt(np.diag(inverse @ spread @ inverse))
    bounds = {"ci_low": strength - margin, "ci_high": strength + margin}
    return table.assign(strength=strength, **bounds, note=None)
