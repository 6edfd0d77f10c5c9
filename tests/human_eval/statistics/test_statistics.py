import itertools

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score

from benchmarks.coverage import CONDITIONS, simulate
from human_eval.statistics import agreement, scores, strengths
from human_eval.statistics.coding import coded
from human_eval.statistics.power import sign_test_power
from human_eval.statistics.significance import holm, sign_test


def frame(rows):
    ratings = pd.DataFrame(rows, columns=["rater", "item", "system_a", "system_b", "choice"])
    return ratings.assign(criterion="fluency", dataset="", source="human")


@st.composite
def random_ratings(draw, systems="xyz"):
    rows = []
    for rater, item, pair in itertools.product("pqr", "12345", itertools.combinations(systems, 2)):
        if choice := draw(
            st.sampled_from(["A", "B", "tie", None] if rater == "r" else ["A", "B", "tie"])
        ):
            rows.append((rater, item, *draw(st.permutations(pair)), choice))
    return frame(rows)


@given(st.integers(0, 300), st.integers(1, 300))
def test_sign_test_is_scipys(better, worse):
    assert sign_test(better, worse) == pytest.approx(binomtest(better, better + worse).pvalue)


def test_holm_by_hand():
    # Sorted: 0.01 × 4, 0.03 × 3, then 0.04 × 2 raised to the one before it.
    assert holm([0.04, np.nan, 0.01, 0.03]) == pytest.approx(
        [0.09, np.nan, 0.04, 0.09], nan_ok=True
    )


def test_power_for_a_60_40_preference():
    assert [round(sign_test_power(n, 0.6), 2) for n in (50, 100, 200)] == [0.24, 0.46, 0.79]


def test_sign_test_counts_questions_not_ratings():
    rows = [(rater, item, "x", "y", "A") for rater in "pqr" for item in "123456"]
    assert scores.pair_tests(coded(frame(rows)))["p_value"].tolist() == [2 * 0.5**6]


@given(random_ratings(), st.randoms(use_true_random=False))
def test_sides_and_names_change_no_score_test_or_pair_alpha(ratings, random):
    names = {"x": "zeta", "y": "Baseline", "z": "alpha"}
    swap = np.array([random.random() < 0.5 for _ in ratings.index])
    other = ratings.copy()
    other.loc[swap, ["system_a", "system_b"]] = ratings.loc[
        swap, ["system_b", "system_a"]
    ].to_numpy()
    other.loc[swap, "choice"] = ratings["choice"].replace({"A": "B", "B": "A"})
    other = other.replace({"system_a": names, "system_b": names})

    def results(rows, rename):
        rows = coded(rows)
        scored = scores.best_worst_scores(rows).replace({"system": rename}).set_index("system")
        tests = scores.pair_tests(rows)
        tests.index = tests["first"] + " vs " + tests["second"]
        pairs = tests[["p_value"]].join(
            agreement.agreement(rows, "nominal").set_index("pair")["alpha"]
        )
        pairs.index = [
            str(sorted(rename.get(s, s) for s in pair.split(" vs "))) for pair in pairs.index
        ]
        return scored.sort_index(), pairs.sort_index()

    for ours, theirs in zip(results(ratings, names), results(other, {}), strict=True):
        pd.testing.assert_frame_equal(ours, theirs)


@given(random_ratings("xy"))
def test_agreement_is_coded_by_system_and_matches_the_libraries(ratings):
    winner = np.select(
        [ratings["choice"] == "A", ratings["choice"] == "B"],
        [ratings["system_a"], ratings["system_b"]],
        "tie",
    )
    table = ratings.assign(value=pd.Series(winner).map({"x": 0, "tie": 1, "y": 2})).pivot(
        index="rater", columns="item", values="value"
    )
    row = agreement.agreement(coded(ratings), "nominal").iloc[0]
    if table.stack().nunique() == 1:
        assert np.isnan(row["alpha"])
        return
    for column, level in (("alpha", "nominal"), ("alpha_ordinal", "ordinal")):
        assert row[column] == pytest.approx(
            krippendorff.alpha(table.to_numpy(float), level_of_measurement=level)
        )
    assert -1.1 < row["ci_low"] <= row["alpha"] <= row["ci_high"] <= 1
    assert row["ci_low"] < row["ci_high"]
    for pair in agreement.cohen_kappas(coded(ratings)).dropna(subset="kappa").itertuples():
        both = table.loc[[pair.rater_1, pair.rater_2]].dropna(axis="columns").to_numpy()
        assert pair.kappa == pytest.approx(cohen_kappa_score(*both))


@pytest.mark.parametrize("level", ["nominal", "ordinal"])
def test_resampled_alpha_is_the_packages_formula(level):
    counts = np.array([[2, 1, 0], [0, 2, 0], [1, 0, 3], [0, 1, 1]], float)
    ours = agreement.alphas_of(agreement._coincidences(counts).sum(axis=0)[None], level)[0]
    assert ours == pytest.approx(
        krippendorff.alpha(value_counts=counts, level_of_measurement=level)
    )


@given(random_ratings("xy"))
def test_two_systems_mirror_each_other_and_no_interval_is_a_point(ratings):
    x, y = scores.best_worst_scores(coded(ratings)).itertuples()
    assert (x.score, x.ci_low, x.wins) == pytest.approx((-y.score, -y.ci_high, y.losses))
    assert x.ci_low <= x.score <= x.ci_high
    assert x.ci_high - x.ci_low > 1


def test_bradley_terry_is_logistic_regression():
    won = {"xy": 7, "yx": 3, "xz": 9, "zx": 1, "yz": 5, "zy": 4}
    rows = [("p", f"{pair}{n}", *pair, "A") for pair, count in won.items() for n in range(count)]
    design = np.array([[(s == a) - (s == b) for s in "xyz"] for _, _, a, b, _ in rows])
    fit = LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-10)
    expected = fit.fit(np.vstack([design, -design]), [1] * len(rows) + [0] * len(rows)).coef_[0]
    ours = strengths.strengths(coded(frame(rows)))
    assert ours["strength"].tolist() == pytest.approx(expected - expected.mean(), abs=1e-4)
    assert (ours["ci_low"] < ours["strength"]).all()
    unbeaten = strengths.strengths(coded(frame([row for row in rows if row[3] != "x"])))
    assert unbeaten["strength"].isna().all()


@pytest.mark.parametrize(("questions", "ties", "correlated"), CONDITIONS)
def test_interval_covers_and_test_keeps_its_level(questions, ties, correlated):
    # 400 runs measure a rate to about ±2 points; benchmarks/coverage.py has the precise figures.
    result = simulate(questions, ties, correlated, runs=400)
    assert result["coverage"] >= 0.92
    assert result["false_positives"] <= 0.07
