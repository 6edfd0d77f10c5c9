"""How well an automatic metric or a model judge orders summaries as the annotators do."""

import numpy as np
import pandas as pd

from human_eval.statistics.coding import PAIR, question_differences
from human_eval.statistics.resampling import Floats, interval, resampled_totals

_NAN = float("nan")
_COUNTS = ["concordant", "discordant", "predicted_ties", "rater_ties"]


def pairwise_accuracy(counts: Floats) -> Floats:
    """Of the pairs that raters order, the share predicted right. A predicted tie counts half."""
    concordant, discordant, predicted_ties, _ = counts.T
    return (concordant + predicted_ties / 2) / (concordant + discordant + predicted_ties)


def kendall_tau(counts: Floats) -> Floats:
    """Kendall's tau-b, over pairs of summaries of one question."""
    concordant, discordant, predicted_ties, rater_ties = counts.T
    untied = concordant + discordant
    return (concordant - discordant) / np.sqrt((untied + predicted_ties) * (untied + rater_ties))


def concordance(rated: pd.DataFrame, predicted: pd.DataFrame) -> dict[str, object]:
    """Compare two results of `question_differences` on the pairs of summaries that both have."""
    both = rated.merge(predicted, on=[*PAIR, "question"], suffixes=("", "_predicted"))
    truth, guess = np.sign(both["difference"]), np.sign(both["difference_predicted"])
    kinds = [truth * guess > 0, truth * guess < 0, (truth != 0) & (guess == 0)]
    kinds.append((truth == 0) & (guess != 0))
    counts = pd.DataFrame(dict(zip(_COUNTS, kinds, strict=True))).groupby(both["question"]).sum()
    questions = counts.to_numpy(float)
    # As for scores, one imagined question is predicted right throughout, and one wrong.
    size = max(1.0, questions.sum() / max(1, len(questions)))
    draws = resampled_totals(questions, size * np.eye(len(_COUNTS))[:2])
    row: dict[str, object] = {}
    undefined = []
    for name, statistic in (("accuracy", pairwise_accuracy), ("tau", kendall_tau)):
        with np.errstate(invalid="ignore"):
            estimate = float(statistic(questions.sum(axis=0)))
        undefined.append(np.isnan(estimate))
        low, high = (_NAN, _NAN) if undefined[-1] else interval(statistic(draws), estimate)
        row |= {name: estimate, f"{name}_ci_low": low, f"{name}_ci_high": high}
    note: str | None
    if both.empty:
        note = "No pair of summaries has both people's ratings and this score."
    elif undefined[0]:
        note = "The annotators prefer neither summary of any pair."
    else:
        note = "It scores both summaries of every pair alike." if undefined[1] else None
    totals = {name: int(counts[name].sum()) for name in _COUNTS}
    return row | {"pairs": len(both)} | totals | {"note": note}


def metric_agreement(ratings: pd.DataFrame, metrics: pd.DataFrame) -> pd.DataFrame:
    """From coded ratings, and rows of dataset, item, system, metric and value."""
    questions = ratings[["dataset", "item", "question"]].drop_duplicates()
    metrics = metrics[metrics["system"].isin(ratings["first"].cat.categories)].merge(questions)
    metrics = metrics.assign(first=metrics["system"], second="", points=metrics["value"])
    metrics = metrics.astype(dict.fromkeys(PAIR, ratings["first"].dtype))
    rated = _by_criterion(ratings)
    rows = []
    for metric, values in metrics.groupby("metric", sort=False):
        predicted = question_differences(values)
        rows += [
            {"metric": metric, "criterion": criterion} | concordance(differences, predicted)
            for criterion, differences in rated.items()
        ]
    return pd.DataFrame(rows)


def judge_agreement(ratings: pd.DataFrame, judged: pd.DataFrame) -> pd.DataFrame:
    """From people's and model judges' ratings, coded together.

    `raw_agreement` is the share of people's answers that equal the judge's.
    """
    rated, rows = _by_criterion(ratings), []
    people = ratings.loc[ratings["by_person"], ["criterion", "unit", "points"]]
    for (judge, criterion), own in judged.groupby(["rater", "criterion"], sort=False):
        if criterion in rated:
            both = own[["criterion", "unit", "points"]].merge(people, on=["criterion", "unit"])
            rows.append(
                {"judge": judge, "criterion": criterion}
                | {"raw_agreement": (both["points_x"] == both["points_y"]).mean()}
                | concordance(rated[criterion], question_differences(own))
            )
    return pd.DataFrame(rows)


def _by_criterion(ratings: pd.DataFrame) -> dict[object, pd.DataFrame]:
    """Ties for identical pairs are left out, but a grade that a summary shares is kept."""
    compared = ratings[ratings["by_person"] | (ratings["second"] == "")]
    cells = compared.groupby("criterion", sort=False)
    return {criterion: question_differences(cell) for criterion, cell in cells}
