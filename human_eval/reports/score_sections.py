"""The report's sections of figures. With `overall`, one has only the rows for all data sets."""

import pandas as pd

from human_eval.reports import formatting as show
from human_eval.reports import methods
from human_eval.reports.formatting import Columns, rows_of, words
from human_eval.reports.report import Report
from human_eval.statistics.agreement import MAX_KAPPA_RATERS, MAX_PAIRS_WITH_INTERVALS
from human_eval.statistics.scores import count_names
from human_eval.study.labels import ALL
from storage.documents.sections import Section
from storage.documents.titles import METRIC_TITLES

_MAX_ROWS = 1_200
_MAX_PAIR_ROWS = 200
_MAX_KAPPAS = 20
_INTERVAL = words(("95% CI", "ci"))
_TEST: Columns = {"p": ("p_value", show.p_value), "p (Holm)": ("p_holm", show.p_value)}
_SHARED: Columns = {"Raw": ("raw_agreement", show.SHARE), "Items": ("items", str)}


def percentages(report: Report) -> Section:
    """The paper's Table 4."""
    wide, scale = rows_of(report, "percentages"), report.scale
    labels = words(("Data set", "dataset"))
    if len(report.shown) > 1:
        labels |= words(("System", "system"))
    meaning = methods.aggregation(report)
    if scale.paired:
        meaning = (
            f"Best-worst score of {_contest(report)}: 100 × (wins − losses) / comparisons, from "
            "−100% (always judged worse) to +100% (always judged better)."
        )
    criteria = {c[0].upper() + c[1:]: (c, show.score_format(scale)) for c in wide.columns[2:]}
    title = "Percentage table" if scale.paired or scale.three_point else "Mean ratings"
    return Section(title, [meaning], show.table(wide, labels | criteria), len(labels))


def mean_preferences(report: Report, overall: bool = False) -> Section | None:
    """On the five-point scale, how much better a system is."""
    if "mean_preference" not in report.tables["scores"]:
        return None
    rows = rows_of(report, "scores", overall)
    rows = rows.assign(ci=show.intervals(rows, show.TWO, "mean_"))
    scale = report.scale
    about = f"Mean preference for {_contest(report)}, from {scale.lowest:+g} to {scale.highest:+g}."
    columns: Columns = {"Mean": ("mean_preference", show.SIGNED)}
    return _tested(report, "Mean preference", [about], rows, columns | _INTERVAL)


def counts(report: Report, overall: bool = False) -> Section:
    """Each answer's count, the score with its interval, and for two systems the test."""
    rows, scale = rows_of(report, "scores", overall), report.scale
    names = count_names(scale)
    total = rows[names].sum(axis="columns")
    shares = {n: rows[n].map(show.count) + (rows[n] / total).map(" ({:.0%})".format) for n in names}
    rows = rows.assign(**shares, ci=show.intervals(rows, show.bound_format(scale)))
    columns = words(*((name.capitalize().replace("_", " "), name) for name in names))
    columns |= {"Score": ("score", show.score_format(scale))} | _INTERVAL
    about = [f"The record of {_contest(report)}."] if scale.paired else []
    if scale.paired and rows["identical_ties"].any():
        columns |= {"Identical": ("identical_ties", show.count)}
        columns |= {"Without them": ("score_without_identical", show.signed_percent)}
        about.append("Identical: ties that stand for identical summaries, which nobody rated.")
        about.append("Without them: the score with those ties left out.")
    if "mean_preference" in rows:  # the test is of the means, so it is shown beside those
        return _section("Counts and intervals", about, rows, show.cell_columns(rows), columns)
    return _tested(report, "Counts and intervals", about, rows, columns)


