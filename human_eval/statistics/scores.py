"""Each system's score with its interval, and the test of each pair of systems."""

import numpy as np
import pandas as pd

from human_eval.statistics.coding import PAIR, Scale, cells, question_differences
from human_eval.statistics.resampling import Floats, mean_interval
from human_eval.statistics.significance import holm, sign_test, wilcoxon_test

CELL = ["dataset", "criterion"]
_NAN = float("nan")


def best_worst_score(wins: float, ties: float, losses: float) -> float:
    """100 × (wins − losses) / comparisons."""
    return 100 * (wins - losses) / (wins + ties + losses) if wins + ties + losses else _NAN


def count_names(scale: Scale) -> list[str]:
    """The columns of `system_scores` that count answers, from the best answer to the worst."""
    if scale.paired:
        return ["wins", "ties", "losses"]
    if scale.three_point:
        return ["perfect", "acceptable", "incorrect"]
    return [f"rated_{n}" for n in range(int(scale.highest), int(scale.lowest) - 1, -1)]


def system_scores(ratings: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """From coded ratings: each system's counts, score and interval, by data set and criterion."""
    score = _paired_score if scale.paired else _single_score
    scores = pd.DataFrame(
        labels | {"system": system} | score(own, scale) | {"questions": own["question"].nunique()}
        for labels, cell in cells(ratings)
        for system, own in by_system(cell).groupby("system")
    )
    # Counts have fractions only where identical summaries weigh less than a whole tie.
    counts = scores.columns.intersection([*count_names(scale), "identical_ties"])
    return scores.astype({name: int for name in counts if (scores[name] % 1 == 0).all()})


def by_system(ratings: pd.DataFrame) -> pd.DataFrame:
    """Each coded rating once for each of its systems, with that `system`'s own points."""
    firsts = ratings.rename(columns={"first": "system", "second": "opponent"})
    seconds = ratings[ratings["second"] != ""]
    seconds = seconds.rename(columns={"second": "system", "first": "opponent"})
    return pd.concat([firsts, seconds.assign(points=-seconds["points"])], ignore_index=True)


def pair_tests(ratings: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """From coded ratings: a test of each pair of systems on each question's mean.

    It is the sign test on three points, and Wilcoxon's on more. Holm's correction is across a
    data set's criteria and pairs.
    """
    rows = []
    for labels, cell in cells(ratings):
        questions = question_differences(cell)
        differences = questions["difference"].to_numpy()
        for pair, positions in questions.groupby(PAIR).indices.items():
            own = differences[positions]
            better, worse = int((own > 0).sum()), int((own < 0).sum())
            rows.append(
                labels
                | dict(zip(PAIR, pair, strict=True))  # type: ignore[call-overload]
                | {
                    "first_better": better,
                    "second_better": worse,
                    "test": "sign" if scale.three_point else "wilcoxon",
                    "p_value": sign_test(better, worse)
                    if scale.three_point
                    else wilcoxon_test(own),
                    "p_holm": _NAN,
                    "note": None if better + worse else "No question favours either system.",
                }
            )
    tests = pd.DataFrame(rows)
    if rows:
        tests["p_holm"] = tests.groupby("dataset")["p_value"].transform(holm)
    return tests


def with_tests(scores: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    """Scores with p-values, which belong to a score only where there are two systems."""
    if scores["system"].nunique() == 2 and not tests.empty:
        scores = scores.merge(tests[[*CELL, "p_value", "p_holm", "note"]], on=CELL, how="left")
    else:
        note = "Tests are given for each pair." if len(tests) else "There is no pair to test."
        scores = scores.assign(p_value=_NAN, p_holm=_NAN, note=note)
    if "score_without_identical" in scores:
        scores["note"] = scores["note"].mask(
            scores["score_without_identical"].isna(),
            "No person has rated this; the ties are identical summaries.",
        )
    return scores


def _paired_score(own: pd.DataFrame, scale: Scale) -> dict[str, float]:
    points, weights = own["points"].to_numpy(), own["weight"].to_numpy()
    wins, ties, losses = (_total(weights[np.sign(points) == sign]) for sign in (1, 0, -1))
    identical = _total(weights[~own["by_person"].to_numpy()])
    total = wins + ties + losses
    _, low, high = _mean_with_interval(own, np.sign(points), -1, 1)
    row = {
        "wins": wins,
        "ties": ties,
        "losses": losses,
        "win_percent": 100 * wins / total,
        "tie_percent": 100 * ties / total,
        "loss_percent": 100 * losses / total,
        "score": best_worst_score(wins, ties, losses),
        "ci_low": 100 * low,
        "ci_high": 100 * high,
        "identical_ties": identical,
        "score_without_identical": best_worst_score(wins, round(ties - identical, 9), losses),
    }
    if scale.three_point:
        return row
    mean, low, high = _mean_with_interval(own, points, scale.lowest, scale.highest)
    return row | {"mean_preference": mean, "mean_ci_low": low, "mean_ci_high": high}


def _single_score(own: pd.DataFrame, scale: Scale) -> dict[str, float]:
    """A grade's mean over 2, in percent; a Likert rating's mean as it is."""
    points, weights = own["points"].to_numpy(), own["weight"].to_numpy()
    row = {
        name: _total(weights[points.round() == scale.highest - n])
        for n, name in enumerate(count_names(scale))
    }
    factor = 50 if scale.three_point else 1
    mean, low, high = _mean_with_interval(own, points, scale.lowest, scale.highest)
    return row | {"score": factor * mean, "ci_low": factor * low, "ci_high": factor * high}


def _total(weights: Floats) -> float:
    return round(float(weights.sum()), 9)


def _mean_with_interval(
    own: pd.DataFrame, values: Floats, lowest: float, highest: float
) -> tuple[float, float, float]:
    middle, reach = (highest + lowest) / 2, (highest - lowest) / 2
    question, weights = pd.factorize(own["question"])[0], own["weight"].to_numpy()
    nets = np.bincount(question, weights * (values - middle) / reach).astype(float)
    low, high = mean_interval(nets, np.bincount(question, weights).astype(float))
    mean = _total(weights * values) / _total(weights)
    return mean, min(mean, middle + reach * low), max(mean, middle + reach * high)
