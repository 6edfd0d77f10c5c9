"""Each system's score with its interval, and the test of each pair of systems."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from human_eval.statistics.coding import cells, systems_in
from human_eval.statistics.resampling import mean_interval
from human_eval.statistics.significance import holm, sign_test

CELL = ["dataset", "criterion"]
_NAN = float("nan")


def best_worst_score(wins: int, ties: int, losses: int) -> float:
    """100 × (wins − losses) / comparisons."""
    return 100 * (wins - losses) / (wins + ties + losses) if wins + ties + losses else _NAN


def best_worst_scores(ratings: pd.DataFrame) -> pd.DataFrame:
    """From coded ratings: each system's record against all others, by data set and criterion."""
    rows = []
    for labels, own in _records(ratings):
        wins, ties, losses = _tally(own)
        identical = int((~own["by_person"]).sum())
        rows.append(
            labels
            | {"wins": wins, "ties": ties, "losses": losses}
            | {
                f"{name}_percent": 100 * count / len(own)
                for name, count in (("win", wins), ("tie", ties), ("loss", losses))
            }
            | {"score": best_worst_score(wins, ties, losses)}
            | _interval(own, middle=0, reach=100)
            | {
                "identical_ties": identical,
                "score_without_identical": best_worst_score(wins, ties - identical, losses),
            }
        )
    return pd.DataFrame(rows)


def grade_scores(ratings: pd.DataFrame) -> pd.DataFrame:
    """From coded grades: each system's mean grade over 2, in percent."""
    rows = []
    for labels, own in _records(ratings):
        perfect, acceptable, incorrect = _tally(own)
        rows.append(
            labels
            | {"perfect": perfect, "acceptable": acceptable, "incorrect": incorrect}
            | {"score": 100 * (perfect + acceptable / 2) / len(own)}
            | _interval(own, middle=50, reach=50)
        )
    return pd.DataFrame(rows)


def pair_tests(ratings: pd.DataFrame) -> pd.DataFrame:
    """The sign test on each question's net preference, corrected across criteria."""
    rows = []
    for labels, cell in cells(ratings):
        means = cell.groupby(["first", "second", "question"])["outcome"].mean()
        met = set(cell[["first", "second"]].drop_duplicates().itertuples(index=False))
        for first, second in combinations(systems_in(cell), 2):
            if (first, second) in met:
                lead = means.xs((first, second))
            elif (first, "") in met and (second, "") in met:  # grades, on questions that both have
                lead = means.xs((first, "")) - means.xs((second, ""))
            else:
                continue
            better, worse = int((lead > 1e-9).sum()), int((lead < -1e-9).sum())
            rows.append(
                labels
                | {"first": first, "second": second, "first_better": better}
                | {"second_better": worse, "p_value": sign_test(better, worse)}
                | {"note": None if better + worse else "No question favours either system."}
            )
    tests = pd.DataFrame(rows)
    if rows:
        adjusted = tests.groupby(["dataset", "first", "second"])["p_value"].transform(holm)
        tests.insert(len(tests.columns) - 1, "p_holm", adjusted)
    return tests


def with_tests(scores: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    """Scores with p-values, which belong to a score only where there are two systems."""
    if scores["system"].nunique() == 2 and not tests.empty:
        scores = scores.merge(tests[[*CELL, "p_value", "p_holm", "note"]], on=CELL, how="left")
    else:
        scores = scores.assign(p_value=_NAN, p_holm=_NAN, note="Tests are given for each pair.")
    if "score_without_identical" in scores:
        scores.loc[scores["score_without_identical"].isna(), "note"] = (
            "No person has rated this; the ties are identical summaries."
        )
    return scores


def _records(ratings: pd.DataFrame) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """Each system's ratings in each cell, from its own side."""
    for labels, cell in cells(ratings):
        for system in systems_in(cell):
            yield labels | {"system": system}, _from_side_of(system, cell)


def _from_side_of(system: str, cell: pd.DataFrame) -> pd.DataFrame:
    sign = (cell["first"] == system).astype(int) - (cell["second"] == system).astype(int)
    return cell[["question", "by_person"]].assign(outcome=cell["outcome"] * sign)[sign != 0]


def _tally(own: pd.DataFrame) -> tuple[int, int, int]:
    low, middle, high = np.bincount(own["outcome"] + 1, minlength=3).tolist()
    return high, middle, low


def _interval(own: pd.DataFrame, middle: float, reach: float) -> dict[str, float]:
    questions = own.groupby("question")["outcome"]
    low, high = mean_interval(questions.sum().to_numpy(float), np.asarray(questions.size(), float))
    return {
        "ci_low": middle + reach * low,
        "ci_high": middle + reach * high,
        "questions": questions.ngroups,
    }
