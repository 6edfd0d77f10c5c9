"""Agreement between annotators. Only people's ratings enter it, never identical summaries."""

from typing import Literal

import krippendorff
import numpy as np
import pandas as pd
from scipy import sparse

from human_eval.statistics.coding import ALL, UNRATED, cells
from human_eval.statistics.resampling import Floats, interval, resampled_totals

Level = Literal["nominal", "ordinal"]
_NAN = float("nan")
_SAME = np.eye(3)


def agreement(ratings: pd.DataFrame, level: Level) -> pd.DataFrame:
    """From coded ratings: Krippendorff's alpha, pooled and, past two systems, for each pair."""
    many = _many_pairs(ratings)
    rows = []
    for labels, cell in cells(ratings):
        cell = cell[cell["by_person"]]
        rows.append(labels | {"pair": ALL} | _alphas(_pooled(cell, many), level))
        for (first, second), pair in cell.groupby(["first", "second"]) if many else ():
            rows.append(labels | {"pair": f"{first} vs {second}"} | _alphas(pair, level))
    return pd.DataFrame(rows)


def cohen_kappas(ratings: pd.DataFrame) -> pd.DataFrame:
    """From coded ratings: Cohen's kappa for each two annotators who share an item."""
    many = _many_pairs(ratings)
    tables = []
    for criterion, cell in ratings[ratings["by_person"]].groupby("criterion", sort=False):
        cell = _pooled(cell, many)
        rater, names = pd.factorize(cell["rater"])
        unit, shape = cell["unit"].to_numpy(), (len(names), cell["unit"].max() + 1)
        gave = [
            sparse.csr_array(((cell["outcome"] == value).to_numpy(float), (rater, unit)), shape)
            for value in (-1, 0, 1)
        ]
        rated = gave[0] + gave[1] + gave[2]
        shared = sparse.triu(rated @ rated.T, k=1, format="csr").sorted_indices().tocoo()
        if shared.nnz == 0:
            continue
        one, other, items = shared.row, shared.col, shared.data
        observed = sum((matrix @ matrix.T)[one, other] for matrix in gave) / items
        totals = [matrix @ rated.T for matrix in gave]  # a rater's answers on the shared items
        chance = sum(total[one, other] * total[other, one] for total in totals) / items**2
        defined = chance < 1
        tables.append(
            pd.DataFrame(
                {
                    "criterion": criterion,
                    "rater_1": names[one],
                    "rater_2": names[other],
                    "kappa": (observed - chance) / np.where(defined, 1 - chance, _NAN),
                    "raw_agreement": observed,
                    "items": items.astype(int),
                    "note": np.where(
                        defined, None, "Both gave one and the same answer throughout."
                    ),  # type: ignore[call-overload]
                }
            )
        )
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _many_pairs(ratings: pd.DataFrame) -> bool:
    return ratings[ratings["second"] != ""].groupby(["first", "second"]).ngroups > 1


def _pooled(cell: pd.DataFrame, many_pairs: bool) -> pd.DataFrame:
    """Across pairs no system is common to all items, so each keeps its first rater's sides."""
    if not many_pairs:
        return cell
    return cell.assign(outcome=cell["outcome"] * cell.groupby("unit")["side"].transform("first"))


def _alphas(cell: pd.DataFrame, level: Level) -> dict[str, object]:
    _, first_rows, unit = np.unique(cell["unit"], return_index=True, return_inverse=True)
    counts = np.zeros((len(first_rows), 3))
    np.add.at(counts, (unit, cell["outcome"].to_numpy() + 1), 1)
    shared = counts.sum(axis=1) > 1
    counts, questions = counts[shared], cell["question"].to_numpy()[first_rows][shared]
    row: dict[str, object] = {"alpha": _NAN, "level": level, "ci_low": _NAN, "ci_high": _NAN}
    row |= {"alpha_ordinal": _NAN, "raw_agreement": _NAN, "items": len(counts)}
    if not len(counts):
        reasons = {0: UNRATED, 1: "There is only one annotator."}
        return row | {"note": reasons.get(cell["rater"].nunique(), "No item was rated twice.")}
    coincidences = _coincidences(counts)
    raw = float(np.trace(coincidences.sum(axis=0)) / counts.sum())
    if np.count_nonzero(counts.sum(axis=0)) == 1:
        note = "Everyone gave one and the same answer, so chance explains all agreement."
        return row | {"raw_agreement": raw, "note": note}
    levels: tuple[Level, ...] = ("nominal", "ordinal")
    alpha = {
        name: float(krippendorff.alpha(value_counts=counts, level_of_measurement=name))
        for name in levels
    }
    low, high = interval(_resampled_alphas(coincidences, questions, level), alpha[level])
    lopsided = raw >= 0.8 and alpha[level] < 0.4
    return row | {
        "alpha": alpha[level],
        "ci_low": low,
        "ci_high": high,
        "alpha_ordinal": alpha["ordinal"],
        "raw_agreement": raw,
        "note": "Near-unanimous ratings give a low alpha at high raw agreement."
        if lopsided
        else None,
    }


def _coincidences(counts: Floats) -> Floats:
    """Each unit's 3 × 3 matrix of pairs of answers."""
    pairs = counts[:, :, None] * (counts[:, None, :] - _SAME)
    matrices: Floats = pairs / (counts.sum(axis=1) - 1)[:, None, None]
    return matrices


def _resampled_alphas(coincidences: Floats, questions: Floats, level: Level) -> Floats:
    """One imagined item, spread over all pairs of answers, keeps full agreement from [1, 1]."""
    by_question = pd.DataFrame(coincidences.reshape(-1, 9)).groupby(questions).sum().round(9)
    imagined = _coincidences(np.array([one + other for one in _SAME for other in _SAME]))
    draws = resampled_totals(by_question.to_numpy(), imagined.reshape(-1, 9), weight=1 / 9)
    return alphas_of(draws.reshape(-1, 3, 3), level)


def alphas_of(coincidences: Floats, level: Level) -> Floats:
    """Alpha for many coincidence matrices at once; the package takes one data set a call."""
    totals = coincidences.sum(axis=2)
    ranks = totals.cumsum(axis=1) - totals / 2
    distance = 1 - _SAME if level == "nominal" else (ranks[:, :, None] - ranks[:, None, :]) ** 2
    observed = (coincidences * distance).sum(axis=(1, 2))
    expected = (totals[:, :, None] * totals[:, None, :] * distance).sum(axis=(1, 2))
    alphas: Floats = 1 - np.maximum(totals.sum(axis=1) - 1, 1) * observed / expected
    return alphas
