"""What the ranker knows about a query and an FAQ."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from medqu.answers.index import FaqIndex, Retrieved
from medqu.answers.passages import best_passage
from medqu.answers.query import Query
from medqu.answers.topics import title
from medqu.answers.type_classifier import shipped_classifier
from medqu.data.faqs import Faq
from medqu.inference.results import Verdict
from medqu.text.question_types import GENERAL, TYPES

Features = dict[str, float]
_OVERVIEW = "Do you have information about {}"  # as MedQuAD words some of its own overviews
_NOT_HEALTH = ("administration", "animal", "other")  # types that no medical FAQ answers


class EntailmentModel(Protocol):
    def entail(self, pairs: Iterable[tuple[str, str]]) -> list[Verdict]: ...


@dataclass(frozen=True)
class Candidate:
    """A retrieved FAQ. It has a passage once it is shortlisted, and a probability once ranked."""

    faq: Faq
    features: Features
    passage: str = ""
    probability: float = 0.0


def candidates(index: FaqIndex, query: Query) -> list[Candidate]:
    """Every FAQ of the retrieved topics, with the features that need no model run."""
    found = index.retrieve(query)
    of_query = _query_features(query, found)
    of_topics = {topic: _topic_features(index, query, found, topic) for topic in found.topics}
    best_name = max(features["name_idf"] for features in of_topics.values())
    best_bm25 = float(found.bm25.max()) or 1.0
    titles = [title(index.faqs[index.topics[topic][0]]) for topic in found.topics]
    title_types = shipped_classifier().probabilities(titles, index.vectors[found.topics])
    results = []
    for (topic, of_topic), types in zip(of_topics.items(), title_types, strict=True):
        places, kinds = index.topics[topic], set()
        of_topic |= _direction_features(query, types)
        of_topic["name_idf_gap"] = best_name - of_topic["name_idf"]
        for place in places:
            faq = index.faqs[place]
            terms = [term for term, scores in found.term_scores.items() if scores[place]]
            of_faq = {
                "bm25": float(found.bm25[place]) / best_bm25,
                "query_in_text": _share_of_query(index, query, terms),
                "has_text": float(bool(faq.answer)),
                "later_section": float(bool(faq.kind) and faq.kind in kinds),
            }
            if not index.has_topics:
                answer_cosines = found.answer_cosines
                of_faq["answer_cosine_gap"] = float(answer_cosines.max() - answer_cosines[place])
            kinds.add(faq.kind)
            of_type = _type_features(faq, query, types)
            of_type["type_asked_of_name"] = of_type.get("type_asked", 0) * of_topic["name_share"]
            results.append(Candidate(faq, of_query | of_topic | of_faq | of_type))
    return results


def examined(
    model: EntailmentModel, index: FaqIndex, query: Query, shortlist: Sequence[Candidate]
) -> list[Candidate]:
    """The shortlist with its passages, and the entailment model's verdicts as a feature."""
    faqs = [candidate.faq for candidate in shortlist]
    hypotheses = list(dict.fromkeys(map(_hypothesis, faqs)))
    verdicts = model.entail([(query.text, hypothesis) for hypothesis in hypotheses])
    entailment = {h: v.probability for h, v in zip(hypotheses, verdicts, strict=True)}
    results = []
    for candidate, faq in zip(shortlist, faqs, strict=True):
        features = candidate.features | {
            "shortlisting_logit": _logit(candidate.probability),
            "entailment_logit": _logit(entailment[_hypothesis(faq)]),
        }
        results.append(Candidate(faq, features, best_passage(faq, query, index.vocabulary)))
    return results


def _logit(probability: float) -> float:
    bounded = min(max(probability, 0.005), 0.995)
    return math.log(bounded / (1 - bounded))


def _hypothesis(faq: Faq) -> str:
    """An overview also covers causes and treatment, which its "What is" does not say."""
    return _OVERVIEW.format(title(faq)) if faq.kind == "information" else faq.question


def _query_features(query: Query, found: Retrieved) -> Features:
    """The same for every FAQ, so they tell only whether any is likely to be right."""
    return {
        "best_cosine": float(found.cosines.max()),
        "not_health": min(1.0, sum(query.types[name] for name in _NOT_HEALTH)),
        "vague": query.types["vague"],
        "product": query.types["product"],
    }


def _topic_features(index: FaqIndex, query: Query, found: Retrieved, topic: int) -> Features:
    names, terms, message_terms = index.names[topic], set(query.terms), set(query.message_terms)
    (share, idf), name = max(
        ((index.name_match(name, terms, query), name) for name in names),
        key=lambda match: match[0][0] ** 2 * match[0][1],
    )
    in_message = max(index.name_match(name, message_terms, query)[0] for name in names)
    title_share = index.name_match(names[0], terms | message_terms, query)[0]
    whole = math.isclose(share, 1)
    cosine = found.cosines[topic]
    others = found.cosines[found.topics]
    runner_up = others[others != cosine].max(initial=0.0)
    return {
        "cosine": float(cosine),
        "title_cosine": float(found.title_cosines[topic]),
        "message_cosine": float(found.message_cosines[topic]),
        "cosine_lead": max(0.0, float(cosine - runner_up)),
        "name_share": share,
        "name_share_in_message": in_message,
        "name_idf": idf * share,
        "title_share": title_share,
        "title_is_narrower": float(whole and not name.is_synonym and title_share < 0.99),
        "query_in_name": _share_of_query(index, query, name.terms if share else []),
    }


def _direction_features(query: Query, title_types: dict[str, float]) -> Features:
    """Embeddings hardly tell high from low, and "lower my blood sugar" is about a high one."""
    high, low = query.types["too_high"], query.types["too_low"]
    return {
        "same_direction": high * title_types["too_high"] + low * title_types["too_low"],
        "opposite_direction": high * title_types["too_low"] + low * title_types["too_high"],
    }


def _type_features(faq: Faq, query: Query, own: dict[str, float]) -> Features:
    """How likely it is that the FAQ is of a type that is asked for. `own` are its title's types."""
    if not faq.kind:
        medical = [name for name in own if name in TYPES]
        agreement = sum(own[name] * query.types[name] for name in medical)
        both_typed = max(own[name] for name in medical) * max(query.types[n] for n in medical)
        return {"other_type_asked": max(0.0, both_typed - agreement)}
    asked = {TYPES[name]: p for name, p in query.types.items() if name in TYPES}
    first = max((p for kind, p in asked.items() if faq.kind in kind.faq_kinds[:1]), default=0.0)
    second = max((p for kind, p in asked.items() if faq.kind in kind.faq_kinds[1:]), default=0.0)
    overview = faq.kind in GENERAL.faq_kinds
    other = max(0.0, max(asked.values()) - max(first, second))
    return {
        "type_asked": math.sqrt(first),
        "near_type_asked": math.sqrt(second),
        "other_type_asked": 0.0 if overview else other,
        "overview": float(overview),
        "overview_with_text": float(overview and bool(faq.answer)),
        "overview_for_other_type": other if overview else 0.0,
    }


def _share_of_query(index: FaqIndex, query: Query, terms: Iterable[str]) -> float:
    """The share of the query's keywords, by IDF, that is among `terms`."""
    present = set(terms)
    weights = {term: index.vocabulary.idf(term) for term in query.keywords}
    total = sum(weights.values())
    return sum(w for term, w in weights.items() if term in present) / total if total else 0.0
