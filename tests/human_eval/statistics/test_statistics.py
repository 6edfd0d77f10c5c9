import itertools

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest, kendalltau, wilcoxon
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score

from benchmarks.coverage import CONDITIONS, simulate
from human_eval.statistics import agreement, coding, concordance, resampling, scores, strengths
from human_eval.statistics.coding import Scale
from human_eval.statistics.power import power_statement, sign_test_power
from human_eval.statistics.significance import holm, sign_test, wilcoxon_test

BEST_WORST, PREFERENCE, LIKERT = Scale(True, -1, 1), Scale(True, -2, 2), Scale(False, 1, 5)


def frame(rows):
    ratings = pd.DataFrame(rows, columns=["rater", "item", "system_a", "system_b", "choice"])
    return ratings.assign(criterion="fluency", dataset="", source="human", weight=1.0)


def coded(ratings):
    points = ratings["choice"].replace({"A": 1, "tie": 0, "B": -1}).astype(float)
    return coding.coded(ratings.assign(points=points))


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


def test_power_statement_of_small_studies():
    # Six untied questions must all agree: 0.97⁶ = 0.83, and 0.96⁶ = 0.78. Five never suffice.
    assert power_statement(6) == (
        "With 6 questions to rate and no ties, the sign test has 80% power if the better system "
        "wins 97% of questions in the long run. If half of the questions are ties, no difference "
        "can be significant."
    )
    assert power_statement(12).endswith("are ties, it must win 97% of the rest.")


def test_sign_test_counts_questions_not_ratings():
    rows = [(rater, item, "x", "y", "A") for rater in "pqr" for item in "123456"]
    assert scores.pair_tests(coded(frame(rows)), BEST_WORST)["p_value"].tolist() == [2 * 0.5**6]


