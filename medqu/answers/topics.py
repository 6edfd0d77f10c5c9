"""FAQs grouped by what they are about, and the names by which a patient may call that."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from medqu.data.faqs import Faq
from medqu.text.words import plain_words, stems

ACRONYM = re.compile(r"[A-Z0-9]{1,5}")
_SYNONYM = 0.9  # what a synonym is worth beside the topic's own name
_QUALIFIER = re.compile(  # that patients leave out
    r"( (Oral|Injection|Topical|Inhalation|Transdermal|Patch|Nasal|Spray))+$| - (overview|adults?)$"
)
Topic = list[Faq]


@dataclass(frozen=True)
class Name:
    """A name of the topic with this number."""

    text: str
    terms: list[str]
    topic: int
    weight: float


def topics_of(faqs: Sequence[Faq]) -> list[Topic]:
    """An FAQ with no focus is a topic of its own."""
    topics: dict[object, Topic] = {}
    for faq in faqs:
        topics.setdefault(faq.names or faq.question, []).append(faq)
    return list(topics.values())


def title(topic: Topic) -> str:
    return topic[0].names[0] if topic[0].names else topic[0].question


def names_of(topics: Sequence[Topic]) -> Iterator[Name]:
    for number, topic in enumerate(topics):
        for text, weight in _spellings(topic[0]):
            if terms := list(dict.fromkeys(stems(plain_words(text)))):
                yield Name(text, terms, number, weight)


def _spellings(faq: Faq) -> Iterator[tuple[str, float]]:
    if not faq.names:
        yield faq.question, 1.0
    for place, listed in enumerate(faq.names):
        # "Chronic fatigue syndrome (CFS)" is two names.
        acronyms = filter(ACRONYM.fullmatch, re.findall(r"\((.+?)\)", listed))
        main = re.sub(r"\s*\(.+?\)", "", listed)
        for text in dict.fromkeys([main, _QUALIFIER.sub("", main), *acronyms]):
            yield text, _SYNONYM if place else 1.0
