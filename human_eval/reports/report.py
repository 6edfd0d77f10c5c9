"""A study's results: every table that any export shows, computed once."""

from dataclasses import dataclass

import pandas as pd

from human_eval.reports.collect import Collected, collect
from human_eval.statistics import agreement, coding, diagnostics, scores, strengths
from storage.database.connection import Database
from storage.errors import InputError, listing

TABLES = (
    *("percentages", "scores", "agreement", "tests", "kappa", "strengths"),
    *("errors", "annotators", "items", "skips", "ratings"),
)


@dataclass(frozen=True)
class Report:
    """`tables` has every name in TABLES; one that does not apply to the study is empty."""

    data: Collected
    shown: list[str]  # the systems that tables and charts show: of two, only one
    tables: dict[str, pd.DataFrame]


def study_report(database: Database, name: str, system: str | None = None) -> Report:
    """Two systems' scores mirror each other, so tables show `system`'s: by default the last's."""
    data = collect(database, name)
    if system is not None and system not in data.systems:
        raise InputError(f"'{name}' has no system '{system}'; use {listing(data.systems)}.")
    mirrored = data.protocol.paired and len(data.systems) == 2
    shown = [system or data.systems[-1]] if mirrored else data.systems
    everyone = coding.coded(data.ratings)
    tables = {name: pd.DataFrame() for name in TABLES}
    tables |= _results(everyone[~everyone["excluded"]], data, shown)
    tables |= {
        "annotators": _annotators(everyone, data.checks),
        "skips": data.skips,
        "ratings": _raw_ratings(data),
    }
    return Report(data, shown, tables)


def _results(ratings: pd.DataFrame, data: Collected, shown: list[str]) -> dict[str, pd.DataFrame]:
    paired = data.protocol.paired
    if ratings.empty:
        return _no_results(data)
    tests = scores.pair_tests(ratings)
    scored = scores.best_worst_scores(ratings) if paired else scores.grade_scores(ratings)
    tables = {
        "scores": scores.with_tests(scored, tests),
        "percentages": _percentages(scored[scored["system"].isin(shown)]),
        "tests": tests,
        "agreement": agreement.agreement(ratings, "nominal" if paired else "ordinal"),
        "kappa": agreement.cohen_kappas(ratings),
        "items": diagnostics.disputed_items(ratings),
    }
    if not paired:
        return tables | {"errors": diagnostics.error_types(ratings)}
    return tables | ({"strengths": strengths.strengths(ratings)} if len(data.systems) > 2 else {})


def _no_results(data: Collected) -> dict[str, pd.DataFrame]:
    """The rows for all data sets, with nothing defined in them."""
    cells = pd.DataFrame({"dataset": coding.ALL, "criterion": list(data.criteria)})
    paired, nan, note = data.protocol.paired, float("nan"), coding.UNRATED
    counts = ("wins", "ties", "losses") if paired else ("perfect", "acceptable", "incorrect")
    return {
        "scores": cells.merge(pd.DataFrame({"system": data.systems}), how="cross").assign(
            **dict.fromkeys(counts, 0),
            **dict.fromkeys(("score", "ci_low", "ci_high", "p_value", "p_holm"), nan),
            note=note,
        ),
        "agreement": cells.assign(
            pair=coding.ALL,
            level="nominal" if paired else "ordinal",
            **dict.fromkeys(("alpha", "ci_low", "ci_high", "alpha_ordinal", "raw_agreement"), nan),
            items=0,
            note=note,
        ),
    }


def _percentages(scored: pd.DataFrame) -> pd.DataFrame:
    """The paper's Table 4: a row for each data set, a column for each criterion."""
    wide = scored.pivot_table("score", ["dataset", "system"], "criterion", sort=False)
    clashes = {name: f"{name} score" for name in ("dataset", "system")}
    return wide.rename(columns=clashes).rename_axis(columns=None).reset_index()


def _annotators(everyone: pd.DataFrame, checks: pd.DataFrame) -> pd.DataFrame:
    habits = diagnostics.annotator_habits(everyone)
    passed = checks.groupby("rater")["passed"]
    rater = habits["rater"]
    return habits.assign(
        checks=rater.map(passed.size()).fillna(0).astype(int),
        failed_checks=rater.map(passed.size() - passed.sum()).fillna(0).astype(int),
        excluded=rater.isin(everyone.loc[everyone["excluded"], "rater"]),
    )


def _raw_ratings(data: Collected) -> pd.DataFrame:
    if data.protocol.paired:
        return data.ratings
    single = {"system_a": "system", "summary_a": "summary", "choice": "grade"}
    return data.ratings.drop(columns=["system_b", "summary_b"]).rename(columns=single)
