"""A patient's message in the forms that the search needs."""

import re
from dataclasses import dataclass

import numpy as np

from medqu.answers.brands import with_generics
from medqu.answers.embeddings import embed, is_common_word
from medqu.answers.type_classifier import shipped_classifier
from medqu.answers.vocabulary import STOP_TERMS, Vocabulary
from medqu.data.faqs import MAX_QUESTION
from medqu.inference.onnx.minilm import Vectors
from medqu.notices import NOTICES
from medqu.text.cleaning import prepare
from medqu.text.question_types import TYPES

_SHORT_MESSAGE = 25  # words; a summary of so few can only lose something


@dataclass(frozen=True)
class Query:
    """`text` is what is asked: a short message itself, or a longer one's summary."""

    text: str
    terms: list[str]
    vector: Vectors
    message_terms: list[str]
    message_vector: Vectors
    acronyms: set[str]
    types: dict[str, float]  # the probability that it asks each type of question

    @property
    def keywords(self) -> list[str]:
        """The distinct terms of `text`, without stop words."""
        return [term for term in dict.fromkeys(self.terms) if term not in STOP_TERMS]


def is_long(message: str) -> bool:
    """Whether the search reads the message's summary as well as the message."""
    return len(prepare(message).split()) > _SHORT_MESSAGE


def make_query(message: str, summary: str, vocabulary: Vocabulary) -> Query:
    """A request that asks no question, such as to cancel a visit, is searched as written."""
    message = prepare(message)
    usable = summary not in NOTICES and any(map(str.isalnum, summary))
    asked = summary if usable and is_long(message) else message
    asked = re.sub(r"^[\W_]+", "", asked)[:MAX_QUESTION]
    acronyms = _acronyms(asked, shortest=1) | _acronyms(message, shortest=3)  # not a signature's MD
    text, message = with_generics(asked), with_generics(message)
    vector, message_vector = embed([text, message])
    terms, message_terms = vocabulary.terms(text), vocabulary.terms(message)
    return Query(text, terms, vector, message_terms, message_vector, acronyms, _types(text, vector))


def _types(text: str, vector: Vectors) -> dict[str, float]:
    """What the whole text asks, or any one of its questions."""
    questions = [part for part in re.split(r"(?<=[.!?]) ", text) if part != text and "?" in part]
    vectors = np.vstack([vector, embed(questions)]) if questions else vector[np.newaxis]
    whole, *parts = shipped_classifier().probabilities([text, *questions], vectors)
    return whole | {name: max(p[name] for p in (whole, *parts)) for name in TYPES if name in whole}


def _acronyms(text: str, shortest: int) -> set[str]:
    """The words that may be acronyms: "uti" in any case, but "all" only in capitals."""
    words = set(re.findall(rf"\b\w{{{shortest},6}}\b", text))
    capitals = set() if text.isupper() else {word.removesuffix("s") for word in words}
    uncommon = {word for word in words if not is_common_word(word.lower())}
    return capitals | {form.upper() for w in uncommon for form in (w, w.removesuffix("s"))}