def adjudicated(report: Report, overall: bool = False) -> Section | None:
    """Scores before and after adjudication."""
    if (rows := rows_of(report, "adjudicated", overall)).empty:
        return None
    score = show.score_format(report.scale)
    rows = rows.assign(ci=show.intervals(rows, show.bound_format(report.scale)))
    columns: Columns = {"Before": ("score_before", score), "After": ("score", score)} | _INTERVAL
    if "mean_preference" in rows:
        columns |= {"Mean before": ("mean_preference_before", show.SIGNED)}
        columns |= {"Mean after": ("mean_preference", show.SIGNED)}
    about = (
        "The adjudicator's answer takes the place of the first ratings where those are disputed."
    )
    return _tested(report, "After adjudication", [about], rows, columns)


def pairs(report: Report) -> Section | None:
    """For more than two systems, the test of each pair."""
    if len(report.data.systems) <= 2 or (rows := rows_of(report, "tests")).empty:
        return None
    labels = show.cell_columns(rows) | words(("First", "first"), ("Second", "second"))
    columns = words(("For first", "first_better"), ("For second", "second_better")) | _TEST
    if len(rows) > _MAX_PAIR_ROWS:
        rows = rows.sort_values("p_value", kind="stable")
    about = [f"Questions that favour each system. {_test_name(report)}"]
    return _section("Pairs of systems", about, rows, labels, columns, _MAX_PAIR_ROWS, noted=True)


def strengths(report: Report) -> Section | None:
    """Bradley-Terry strengths."""
    if (rows := report.tables["strengths"]).empty:
        return None
    rows = rows.assign(ci=show.intervals(rows, show.TWO))
    about = ["Log-odds around a mean of zero; a tie is half a win."]
    about += show.notes(rows.drop_duplicates("criterion"), words(("Criterion", "criterion")))
    columns: Columns = {"Strength": ("strength", show.THREE)} | _INTERVAL
    return _section("Bradley-Terry strengths", about, rows, show.cell_columns(rows), columns)


def errors(report: Report) -> Section | None:
    """How often each kind of error was marked."""
    if (rows := report.tables["errors"]).empty:
        return None
    labels = words(("System", "system"), ("Error", "error"))
    return _section("Error types", [], rows, labels, words(("Count", "count")))


def agreement(report: Report, overall: bool = False) -> Section:
    """Krippendorff's alpha."""
    rows = rows_of(report, "agreement", overall)
    rows = rows.assign(ci=show.intervals(rows, show.TWO))
    level, labels = rows["level"].iloc[0], show.cell_columns(rows)
    about = [f"Krippendorff's {level} alpha between annotators, and their raw agreement."]
    by_pair = rows["pair"] != ALL
    if by_pair.any():
        about.append("Rows that pool all pairs depend on the sides that first raters were shown.")
    if overall:
        rows = rows[~by_pair]
    elif by_pair.any():
        labels |= words(("Pair", "pair"))
        if rows["pair"].nunique() > MAX_PAIRS_WITH_INTERVALS + 1:
            about.append("With so many pairs, only the pooled rows have an interval.")
        if len(rows) > _MAX_PAIR_ROWS:
            rows = pd.concat([rows[~by_pair], rows[by_pair]])
    columns: Columns = {"Alpha": ("alpha", show.THREE)} | _INTERVAL
    if level == "nominal":
        columns |= {"Ordinal": ("alpha_ordinal", show.THREE)}
        about.append(
            "Ordinal: the alpha when a tie against a preference counts as a smaller disagreement "
            "than opposite preferences."
        )
    columns |= _SHARED
    return _section("Agreement", about, rows, labels, columns, _MAX_PAIR_ROWS, noted=True)


def kappas(report: Report) -> Section | None:
    """Cohen's kappa, for the annotators who share the most items."""
    if (rows := report.tables["kappa"]).empty:
        return None
    if len(rows) > _MAX_KAPPAS:
        rows = rows.sort_values("items", ascending=False, kind="stable")
    about = []
    if (methods.study_size(report)["annotators"] or 0) > MAX_KAPPA_RATERS:
        about.append(f"Of the {MAX_KAPPA_RATERS} annotators who rated most.")
    labels = words(("Criterion", "criterion"), ("Annotator", "rater_1"), ("With", "rater_2"))
    columns: Columns = {"Kappa": ("kappa", show.THREE)} | _SHARED
    return _section("Cohen's kappa", about, rows, labels, columns, _MAX_KAPPAS, noted=True)


