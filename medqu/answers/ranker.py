"""The learnt ranker: a logistic regression for the probability that an FAQ is useful.

It has two stages. The first scores every retrieved FAQ and keeps a few. The second weighs that
score with the entailment logit, which costs a model run for each FAQ.
`medqu.training.ranker` fits the coefficients.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from scipy.special import expit

from medqu.answers.features import Candidate, EntailmentModel, Features, candidates, examined
from medqu.answers.index import FaqIndex
from medqu.answers.query import Query
from medqu.answers.topics import title

SHIPPED_COEFFICIENTS = Path(__file__).parents[1] / "weights" / "ranker.json"
SHORTLIST = 4
_CONSIDERED = 5  # candidates for each place in the shortlist
_ASKED = 0.6  # of the feature `type_asked`
_HOPELESS = 0.03  # a probability below which only the best candidate is worth a model run


@dataclass(frozen=True)
class Ranker:
    """Each stage's coefficient for each feature, and its `intercept`."""

    shortlisting: Features
    final: Features

    def rank(
        self, model: EntailmentModel, index: FaqIndex, query: Query, most: int
    ) -> list[Candidate]:
        """The best FAQs with their probabilities, best first."""
        shortlist = self.shortlist(candidates(index, query), max(most, SHORTLIST))
        return _best(ranked(examined(model, index, query, shortlist), self.final), most)

    def shortlist(self, found: Iterable[Candidate], size: int = SHORTLIST) -> list[Candidate]:
        """The most promising candidates, none of which repeats another."""
        kept: list[Candidate] = []
        for candidate in ranked(found, self.shortlisting):
            if (kept and candidate.probability < _HOPELESS) or len(kept) == _CONSIDERED * size:
                break
            if not any(_repeats(candidate, earlier) for earlier in kept):
                kept.append(candidate)
        return _best(kept, size)


def ranked(found: Iterable[Candidate], coefficients: Features) -> list[Candidate]:
    """The candidates with the probabilities that these coefficients give them, best first."""

    def probability(features: Features) -> float:
        total = sum(coefficients.get(name, 0.0) * value for name, value in features.items())
        return float(expit(total + coefficients["intercept"]))

    scored = [replace(c, probability=probability(c.features)) for c in found]
    return sorted(scored, key=lambda candidate: -candidate.probability)


def collection_kind(index: FaqIndex) -> str:
    """Which set of coefficients an index takes: a table's FAQs have no focus or type."""
    return "medquad" if index.has_topics else "table"


@cache
def shipped_ranker(kind: str) -> Ranker:
    return Ranker(**json.loads(SHIPPED_COEFFICIENTS.read_bytes())[kind])


def _best(in_order: list[Candidate], count: int) -> list[Candidate]:
    """The first `count`, but with room for each part of a question that has several."""
    parts: dict[str, int] = {}
    for place, candidate in enumerate(in_order):
        same_topic = title(candidate.faq).casefold() == title(in_order[0].faq).casefold()
        if same_topic and candidate.features.get("type_asked", 0) > _ASKED:
            parts.setdefault(candidate.faq.kind, place)
    reserved = {0, *parts.values()}
    places = sorted(range(len(in_order)), key=lambda place: place not in reserved)[:count]
    return [in_order[place] for place in sorted(places)]


def _repeats(candidate: Candidate, earlier: Candidate) -> bool:
    """Whether a reader who has seen the earlier candidate gains nothing from this one."""
    faq, seen = candidate.faq, earlier.faq
    if not faq.names:  # in a clinic's table, two rows with one question may both matter
        return (faq.question, faq.answer, faq.url) == (seen.question, seen.answer, seen.url)
    if (title(faq).casefold(), faq.kind) == (title(seen).casefold(), seen.kind):
        return True
    # A page appears again only with the text for another part of a question that has several.
    both_asked = min(c.features["type_asked"] for c in (candidate, earlier)) > _ASKED
    return faq.url == seen.url and not (faq.answer and both_asked)
