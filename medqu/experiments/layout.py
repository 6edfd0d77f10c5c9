"""An experiment's results as a report's sections, with the paper's figures beside ours."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from storage.documents.sections import Section
from storage.documents.titles import METRIC_TITLES


def sections(
    scores: pd.DataFrame, claims: pd.DataFrame, split: str, remarks: Mapping[str, list[str]]
) -> Iterator[Section]:
    """For each data set its scores and remarks, then a verdict on each of the paper's claims."""
    for name, rows in scores.groupby("dataset", sort=False):
        if rows["score"].isna().all():
            yield Section(str(name), [f"{rows['note'].iloc[0]}."])
            continue
        systems = pd.DataFrame(
            [_system(subset) for _, subset in rows.groupby("system", sort=False)]
        )
        about = (
            f"{rows['n'].max():,.0f} {split} pairs. Brackets are 95% intervals over questions, "
            "which leave out the variation between training seeds. Each row is one seed unless it "
            "gives a range of runs."
        )
        paragraphs = [about, *remarks.get(str(name), [])]
        yield Section(str(name), paragraphs, systems.loc[:, (systems != "").any()], labels=1)
        if len(subset := claims[claims["dataset"] == name]):
            table = pd.DataFrame(map(_claim, subset.itertuples()))
            yield Section(f"{name}: the paper's claims", table=table, labels=2)


def _system(rows: pd.DataFrame) -> dict[str, str]:
    first = rows.iloc[0]
    ours = {METRIC_TITLES[row.measure]: _interval(row.score, row) for _, row in rows.iterrows()}
    spread = (
        f"{first['lowest_run']:.1f} to {first['highest_run']:.1f}" if first["seeds"] > 1 else ""
    )
    return (
        {"System": first["system"] + (f" ({first['note']})" if first["note"] else "")}
        | ours
        | {"Range of runs": spread}
        | {"Paper": " / ".join(f"{figure:.1f}" for figure in rows["paper"].dropna())}
    )


def _claim(claim: Any) -> dict[str, str]:
    return {
        "Claimed better": claim.better,
        "Than": claim.worse,
        f"Difference in {METRIC_TITLES[claim.measure]}": _interval(claim.difference, claim, "+"),
        "Verdict": claim.verdict,
    }


def _interval(value: float, row: Any, sign: str = "") -> str:
    if pd.isna(value):
        return "n/a"
    return f"{value:{sign}.1f} [{row.ci_low:.1f}, {row.ci_high:.1f}]"
