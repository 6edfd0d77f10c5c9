import json

import numpy as np
import pytest
from scipy.special import expit

from medqu.answers.features import Candidate
from medqu.answers.ranker import SHIPPED_COEFFICIENTS
from medqu.data.corpora.faq_ranking import OTHERS, GradedQuestion
from medqu.data.faqs import Faq
from medqu.training.ranker import fit_stage


def test_the_fit_recovers_the_probability_of_a_useful_answer():
    """Grades are drawn from an ordinal model in which P(grade >= 2) = expit(2 x - 3)."""
    rng = np.random.default_rng(0)
    values = rng.normal(1, 1, 4000)
    latent = 2 * values - 3 + rng.logistic(size=len(values))
    grades = np.select([latent > 1.5, latent > 0], [3, 2], 0)
    faq = Faq("Why?", "So.", "", "")
    fitted = fit_stage(
        (GradedQuestion("", "", {OTHERS: grade}), Candidate(faq, {"x": x, "has_text": 1}))
        for x, grade in zip(values, grades, strict=True)
    )
    for x in (0, 1.5, 3):
        predicted = expit(fitted["x"] * x + fitted["intercept"])
        assert predicted == pytest.approx(expit(2 * x - 3), abs=0.04)


def test_the_shipped_rankers_trust_entailment_and_shun_opposites():
    for ranker in json.loads(SHIPPED_COEFFICIENTS.read_text()).values():
        assert ranker["final"]["entailment_logit"] > 0
        assert ranker["shortlisting"]["opposite_direction"] < 0
