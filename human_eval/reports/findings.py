"""The results in sentences, for all data sets together."""

from typing import Any

import pandas as pd

from human_eval.reports import formatting as show
from human_eval.reports.report import Report
from human_eval.statistics.power import LEVEL
from human_eval.study.labels import ALL
from storage.errors import counted, listing


def findings(report: Report) -> str:
    """What each criterion shows, and how far the annotators agree."""
    if not report.rated:
        return "No person has rated this study, so there is no result."
    scores, tests = report.tables["scores"], show.rows_of(report, "tests", overall=True)
    describe = _two_systems if len(report.data.systems) == 2 else _ranking
    sentences = [
        f"On {criterion}, "
        + describe(report, rows, tests[tests["criterion"] == criterion] if len(tests) else tests)
        for criterion, rows in scores[scores["dataset"] == ALL].groupby("criterion", sort=False)
    ]
    if len(tests):
        sentences.append(f"Significant means p ≤ {LEVEL} after Holm's correction.")
    return " ".join([*sentences, _agreement(report)])


def _two_systems(report: Report, scores: pd.DataFrame, tests: pd.DataFrame) -> str:
    if tests.empty:
        return _ranking(report, scores, tests)
    p_value = tests["p_holm"].iloc[0]
    if pd.isna(p_value):
        verdict = "no question favoured either system"
    else:
        p = f"corrected p = {show.p_value(p_value)}".replace("= <", "< ")
        verdict = f"the difference is {'' if p_value <= LEVEL else 'not '}significant ({p})"
    if not report.scale.paired:
        both = [f"{row.system} scored {_score(report, row)}" for row in scores.itertuples()]
        return f"{' and '.join(both)}; {verdict}."
    (row,) = scores[scores["system"].isin(report.shown)].itertuples()
    (other,) = set(report.data.systems) - set(report.shown)
    if "mean_preference" in scores:
        mean = _estimate(row.mean_preference, row.mean_ci_low, row.mean_ci_high)
        return f"the mean preference for {row.system} over {other} was {mean}; {verdict}."
    return f"{row.system} scored {_score(report, row)} against {other}; {verdict}."


def _ranking(report: Report, scores: pd.DataFrame, tests: pd.DataFrame) -> str:
    best = scores[scores["score"] == scores["score"].max()]
    score = _score(report, next(best.itertuples()))
    if len(scores) == 1:
        return f"{best['system'].iloc[0]} scored {score}."
    if len(best) > 1:
        shared = show.score_format(report.scale)(best["score"].iloc[0])
        top = f"{listing(best['system'], 5)} shared the highest score, {shared}"
    else:
        top = f"{best['system'].iloc[0]} had the highest score, {score}"
    if tests.empty:
        return f"{top}."
    differing = int((tests["p_holm"] <= LEVEL).sum())
    return f"{top}; {differing:,} of {counted(len(tests), 'pair')} differed significantly."


def _score(report: Report, row: Any) -> str:
    score, bound = show.score_format(report.scale), show.bound_format(report.scale)
    return _estimate(row.score, row.ci_low, row.ci_high, score, bound)


def _estimate(
    value: Any, low: Any, high: Any, score: show.Format = show.SIGNED, bound: show.Format = show.TWO
) -> str:
    return f"{score(value)} (95% CI {bound(low)} to {bound(high)})"


def _agreement(report: Report) -> str:
    rows = show.rows_of(report, "agreement", overall=True)
    rows = rows[rows["pair"] == ALL]
    if (alphas := rows["alpha"].dropna()).empty:
        return f"Agreement is undefined. {rows['note'].iloc[0]}"
    span = " to ".join(dict.fromkeys(map(show.TWO, (alphas.min(), alphas.max()))))
    where = "" if len(alphas) == len(rows) else " where it is defined"
    return f"Krippendorff's alpha was {span}{where}."
