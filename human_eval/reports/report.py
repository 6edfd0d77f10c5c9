"""A study's results: every table that any export shows, computed once."""

from dataclasses import dataclass

import pandas as pd

from human_eval.reports import listings, metrics
from human_eval.reports.collect import Collected, collect
from human_eval.statistics import (
    adjudication,
    agreement,
    coding,
    concordance,
    diagnostics,
    scores,
    strengths,
)
from human_eval.statistics.coding import Scale
from human_eval.study.annotators import pseudonym
from human_eval.study.labels import ALL
from storage.database import studies
from storage.database.connection import Database
from storage.database.schema import ADJUDICATOR, ANNOTATOR, MODEL_JUDGE
from storage.database.snapshots import Snapshot, take_snapshot
from storage.errors import InputError, listing

Tables = dict[str, pd.DataFrame]
TABLES = (
    *("percentages", "scores", "agreement", "tests", "kappa", "strengths", "errors"),
    *("adjudicated", "metrics", "judges", "judge_agreement", "examples", "annotators", "checks"),
    *("items", "disagreements", "comments", "skips", "short_items", "consent", "better_summaries"),
    *("outputs", "ratings", "adjudications", "judge_ratings"),
)


@dataclass(frozen=True)
class Report:
    """`tables` has every name in TABLES; one that does not apply to the study is empty."""

    data: Collected
    scale: Scale
    shown: list[str]  # the systems that tables and charts show: of two, only one
    tables: Tables

    @property
    def rated(self) -> bool:
        """Whether there is any score."""
        return not self.tables["percentages"].empty


def study_report(database: Database, name: str, system: str | None = None) -> Report:
    """Two systems' scores mirror each other, so tables show `system`'s: by default the last's."""
    with database.reading() as session:
        snapshot = take_snapshot(session, studies.find_study(session, name), pseudonym)
    return snapshot_report(snapshot, system)


def snapshot_report(snapshot: Snapshot, system: str | None = None) -> Report:
    """The report of a snapshot, whether it comes from the database or from an archive."""
    data = collect(snapshot)
    if system is not None and system not in data.systems:
        name = data.study.name
        raise InputError(f"'{name}' has no system '{system}'; use {listing(data.systems)}.")
    mirrored = data.protocol.paired and len(data.systems) == 2
    shown = [system or data.systems[-1]] if mirrored else data.systems
    everyone = coding.coded(data.ratings)
    counted = everyone[~everyone["excluded"]]
    people, decisions, judged = (
        counted[counted["role"] == role] for role in (ANNOTATOR, ADJUDICATOR, MODEL_JUDGE)
    )
    scale = data.scale(people)
    tables = dict.fromkeys(TABLES, pd.DataFrame()) | _listings(data, everyone, people)
    if people["by_person"].any():
        tables |= _results(data, people, scale, shown)
        tables |= _disputes(data, people, decisions, scale, tables)
        if len(judged):
            tables["judge_agreement"] = concordance.judge_agreement(people, judged)
    else:
        tables |= _no_results(data, scale)
    if len(judged):
        tables["judges"] = _judges(data, judged)
    return Report(data, scale, shown, tables)


def _listings(data: Collected, everyone: pd.DataFrame, people: pd.DataFrame) -> Tables:
    checks, responses = listings.checks(data), listings.responses(data)
    return {
        "annotators": listings.annotators(data, everyone[everyone["role"] == ANNOTATOR], checks),
        "checks": checks,
        "comments": listings.comments(responses),
        "skips": listings.skips(responses),
        "better_summaries": listings.better_summaries(responses),
        "short_items": listings.short_items(data, people),
        "consent": listings.consent(data),
        "outputs": metrics.outputs_table(data),
        "ratings": listings.raw_ratings(data, ANNOTATOR),
        "adjudications": listings.raw_ratings(data, ADJUDICATOR),
        "judge_ratings": listings.raw_ratings(data, MODEL_JUDGE),
    }


def _scores_and_tests(ratings: pd.DataFrame, scale: Scale) -> tuple[pd.DataFrame, pd.DataFrame]:
    tests = scores.pair_tests(ratings, scale)
    return scores.with_tests(scores.system_scores(ratings, scale), tests), tests


def _results(data: Collected, people: pd.DataFrame, scale: Scale, shown: list[str]) -> Tables:
    scored, tests = _scores_and_tests(people, scale)
    tables = {
        "scores": scored,
        "percentages": _percentages(scored[scored["system"].isin(shown)]),
        "tests": tests,
        "agreement": agreement.agreement(people, scale),
        "kappa": agreement.cohen_kappas(people, scale),
        "examples": listings.examples(data, people),
    }
    if len(values := metrics.metric_values(data, people)):
        tables["metrics"] = concordance.metric_agreement(people, values)
    if not scale.paired:
        tables["errors"] = diagnostics.error_types(people)
    elif len(data.systems) > 2:
        tables["strengths"] = strengths.strengths(people)
    return tables


def _disputes(
    data: Collected, people: pd.DataFrame, decisions: pd.DataFrame, scale: Scale, known: Tables
) -> Tables:
    """Adjudicators answer every criterion of an item, but decide only the disputed ones."""
    disputed = adjudication.disputes(people, data.protocol.in_dispute)
    decisions = decisions.merge(disputed)
    differing = listings.disagreements(people, decisions, disputed, scale)
    tables = {
        "disagreements": differing.drop(columns="shown_id"),
        "items": listings.items(people, differing, known["comments"]),
    }
    if len(decisions):
        after, _ = _scores_and_tests(adjudication.adjudicated(people, decisions), scale)
        before = known["scores"].filter(["score", "mean_preference"]).add_suffix("_before")
        tables["adjudicated"] = after.join(before)
    return tables


def _judges(data: Collected, judged: pd.DataFrame) -> pd.DataFrame:
    tables = []
    for judge, own in judged.groupby("rater", sort=False):
        tables.append(scores.system_scores(own, data.scale(own)))
        tables[-1].insert(0, "judge", str(judge))
    return pd.concat(tables, ignore_index=True)


def _no_results(data: Collected, scale: Scale) -> Tables:
    """The rows for all data sets, with nothing defined in them."""
    cells = pd.DataFrame({"dataset": ALL, "criterion": list(data.criteria)})
    nan, note = float("nan"), coding.UNRATED
    figures = ["score", "ci_low", "ci_high", "p_value", "p_holm"]
    if scale.paired and not scale.three_point:
        figures += ["mean_preference", "mean_ci_low", "mean_ci_high"]
    return {
        "scores": cells.merge(pd.DataFrame({"system": data.systems}), how="cross").assign(
            **dict.fromkeys(scores.count_names(scale), 0), **dict.fromkeys(figures, nan), note=note
        ),
        "agreement": cells.assign(
            pair=ALL,
            level=agreement.level_of(scale),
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
