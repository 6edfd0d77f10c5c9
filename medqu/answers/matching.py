"""A message's matches: the ranked FAQs above a threshold. No medical text is ever generated."""

from dataclasses import dataclass

from medqu.answers.collection import Collection
from medqu.answers.features import Candidate, EntailmentModel
from medqu.answers.query import make_query
from medqu.answers.ranker import collection_kind, shipped_ranker
from medqu.inference.results import Summary
from medqu.notices import NOT_ENGLISH

DEFAULT_THRESHOLD = 0.4
DISCLAIMER = (
    "This is not medical advice. If this may be an emergency, call your local emergency number now."
)
NO_MATCH = "No match: no FAQ in the collection answers this question."
AT_THE_LINK = "The answer is at the link."


@dataclass(frozen=True)
class Match:
    """An FAQ, and the probability that it answers the message in full or in part.

    `answer` is empty where the source allows only a link. `passage` is the part of it to read
    first, unchanged: all of a short answer.
    """

    question: str
    answer: str
    url: str
    probability: float
    source: str
    id: str = ""
    passage: str = ""

    def __str__(self) -> str:
        text = self.answer or AT_THE_LINK
        if self.passage and not self.answer.startswith(self.passage):
            text = f"{self.passage}\n\nThe whole answer:\n{self.answer}"
        heading = f"{self.question} (probability {self.probability:.2f})"
        return "\n".join(filter(None, [heading, text, f"{self.source} {self.url}".strip()]))


@dataclass(frozen=True)
class Answer:
    """A message's summary and its matches, best first. An urgent message has `advice` instead."""

    summary: str
    matches: list[Match]
    collection: str
    urgent: bool = False
    advice: str = ""
    warning: str = ""
    disclaimer: str = DISCLAIMER

    def __str__(self) -> str:
        if self.urgent:
            return f"{self.advice}\n\nSummary: {self.summary}"
        parts = [f"Summary: {self.summary}", *(list(map(str, self.matches)) or [NO_MATCH])]
        return "\n\n".join([*parts, f"{self.collection}\n{self.disclaimer}"])


def answer(
    model: EntailmentModel,
    message: str,
    summary: Summary,
    collection: Collection,
    most: int,
    threshold: float = DEFAULT_THRESHOLD,
) -> Answer:
    """No FAQ is offered for a message that is urgent or not in English."""
    if summary.urgent:
        return Answer(str(summary), [], collection.caveat, urgent=True, advice=summary.advice)
    found = [] if summary == NOT_ENGLISH else matches(model, message, summary, collection, most)
    likely = [match for match in found if match.probability >= threshold]
    return Answer(str(summary), likely, collection.caveat, warning=summary.warning)


def matches(
    model: EntailmentModel, message: str, summary: str, collection: Collection, most: int
) -> list[Match]:
    """The best FAQs however unlikely they are. A short message's summary is not read."""
    index = collection.index
    query = make_query(message, summary, index.vocabulary)
    ranked = shipped_ranker(collection_kind(index)).rank(model, index, query, most)
    return [_match(candidate) for candidate in ranked]


def _match(candidate: Candidate) -> Match:
    faq, probability, passage = candidate.faq, candidate.probability, candidate.passage
    return Match(faq.question, faq.answer, faq.url, probability, faq.source, faq.id, passage)
