"""A report laid out for people. Markdown, HTML and LaTeX all render these same sections."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from human_eval.reports import methods
from human_eval.reports.report import Report
from human_eval.statistics.coding import ALL
from storage.documents.sections import Section

_LONGEST_LIST = 20  # rows of a table that can run to thousands; XLSX and CSV have them all
Format = Callable[[Any], str]


def _number(pattern: str) -> Format:
    return lambda value: "n/a" if pd.isna(value) else pattern.format(value)


def signed_percent(value: float) -> str:
    """As the paper prints it: +11.25%, -2.50%, 0%."""
    return "0%" if value == 0 else _number("{:+.2f}%")(value)


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else _number("{:.3f}")(value)


_THREE, _SHARE = _number("{:.3f}"), _number("{:.0%}")


def sections(report: Report) -> list[Section]:
    """Every section that has something to say."""
    if len(report.data.questions) == 1:  # the rows for all data sets would repeat its rows
        only = next(iter(report.data.questions)) or ALL
        split = {n: t[t["dataset"] == only] for n, t in report.tables.items() if "dataset" in t}
        report = replace(report, tables=report.tables | {n: t for n, t in split.items() if len(t)})
    tables = report.tables
    found = [*_results(report), *_agreement(report)] if len(tables["percentages"]) else []
    return [
        Section("Status", [methods.status(report)]),
        *found,
        *_people(report),
        Section("Methods", [methods.methods_paragraph(report)]),
        Section("Instructions as shown", methods.instructions_as_shown(report.data)),
    ]


def _table(frame: pd.DataFrame, columns: dict[str, tuple[str, Format]]) -> pd.DataFrame:
    """`columns` maps each heading to its source column and format."""
    return pd.DataFrame(
        {title: frame[name].map(show) for title, (name, show) in columns.items() if name in frame}
    )


def _with_interval(frame: pd.DataFrame, pattern: str) -> pd.DataFrame:
    bounds = zip(frame["ci_low"], frame["ci_high"], strict=True)
    show = _number(pattern)
    return frame.assign(
        ci=[show(a) if pd.isna(a) else f"[{show(a)}, {show(b)}]" for a, b in bounds]
    )


def _notes(frame: pd.DataFrame) -> list[str]:
    """Each note once, after the cells that it is about."""
    noted = frame.dropna(subset="note")
    place = noted["criterion"]
    if "dataset" in noted and frame["dataset"].nunique() > 1:
        place = noted["dataset"] + " " + place
    return [
        str(note) if len(places) == len(frame) else f"{', '.join(places.unique())}: {note}"
        for note, places in place.groupby(noted["note"], sort=False)
    ]


_CELL: dict[str, tuple[str, Format]] = {
    "Data set": ("dataset", str),
    "Criterion": ("criterion", str),
}
_SYSTEM: dict[str, tuple[str, Format]] = {"System": ("system", str)}
_INTERVAL: dict[str, tuple[str, Format]] = {"95% CI": ("ci", str)}
_TEST: dict[str, tuple[str, Format]] = {"p": ("p_value", _p), "p (Holm)": ("p_holm", _p)}


def _results(report: Report) -> Iterator[Section]:
    data, tables = report.data, report.tables
    paired, alone = data.protocol.paired, len(report.shown) == 1
    percent = signed_percent if paired else _number("{:.2f}%")
    wide = tables["percentages"]
    labels = {"Data set": _CELL["Data set"]} | ({} if alone else _SYSTEM)
    others = ", ".join(s for s in data.systems if s not in report.shown) or "the others"
    who = report.shown[0] if alone else "each system"
    meaning = f"Best-worst score of {who} against {others}: 100 × (wins − losses) / comparisons."
    yield Section(
        "Percentage table",
        [meaning if paired else "Mean grade over 2, in percent."],
        _table(wide, labels | {c[0].upper() + c[1:]: (c, percent) for c in wide.columns[2:]}),
        len(labels),
    )

    scores = _with_interval(tables["scores"], "{:.1f}")
    scores = scores[scores["system"].isin(report.shown)]
    labels = _CELL | ({} if alone else _SYSTEM)
    names = ("wins", "ties", "losses") if paired else ("perfect", "acceptable", "incorrect")
    total = scores[list(names)].sum(axis="columns")
    for name in names:
        scores[name] = scores[name].astype(str) + (scores[name] / total).map(" ({:.0%})".format)
    columns = labels | {name.capitalize(): (name, str) for name in names}
    columns |= {"Score": ("score", percent)} | _INTERVAL
    notes = []
    if len(data.systems) == 2:
        columns, notes = columns | _TEST, _notes(scores)
    if paired and scores["identical_ties"].any():
        columns |= {"Identical": ("identical_ties", str)}
        columns |= {"Without them": ("score_without_identical", percent)}
        notes.append("Identical: ties that stand for identical summaries, which nobody rated.")
    yield Section("Counts and intervals", notes, _table(scores, columns), len(labels))

    if len(data.systems) > 2 and len(tests := tables["tests"]):
        columns = _CELL | {"First": ("first", str), "Second": ("second", str)}
        columns |= {"For first": ("first_better", str), "For second": ("second_better", str)}
        counted = "Questions whose net preference is for each system, and their sign test."
        yield Section(
            "Pairs of systems", [counted, *_notes(tests)], _table(tests, columns | _TEST), 4
        )
    if len(strengths := tables["strengths"]):
        columns = _CELL | _SYSTEM | {"Strength": ("strength", _THREE)} | _INTERVAL
        notes = ["Log-odds around a mean of zero; a tie is half a win.", *_notes(strengths)]
        table = _table(_with_interval(strengths, "{:.2f}"), columns)
        yield Section("Bradley-Terry strengths", notes, table, 2)
    if len(errors := tables["errors"]):
        columns = _SYSTEM | {"Error": ("error", str), "Count": ("count", str)}
        yield Section("Error types", [], _table(errors, columns), 2)


def _agreement(report: Report) -> Iterator[Section]:
    alphas = _with_interval(report.tables["agreement"], "{:.2f}")
    notes = [f"Krippendorff's {alphas['level'].iloc[0]} alpha.", *_notes(alphas)]
    labels = dict(_CELL)
    if (alphas["pair"] != ALL).any():
        labels["Pair"] = ("pair", str)
        notes.append(
            "The pooled rows (pair: all) depend on the sides that first raters were shown."
        )
    columns = labels | {"Alpha": ("alpha", _THREE)} | _INTERVAL
    if report.data.protocol.paired:
        columns |= {"Ordinal": ("alpha_ordinal", _THREE)}
    shared: dict[str, tuple[str, Format]] = {
        "Raw": ("raw_agreement", _SHARE),
        "Items": ("items", str),
    }
    yield Section("Agreement", notes, _table(alphas, columns | shared), len(labels))
    if len(kappas := report.tables["kappa"]):
        top = kappas.sort_values("items", ascending=False, kind="stable").head(_LONGEST_LIST)
        columns = _CELL | {"Annotator": ("rater_1", str), "With": ("rater_2", str)}
        columns |= {"Kappa": ("kappa", _THREE)} | shared
        notes = [*_cut(kappas), *_notes(top)]
        yield Section("Cohen's kappa", notes, _table(top.sort_index(), columns), 3)


def _people(report: Report) -> Iterator[Section]:
    if len(people := report.tables["annotators"]):
        columns: dict[str, tuple[str, Format]] = {
            "Annotator": ("rater", str),
            "Items": ("items", str),
            "Chose left": ("left_rate", _SHARE),
            "Median seconds": ("median_seconds", _number("{:.1f}")),
            "Checks": ("checks", str),
            "Failed": ("failed_checks", str),
            "Excluded": ("excluded", lambda excluded: "yes" if excluded else "no"),
        }
        yield Section("Annotators", _cut(people), _table(people.head(_LONGEST_LIST), columns), 1)
    if len(items := report.tables["items"]):
        top = items.head(_LONGEST_LIST)
        texts = top["first"] + ": " + top["first_summary"]
        texts += ("\n" + top["second"] + ": " + top["second_summary"]).replace("\n: ", "")
        columns = {"Item": ("item", str), "Disagreement": ("disagreement", _SHARE)}
        columns |= {"Question": ("question", str), "Summaries": ("texts", str)}
        table = _table(top.assign(texts=texts), columns | {"Comments": ("comments", str)})
        notes = ["The share of pairs of annotators who differ, over all criteria.", *_cut(items)]
        yield Section("Items by disagreement", notes, table, 5, prose=True)
    if len(skips := report.tables["skips"]):
        columns = {"Item": ("item", str), "Annotator": ("rater", str), "Comment": ("comment", str)}
        table = _table(skips.head(_LONGEST_LIST), columns)
        yield Section("Skipped items", _cut(skips), table, 3, prose=True)


def _cut(frame: pd.DataFrame) -> list[str]:
    more = len(frame) > _LONGEST_LIST
    return [f"{_LONGEST_LIST} of {len(frame):,} rows; the workbook has them all."] * more