@settings(max_examples=12)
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
        scored = (
            scores.system_scores(rows, BEST_WORST).replace({"system": rename}).set_index("system")
        )
        tests = scores.pair_tests(rows, BEST_WORST)
        tests.index = tests["first"] + " vs " + tests["second"]
        pairs = tests[["p_value"]].join(
            agreement.agreement(rows, BEST_WORST).set_index("pair")["alpha"]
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
    row = agreement.agreement(coded(ratings), BEST_WORST).iloc[0]
    if table.stack().nunique() == 1:
        assert np.isnan(row["alpha"])
        return
    for column, level in (("alpha", "nominal"), ("alpha_ordinal", "ordinal")):
        assert row[column] == pytest.approx(
            krippendorff.alpha(table.to_numpy(float), level_of_measurement=level)
        )
    assert -1.1 < row["ci_low"] <= row["alpha"] <= row["ci_high"] <= 1
    assert row["ci_low"] < row["ci_high"]
    for pair in (
        agreement.cohen_kappas(coded(ratings), BEST_WORST).dropna(subset="kappa").itertuples()
    ):
        both = table.loc[[pair.rater_1, pair.rater_2]].dropna(axis="columns").to_numpy()
        assert pair.kappa == pytest.approx(cohen_kappa_score(*both))


@pytest.mark.parametrize("level", ["nominal", "ordinal"])
def test_resampled_alpha_is_the_packages_formula(level):
    counts = np.array([[2, 1, 0], [0, 2, 0], [1, 0, 3], [0, 1, 1]], float)
    ours = agreement.alphas_of(agreement.coincidence_matrices(counts).sum(axis=0)[None], level)[0]
    assert ours == pytest.approx(
        krippendorff.alpha(value_counts=counts, level_of_measurement=level)
    )


@given(random_ratings("xy"))
def test_two_systems_mirror_each_other_and_no_interval_is_a_point(ratings):
    x, y = scores.system_scores(coded(ratings), BEST_WORST).itertuples()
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


def test_holm_corrects_across_criteria_and_pairs():
    rows = [("p", item, *pair, "A") for item in range(8) for pair in ("xy", "xz", "yz")]
    both = pd.concat([frame(rows), frame(rows).assign(criterion="coherence")], ignore_index=True)
    tests = scores.pair_tests(coded(both), BEST_WORST)
    assert tests["p_holm"].tolist() == pytest.approx([6 * 2 * 0.5**8] * 6)


@pytest.mark.parametrize("size", [1, 6, 9, 14, 60])
def test_wilcoxon_is_scipys_without_the_zeros(size):
    untied = np.random.default_rng(size).choice([-1.5, -0.5, 0.5, 1, 1.5, 2], size)
    expected = wilcoxon(untied).pvalue if size > 1 else 1
    assert wilcoxon_test(np.concatenate([untied, np.zeros(30)])) == pytest.approx(expected)


def test_preferences_give_a_mean_wilcoxon_ordinal_alpha_and_the_score_of_their_signs():
    for_y = np.random.default_rng(0).choice([-2, -1, 0, 1, 2], (2, 30), p=[0.1, 0.1, 0.2, 0.3, 0.3])
    rows = [("p", n, "y", "x", value) for n, value in enumerate(for_y[0])]
    rows += [("q", n, "x", "y", -value) for n, value in enumerate(for_y[1])]
    ratings = coded(frame(rows))
    x, y = scores.system_scores(ratings, PREFERENCE).itertuples()
    assert (y.mean_preference, x.mean_preference) == pytest.approx((for_y.mean(), -for_y.mean()))
    assert y.score == pytest.approx(100 * np.sign(for_y).mean())
    normal_width = 2 * 1.96 * for_y.mean(axis=0).std() / 30**0.5
    assert y.mean_ci_high - y.mean_ci_low == pytest.approx(normal_width, rel=0.25)
    tests = scores.pair_tests(ratings, PREFERENCE)
    assert tests["p_value"].item() == pytest.approx(wilcoxon(for_y.mean(axis=0)).pvalue)
    assert agreement.agreement(ratings, PREFERENCE)["alpha"].item() == pytest.approx(
        krippendorff.alpha(for_y, level_of_measurement="ordinal")
    )


def test_likert_ratings_are_compared_question_by_question():
    given = np.random.default_rng(1).integers(1, 6, (2, 2, 25))  # system, rater, question
    rows = [("pq"[r], q, "xy"[s], "", given[s, r, q]) for s, r, q in np.ndindex(given.shape)]
    ratings = coded(frame(rows))
    scored = scores.system_scores(ratings, LIKERT)
    assert scored["score"].tolist() == pytest.approx(given.mean(axis=(1, 2)))
    assert scored["rated_5"].tolist() == (given == 5).sum(axis=(1, 2)).tolist()
    assert scores.pair_tests(ratings, LIKERT)["p_value"].item() == pytest.approx(
        wilcoxon(*given.mean(axis=1)).pvalue
    )
    assert agreement.agreement(ratings, LIKERT)["alpha"].item() == pytest.approx(
        krippendorff.alpha(np.hstack(given), level_of_measurement="ordinal")
    )


@pytest.mark.parametrize("shares", [[0.2] * 5, [0.02, 0.03, 0.05, 0.2, 0.7]])
def test_interval_of_a_five_point_mean_covers(shares):
    values = np.linspace(-1, 1, 5)
    samples = np.random.default_rng(0).choice(values, (400, 40), p=shares)
    low, high = np.array([resampling.mean_interval(run, np.ones(40)) for run in samples]).T
    assert ((low <= values @ shares) & (values @ shares <= high)).mean() >= 0.92


def test_interval_of_a_strength_covers_when_raters_copy_each_other():
    rng, truth, covered = np.random.default_rng(0), np.array([0.8, 0, -0.8]), []
    pairs = list(itertools.combinations(range(3), 2))
    rows = [(r, q, "xyz"[a], "xyz"[b], "A") for q in range(30) for a, b in pairs for r in "pq"]
    ratings = coded(frame(rows))
    chances = np.tile([1 / (1 + np.exp(truth[b] - truth[a])) for a, b in pairs], 30)
    for _ in range(120):
        points = np.repeat(np.where(rng.random(90) < chances, 1, -1), 2)
        fit = strengths.strengths(ratings.assign(points=points))
        covered.append((fit["ci_low"] <= truth) & (truth <= fit["ci_high"]))
    assert 0.92 <= np.mean(covered) <= 0.99


def test_tau_on_one_question_is_scipys_and_a_predicted_tie_counts_half():
    people, metric = [1, 2, 2, 4, 5], [0.3, 0.1, 0.5, 0.5, 0.9]
    rated, predicted = (
        coding.question_differences(
            coded(frame([("p", 1, name, "", v) for name, v in zip("abcde", values, strict=True)]))
        )
        for values in (people, metric)
    )
    row = concordance.concordance(rated, predicted)
    assert row["tau"] == pytest.approx(kendalltau(people, metric).statistic)
    # Raters order 9 of the 10 pairs. The metric reverses a-b and ties c-d.
    assert row["accuracy"] == pytest.approx(7.5 / 9)
    assert row["accuracy_ci_low"] < row["accuracy"] < row["accuracy_ci_high"]