def metrics(report: Report) -> Section | None:
    """How well each automatic metric agrees with the annotators."""
    if (rows := report.tables["metrics"]).empty:
        return None
    rows = rows.replace({"metric": METRIC_TITLES})
    return _concordance("Automatic metrics against the annotators", rows, "metric")


def judges(report: Report, overall: bool = False) -> Section | None:
    """Each model judge's scores, beside the annotators'."""
    if (rows := rows_of(report, "judges", overall)).empty:
        return None
    key, score = ["dataset", "criterion", "system"], show.score_format(report.scale)
    people = report.tables["scores"].set_index(key)["score"].rename("people")
    rows = rows.join(people, on=key)
    rows = rows.assign(ci=show.intervals(rows, show.bound_format(report.scale)))
    labels = words(("Judge", "judge")) | show.cell_columns(rows)
    columns: Columns = {"Judge's score": ("score", score)} | _INTERVAL
    columns |= {"Annotators' score": ("people", score)}
    whose = f" of {_contest(report)}" if report.scale.paired else ""
    about = f"Scores{whose} by models, not people. They count in no other figure."
    return _section("Model judges", [about], rows, labels, columns)


def judge_agreement(report: Report) -> Section | None:
    """How well each model judge agrees with the annotators."""
    rows = report.tables["judge_agreement"]
    return _concordance("Model judges against the annotators", rows, "judge")


def _concordance(title: str, rows: pd.DataFrame, predictor: str) -> Section | None:
    if rows.empty:
        return None
    rows = rows.assign(
        accuracy_ci=show.intervals(rows, show.SHARE, "accuracy_"),
        tau_ci=show.intervals(rows, show.TWO, "tau_"),
    )
    labels = words((predictor.capitalize(), predictor), ("Criterion", "criterion"))
    columns: Columns = {
        "Accuracy": ("accuracy", show.SHARE),
        "95% CI": ("accuracy_ci", str),
        "Tau": ("tau", show.TWO),
        "95% CI of tau": ("tau_ci", str),
        "Pairs": ("pairs", str),
    }
    about = [
        f"Accuracy is how often the {predictor} prefers the summary that the annotators prefer; a "
        "tie counts half, so chance is 50%. Tau is Kendall's tau-b over pairs of summaries of one "
        "question."
    ]
    if "raw_agreement" in rows:
        columns |= {"Raw": ("raw_agreement", show.SHARE)}
        about.append("Raw is the share of the annotators' answers that equal the judge's.")
    return _section(title, about, rows, labels, columns, noted=True)


def _contest(report: Report) -> str:
    if len(report.shown) > 1:
        return "each system against the others"
    (other,) = set(report.data.systems) - set(report.shown)
    return f"{report.shown[0]} against {other}"


def _test_name(report: Report) -> str:
    test = "sign test" if report.scale.three_point else "Wilcoxon signed-rank test"
    return f"The p-values are from the {test}."


def _tested(
    report: Report, title: str, about: list[str], rows: pd.DataFrame, columns: Columns
) -> Section:
    """A section of scores, which with two systems also has their test."""
    two = len(report.data.systems) == 2
    if two:
        about, columns = [*about, _test_name(report)], columns | _TEST
    return _section(title, about, rows, show.cell_columns(rows), columns, noted=two)


def _section(
    title: str,
    about: list[str],
    rows: pd.DataFrame,
    labels: Columns,
    columns: Columns,
    most: int = _MAX_ROWS,
    noted: bool = False,
) -> Section:
    rows, cut = show.first_rows(rows, most)
    notes = show.notes(rows, labels) if noted else []
    return Section(title, [*about, *notes, *cut], show.table(rows, labels | columns), len(labels))
