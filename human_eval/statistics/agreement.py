"""Agreement between annotators. Only people's ratings enter it, never identical summaries."""

from typing import Any, Literal

import krippendorff
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from human_eval.statistics.coding import PAIR, UNRATED, Scale, cells
from human_eval.statistics.resampling import Floats, interval, resampled_totals
from human_eval.study.labels import ALL

Level = Literal["nominal", "ordinal"]
Integers = NDArray[np.intp]
MAX_CATEGORIES = 21  # a finer scale, such as an imported slider, is rounded to this many steps
MAX_PAIRS_WITH_INTERVALS = 105  # those of 15 systems
MAX_KAPPA_RATERS = 300  # the table grows with the square of this
_NAN = float("nan")


def level_of(scale: Scale) -> Level:
    """Nominal for A, B or equal; ordinal for the other protocols."""
    return "nominal" if scale.paired and scale.three_point else "ordinal"


def agreement(ratings: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """From coded ratings: Krippendorff's alpha, pooled and, past two systems, for each pair."""
    pairs, level, values = _count_pairs(ratings), level_of(scale), _answer_values(ratings, scale)
    exact = ratings["points"].isin(values).all()
    rounded = None if exact else f"Answers were rounded to {MAX_CATEGORIES} steps for this."
    rows = []
    for labels, cell in cells(ratings):
        cell = cell[cell["by_person"]]
        unit, question = cell["unit"].to_numpy(), cell["question"].to_numpy()
        rater, answer = pd.factorize(cell["rater"])[0], _categories(cell["points"], values)
        pooled = _categories(_pooled_points(cell, pairs), values)
        groups = [(ALL, np.arange(len(cell)), pooled)]
        for pair, own in cell.groupby(PAIR).indices.items() if pairs > 1 else ():
            groups.append((" vs ".join(pair), own, answer))  # type: ignore[arg-type]
        for name, own, answers in groups:
            counts, questions = _shared_units(unit[own], question[own], answers[own], len(values))
            row = _alphas(counts, level, len(np.unique(rater[own])))
            if not np.isnan(row["alpha"]) and (name == ALL or pairs <= MAX_PAIRS_WITH_INTERVALS):
                draws = _resampled_alphas(counts, questions, level)
                row["ci_low"], row["ci_high"] = interval(draws, row["alpha"])
            rows.append(labels | {"pair": name} | row | {"note": row["note"] or rounded})
    return pd.DataFrame(rows)


def cohen_kappas(ratings: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """From coded ratings: Cohen's kappa for each two annotators who share an item."""
    pairs, values = _count_pairs(ratings), _answer_values(ratings, scale)
    people = ratings[ratings["by_person"]]
    people = people.assign(answer=_categories(_pooled_points(people, pairs), values))
    busiest = people["rater"].value_counts(sort=False).nlargest(MAX_KAPPA_RATERS).index
    tables = []
    for criterion, cell in people[people["rater"].isin(busiest)].groupby("criterion", sort=False):
        rater, names = pd.factorize(cell["rater"])
        unit, shape = cell["unit"].to_numpy(), (len(names), cell["unit"].max() + 1)
        gave = [
            sparse.csr_array(((cell["answer"] == answer).to_numpy(float), (rater, unit)), shape)
            for answer in range(len(values))
        ]
        rated = sum(gave[1:], gave[0])
        shared = sparse.triu(rated @ rated.T, k=1, format="csr").sorted_indices().tocoo()
        if shared.nnz == 0:
            continue
        one, other, items = shared.row, shared.col, shared.data
        observed = sum((matrix @ matrix.T)[one, other] for matrix in gave) / items
        totals = [matrix @ rated.T for matrix in gave]  # a rater's answers on the shared items
        chance = sum(total[one, other] * total[other, one] for total in totals) / items**2
        unanimous = "Both gave one and the same answer throughout."
        tables.append(
            pd.DataFrame(
                {
                    "criterion": criterion,
                    "rater_1": names[one],
                    "rater_2": names[other],
                    "kappa": (observed - chance) / np.where(chance < 1, 1 - chance, _NAN),
                    "raw_agreement": observed,
                    "items": items.astype(int),
                    "note": [None if defined else unanimous for defined in chance < 1],
                }
            )
        )
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def alphas_of(coincidences: Floats, level: Level) -> Floats:
    """Alpha for many coincidence matrices at once; the package takes one data set a call."""
    totals = coincidences.sum(axis=2)
    ranks = totals.cumsum(axis=1) - totals / 2
    if level == "nominal":
        distance = 1 - np.eye(totals.shape[1])
    else:
        distance = (ranks[:, :, None] - ranks[:, None, :]) ** 2
    observed = (coincidences * distance).sum(axis=(1, 2))
    expected = (totals[:, :, None] * totals[:, None, :] * distance).sum(axis=(1, 2))
    return 1 - np.maximum(totals.sum(axis=1) - 1, 1) * observed / expected


def coincidence_matrices(counts: Floats) -> Floats:
    """From each unit's count of each answer: its matrix of pairs of answers."""
    pairs = counts[:, :, None] * (counts[:, None, :] - np.eye(counts.shape[1]))
    return pairs / (counts.sum(axis=1) - 1)[:, None, None]


def _count_pairs(ratings: pd.DataFrame) -> int:
    return ratings[ratings["second"] != ""].groupby(PAIR).ngroups


def _answer_values(ratings: pd.DataFrame, scale: Scale) -> Floats:
    """The points that an answer can have, in order."""
    if scale.highest - scale.lowest < MAX_CATEGORIES:
        given = ratings["points"].unique()
        steps = np.arange(np.ceil(scale.lowest), np.floor(scale.highest) + 1)
        values = np.unique(np.concatenate([steps, given, -given if scale.paired else given]))
        if len(values) <= MAX_CATEGORIES:
            return values
    return np.linspace(scale.lowest, scale.highest, MAX_CATEGORIES)


def _categories(points: "pd.Series[float]", values: Floats) -> Integers:
    """The position of the nearest value."""
    return np.searchsorted((values[1:] + values[:-1]) / 2, points.to_numpy())


def _pooled_points(ratings: pd.DataFrame, pairs: int) -> "pd.Series[float]":
    """Across pairs no system is common to all items, so each keeps its first rater's sides."""
    if pairs <= 1:
        return ratings["points"]
    return ratings["points"] * ratings.groupby(["criterion", "unit"])["side"].transform("first")


def _shared_units(
    unit: Integers, question: Integers, answer: Integers, categories: int
) -> tuple[Floats, Integers]:
    """For each unit with two or more ratings: its count of each answer, and its question."""
    _, first_rows, unit = np.unique(unit, return_index=True, return_inverse=True)
    counts = np.zeros((len(first_rows), categories))
    np.add.at(counts, (unit, answer), 1)
    shared = counts.sum(axis=1) > 1
    return counts[shared], question[first_rows][shared]


def _alphas(counts: Floats, level: Level, raters: int) -> dict[str, Any]:
    row: dict[str, Any] = {"alpha": _NAN, "level": level, "ci_low": _NAN, "ci_high": _NAN}
    row |= {"alpha_ordinal": _NAN, "raw_agreement": _NAN, "items": len(counts), "note": None}
    if not len(counts):
        reasons = {0: UNRATED, 1: "There is only one annotator."}
        return row | {"note": reasons.get(raters, "No item was rated twice.")}
    agreeing = (counts * (counts - 1)).sum(axis=1) / (counts.sum(axis=1) - 1)
    row["raw_agreement"] = float(agreeing.sum() / counts.sum())
    if np.count_nonzero(counts.sum(axis=0)) == 1:
        note = "Everyone gave one and the same answer, so chance explains all agreement."
        return row | {"note": note}
    for column, name in (("alpha", level), ("alpha_ordinal", "ordinal")):
        row[column] = float(krippendorff.alpha(value_counts=counts, level_of_measurement=name))
    if row["raw_agreement"] >= 0.8 and row["alpha"] < 0.4:
        row["note"] = "Near-unanimous ratings give a low alpha at high raw agreement."
    return row


def _resampled_alphas(counts: Floats, questions: Integers, level: Level) -> Floats:
    """One imagined item, spread over all pairs of answers, keeps full agreement from [1, 1]."""
    size = counts.shape[1]
    coincidences = coincidence_matrices(counts).reshape(len(counts), -1)
    by_question = pd.DataFrame(coincidences).groupby(questions).sum().to_numpy()
    two_answers = np.array([one + other for one in np.eye(size) for other in np.eye(size)])
    imagined = coincidence_matrices(two_answers).reshape(size**2, -1)
    draws = resampled_totals(by_question, imagined, weight=1 / size**2)
    return alphas_of(draws.reshape(-1, size, size), level)
