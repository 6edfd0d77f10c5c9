"""Keeping the retrieved FAQs that a question entails. No medical text is ever generated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from medqu.answers.animals import about_an_animal
from medqu.answers.brands import with_generics
from medqu.answers.collection import Collection
from medqu.answers.index import Candidate, interleaved
from medqu.data.faqs import MAX_QUESTION, Faq
from medqu.inference.results import Summary
from medqu.notices import NO_QUESTION, NOT_ENGLISH

if TYPE_CHECKING:
    from medqu.inference.model import Model

DISCLAIMER = (
    "This is not medical advice. If this may be an emergency, call your local emergency number now."
)
NO_MATCH = "No match: no FAQ in the collection answers this question."
AT_THE_LINK = "The answer is at the link."
_OVERVIEW = "Do you have information about {}"  # as MedQuAD words some of its own
_TOKEN_BUDGET = 600  # that the entailment model reads for one question, over all its candidates
_FEWEST_CHECKED, _MOST_CHECKED = 3, 12
_USUAL_FAQ = 14  # tokens
_WITHIN = 0.45  # how far a candidate's score may fall below the best one's for the same need
_TRUST = 0.5  # the power of the probability in a match's rank; retrieval knows the topic better


@dataclass(frozen=True)
class Match:
    """An FAQ that the question entails. `answer` is empty where the source allows only a link."""

    question: str
    answer: str
    url: str
    probability: float
    source: str


@dataclass(frozen=True)
class Answer:
    """A question's summary and its matches, best first; none if nothing is entailed."""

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
        matches = [
            f"{match.question} (probability {match.probability:.2f})\n"
            f"{match.answer or AT_THE_LINK}\n{match.source} {match.url}".strip()
            for match in self.matches
        ]
        parts = [f"Summary: {self.summary}", *(matches or [NO_MATCH])]
        return "\n\n".join([*parts, f"{self.collection}\n{self.disclaimer}"])


def entailed(
    model: "Model", question: str, summary: str, collection: Collection
) -> list[tuple[Candidate, float]]:
    """The entailed candidates with their probabilities; the best for each need come first."""
    if summary == NOT_ENGLISH or (collection.people_only and about_an_animal(question)):
        return []
    if summary == NO_QUESTION:  # a request, such as to cancel, may still have its FAQ
        summary = question[:MAX_QUESTION]
    by_need = [
        [candidate for candidate in found if candidate.score >= found[0].score - _WITHIN]
        for found in collection.index.search(summary, question)
    ]
    premise, affordable = _premise(model, question, summary)
    worded: dict[Faq, str] = {}
    for candidate in interleaved(by_need):
        wording = _worded(model, candidate, f"{question} {summary}")
        if len({*worded.values(), wording}) > affordable:
            break
        worded[candidate.faq] = wording
    wordings = list(dict.fromkeys(worded.values()))
    verdicts = model.entail([(premise, wording) for wording in wordings])
    accepted = {w: v.probability for w, v in zip(wordings, verdicts, strict=True) if v.entails}
    chance = {faq: accepted[wording] for faq, wording in worded.items() if wording in accepted}

    def reranked(found: Sequence[Candidate]) -> list[Candidate]:
        kept = [c for c in found if c.faq in chance]
        kept = [replace(c, score=c.score * chance[c.faq] ** _TRUST) for c in kept]
        return sorted(kept, key=lambda candidate: -candidate.score)

    return [(c, chance[c.faq]) for c in interleaved([reranked(found) for found in by_need])]


def answer(
    model: "Model", question: str, summary: Summary, collection: Collection, most: int
) -> Answer:
    """One source for each question asked, since several often answer the same one."""
    if summary.urgent:
        return Answer(str(summary), [], collection.caveat, urgent=True, advice=summary.advice)
    matches: dict[str, Match] = {}
    for candidate, probability in entailed(model, question, summary, collection):
        faq = candidate.faq
        match = Match(faq.question, faq.answer, faq.url, probability, faq.source)
        matches.setdefault(faq.question.casefold(), match)
    return Answer(
        str(summary), list(matches.values())[:most], collection.caveat, warning=summary.warning
    )


def _premise(model: "Model", question: str, summary: str) -> tuple[str, int]:
    """The question, or a long one's summary, and how many FAQs can be checked against it."""
    longest = min(_TOKEN_BUDGET // _FEWEST_CHECKED - _USUAL_FAQ, model.tokenizer.limit // 2)
    premise, length = question, len(model.tokenizer.question(question))
    if length > longest:
        premise, length = summary, len(model.tokenizer.question(summary))
    affordable = _TOKEN_BUDGET // (length + _USUAL_FAQ)
    return with_generics(premise), min(_MOST_CHECKED, max(1, affordable))


def _worded(model: "Model", candidate: Candidate, asked: str) -> str:
    """The FAQ as the model is to judge it.

    An overview also touches on causes, symptoms and treatment, which "What is" does not say. And
    the model cannot know every synonym, so it gets the patient's, unless that is an everyday word
    of a single token: "horse" is listed for heroin.
    """
    faq, name, tokens = candidate.faq, candidate.name.lower(), model.tokenizer.question
    if not faq.names:
        return faq.question
    question = _OVERVIEW.format(faq.names[0]) if faq.kind == "information" else faq.question
    if name in asked.lower() and len(tokens(f"a {name}")) > len(tokens("a a")):
        return question.replace(faq.names[0], candidate.name)
    return question
