"""The result of `medqu score` as Markdown, JSON, LaTeX or CSV."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from storage.documents.latex import latex
from storage.documents.markup import markdown
from storage.documents.sections import Section
from storage.documents.titles import METRIC_TITLES
from storage.errors import counted
from storage.tables.writing import delimited

_TITLE = "Automatic evaluation"


def formatted(result: dict[str, Any], kind: str) -> bytes:
    """`result` is that of `systems.compare`, and `kind` is md, json, tex or csv."""
    if kind == "csv":
        table = pd.DataFrame([_flat(result, system) for system in result["systems"]])
        return delimited(table.assign(against=result["against"], signature=result["signature"]))
    if kind == "json":
        return (json.dumps(result) + "\n").encode()
    return (latex if kind == "tex" else markdown)(_TITLE, list(_sections(result))).encode()


def _sections(result: dict[str, Any]) -> Iterator[Section]:
    scores = [
        {"System": system["system"]}
        | {
            METRIC_TITLES[measure]: _with_interval(system, measure)
            for measure in system["intervals"]
        }
        for system in result["systems"]
    ]
    about = (
        f"Means from 0 to 100 over {counted(result['n'], 'row')}. Parentheses are 95% bootstrap "
        "intervals over questions."
    )
    yield Section("Scores", [about, *result["notes"]], pd.DataFrame(scores), labels=1)
    if compared := [system for system in result["systems"] if "difference" in system]:
        differences = [
            {
                "System": system["system"],
                "Measure": METRIC_TITLES[measure],
                "Difference": _with_interval(system["difference"], measure, "+"),
                "p": f"{p:.4f}",
            }
            for system in compared
            for measure, p in system["difference"]["holm_p_values"].items()
        ]
        about = "Intervals are paired bootstraps, and p is from a two-sided paired permutation test"
        if len(compared) > 1:
            about += f", adjusted by Holm's method for each measure's {len(compared)} comparisons"
        title = f"Difference from {result['against']}"
        yield Section(title, [f"{about}."], pd.DataFrame(differences), labels=2)
    yield Section("Signature", [result["signature"].replace("|", "; ").replace(",", ", ")])


def _with_interval(estimates: dict[str, Any], measure: str, sign: str = "") -> str:
    low, high = estimates["intervals"][measure]
    return f"{estimates[measure]:{sign}.1f} ({low:.1f}, {high:.1f})"


def _flat(result: dict[str, Any], system: dict[str, Any]) -> dict[str, object]:
    row = {"system": system["system"], "n": result["n"]}
    difference = system.get("difference", {"intervals": {}})
    for measure, (low, high) in system["intervals"].items():
        row |= {measure: system[measure], f"{measure}_ci_low": low, f"{measure}_ci_high": high}
    for measure, (low, high) in difference["intervals"].items():
        row |= {
            f"{measure}_difference": difference[measure],
            f"{measure}_difference_ci_low": low,
            f"{measure}_difference_ci_high": high,
            f"{measure}_p": difference["p_values"][measure],
            f"{measure}_holm_p": difference["holm_p_values"][measure],
        }
    return row
