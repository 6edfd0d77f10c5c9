"""Fitting the FAQ ranker to graded pairs: `python -m medqu.training.ranker [MODEL]`.

It rewrites the shipped classifier of question types and the ranker's coefficients. Run it after
changing the shipped model, a feature or the grades.
"""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from random import Random

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from medqu.answers.collection import open_collection
from medqu.answers.features import Candidate, Features, candidates, examined
from medqu.answers.index import FaqIndex
from medqu.answers.query import Query, is_long, make_query
from medqu.answers.ranker import SHIPPED_COEFFICIENTS, Ranker
from medqu.answers.type_classifier import SHIPPED_WEIGHTS
from medqu.data.corpora import faq_ranking
from medqu.data.corpora.faq_ranking import BEST, USEFUL, GradedQuestion
from medqu.inference.model import Model
from medqu.training.question_types import fit_type_classifier

_UNGRADED_WEIGHT = 0.2  # in shortlisting, an FAQ that was never worth grading is a weak negative
_INVERSE_PENALTY = 0.1
_LEAST_DEVIATION = 0.1  # or a feature that is nearly always 0 would escape the penalty
_SMALL_TABLE = 6  # FAQs
_FINAL_QUESTIONS = 200  # at least; the final stage has few coefficients, and its pairs are slow
_FINAL_FEATURES = ["shortlisting_logit", "entailment_logit"]
# With more features than these, a fit to some tables did worse on a table left out.
TABLE_FEATURES = (
    "cosine message_cosine best_cosine cosine_lead answer_cosine_gap bm25 query_in_text "
    "same_direction opposite_direction other_type_asked"
).split()


@dataclass(frozen=True)
class Search:
    """A graded question, and what an index retrieves for it."""

    question: GradedQuestion
    index: FaqIndex
    query: Query
    candidates: list[Candidate]


def searches(model: Model, index: FaqIndex, questions: Sequence[GradedQuestion]) -> list[Search]:
    long = [question.text for question in questions if is_long(question.text)]
    summaries = dict(zip(long, model.summarize(long), strict=True))
    queries = [make_query(q.text, summaries.get(q.text, ""), index.vocabulary) for q in questions]
    return [
        Search(question, index, query, candidates(index, query))
        for question, query in zip(questions, queries, strict=True)
    ]


def table_searches(model: Model) -> Iterator[Search]:
    """Each table whole, and for some messages a small part of it, which may lack their FAQ."""
    rng = Random(0)
    for faqs, questions in faq_ranking.labelled_tables("train"):
        yield from searches(model, FaqIndex.build(faqs), questions)
        for start in range(0, len(questions), 3 * _SMALL_TABLE):
            asked = questions[start : start + 3 * _SMALL_TABLE : 3]
            right = [faq for faq in faqs if any(q.grade(faq) for q in asked[::2])]
            small = dict.fromkeys([*right, *rng.sample(faqs, _SMALL_TABLE)])
            yield from searches(model, FaqIndex.build(list(small)[:_SMALL_TABLE]), asked)


def fit_ranker(model: Model, graded: Sequence[Search], features: list[str] | None = None) -> Ranker:
    """The final stage is fitted to what the first shortlists, so its probability is calibrated."""
    first = fit_stage(((s.question, c) for s in graded for c in s.candidates), features)
    shortlist = Ranker(first, {}).shortlist
    shortlisted = (
        (search.question, candidate)
        for search in graded[:: max(1, len(graded) // _FINAL_QUESTIONS)]
        for candidate in examined(model, search.index, search.query, shortlist(search.candidates))
        if search.question.grade(candidate.faq) is not None
    )
    return Ranker(first, fit_stage(shortlisted, _FINAL_FEATURES))


def fit_stage(
    pairs: Iterable[tuple[GradedQuestion, Candidate]], features: list[str] | None = None
) -> Features:
    """An ordinal logistic regression; the coefficients returned give P(grade is 2 or more).

    Each pair is asked three things, which share their slopes: is it useful, is it the answer, and
    is it the answer as a text? So the answer ranks above a part of it, and a text above a link.
    """
    rows, grades = [], []
    for question, candidate in pairs:
        rows.append(candidate.features)
        grades.append(question.grade(candidate.faq))
    frame, grade = pd.DataFrame(rows), np.array(grades, float)
    frame = frame[[name for name in features or frame if frame[name].nunique() > 1]]
    best = grade >= BEST
    targets = [grade >= USEFUL, best, best & np.array([bool(row["has_text"]) for row in rows])]
    targets = list({target.tobytes(): target for target in targets}.values())

    mean, deviation = frame.mean().to_numpy(), frame.std().clip(_LEAST_DEVIATION).to_numpy()
    standard = (frame.to_numpy() - mean) / deviation
    # A large value for the column of each later target keeps the penalty off its own intercept.
    offsets = 10 * np.repeat(np.eye(len(targets))[:, 1:], len(frame), axis=0)
    fit = LogisticRegression(C=_INVERSE_PENALTY, max_iter=1000).fit(
        np.hstack([np.tile(standard, (len(targets), 1)), offsets]),
        np.concatenate(targets),
        np.tile(np.where(np.isnan(grade), _UNGRADED_WEIGHT, 1.0), len(targets)),
    )
    slopes = fit.coef_[0, : frame.shape[1]] / deviation
    coefficients = dict(zip(frame.columns, slopes, strict=True))
    coefficients["intercept"] = fit.intercept_[0] - slopes @ mean
    return {str(name): round(float(value), 3) for name, value in coefficients.items()}


def fit_and_save(model: Model) -> None:
    medquad = searches(model, open_collection().index, faq_ranking.medquad_questions("train"))
    rankers = {
        "medquad": asdict(fit_ranker(model, medquad)),
        "table": asdict(fit_ranker(model, list(table_searches(model)), TABLE_FEATURES)),
    }
    SHIPPED_COEFFICIENTS.write_text(json.dumps(rankers, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    fit_type_classifier().save(SHIPPED_WEIGHTS)
    fit_and_save(Model(sys.argv[1] if sys.argv[1:] else "mtl"))
