"""Fitting the classifier of question types to model-written templates."""

import re
from collections.abc import Iterator
from random import Random

import numpy as np
from sklearn.linear_model import LogisticRegression

from medqu.answers.brands import generic_names, with_generics
from medqu.answers.embeddings import embed
from medqu.answers.type_classifier import TypeClassifier, classifier_inputs, ngrams_of
from medqu.data.corpora import medquad
from medqu.data.corpora.faq_ranking import type_templates
from medqu.text.question_types import TYPES

_SYMPTOMS = (
    "headaches, a cough, nausea, itching, dizziness, back pain, a sore throat, diarrhea, a rash, "
    "fever, swelling, congestion, cramps, fatigue, bleeding, numbness, heartburn, joint pain, "
    "burning, constipation, hair loss, bloating, dry mouth, ear pain, vomiting, insomnia"
).split(", ")
_ANIMALS = "dog cat puppy kitten rabbit horse hamster parrot turtle goat rat lizard".split()
_MEASURES = (
    "blood sugar, glucose, cholesterol, potassium, sodium, calcium, iron, magnesium, vitamin D, "
    "heart rate, platelets, testosterone, uric acid, eye pressure, cortisol, oxygen, hemoglobin"
).split(", ")
_VAGUE = {  # as in a conversation, where the focus was named earlier
    "condition": ["it", "this", "that", "the infection", "the symptoms"],
    "symptom": ["it", "this", "the symptoms", "the discomfort"],
    "drug": ["it", "this medication", "the medicine", "the cream", "these pills", "the gel"],
}
_OPENINGS = (
    "Okay, ", "Also ", "Ok thank you, ", "And ", "So ", "One more question, ", "Hello. ",
    "I have had {symptom} for a week. ", "My son has {condition}. ", "I take {drug}. ",
)  # fmt: skip
_GAP = re.compile(r"\{(\w+)\}")
_VERSIONS, _TWO_PART = 5, 600  # of each template, and questions that join two templates
_INVERSE_PENALTY = 30.0
Example = tuple[str, set[str]]


def fit_type_classifier() -> TypeClassifier:
    """One logistic regression for each type, on the n-grams that the templates themselves have."""
    templates = type_templates()
    texts, labels = zip(*_examples(templates, Random(0)), strict=True)
    worded = {ngram for template, _ in templates for ngram in ngrams_of(_GAP.sub("_", template))}
    ngrams = {ngram: n for n, ngram in enumerate(sorted(n for n in worded if "_" not in n))}
    inputs = classifier_inputs(texts, embed(texts), ngrams)
    types = sorted(set().union(*labels))
    fits = [
        LogisticRegression(C=_INVERSE_PENALTY, max_iter=1000).fit(
            inputs, [name in asked for asked in labels]
        )
        for name in types
    ]
    weights = np.concatenate([fit.coef_ for fit in fits])
    return TypeClassifier(types, ngrams, weights, np.concatenate([f.intercept_ for f in fits]))


def _examples(templates: list[Example], rng: Random) -> Iterator[Example]:
    """Templates are filled with many conditions and drugs, so that the focus tells nothing."""
    topics = [faq for faq in medquad.read_faqs() if faq.id.startswith("MPlusHealthTopics")]
    fillers = {
        "condition": [faq.names[0].lower() for faq in topics if faq.question.startswith("What")],
        "drug": [*generic_names(), *generic_names().values()],
        "symptom": _SYMPTOMS,
        "animal": _ANIMALS,
        "measure": _MEASURES,
    }

    def filled(template: str, words: dict[str, list[str]] = fillers) -> str:
        return with_generics(_GAP.sub(lambda gap: rng.choice(words[gap[1]]), template))

    for template, types in templates * _VERSIONS:
        opening = rng.choice(_OPENINGS) if rng.random() < 0.3 and "vague" not in types else ""
        yield filled(opening + template), types
    medical = [(template, types) for template, types in templates if types <= TYPES.keys()]
    for template, types in medical:
        if (gaps := set(_GAP.findall(template))) and gaps <= _VAGUE.keys():
            yield filled(template, _VAGUE), types | {"vague"}
    for _ in range(_TWO_PART):
        (first, first_types), (second, second_types) = rng.sample(medical, 2)
        second = _GAP.sub("it", second[0].lower() + second[1:])
        yield filled(f"{first.rstrip('?.')}, and {second}"), first_types | second_types
