"""FAQs grouped by what they are about, and the names by which a patient may call that."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from medqu.answers.embeddings import is_common_word
from medqu.data.faqs import Faq
from medqu.text.words import plain_words, stems

ACRONYM = re.compile(r"[A-Z0-9]{1,5}")
# Parts of MedQuAD's titles that patients leave out: how a site files a page, and a drug's route.
_FILING = re.compile(r"^Parasites - (.* - )?| in Adults$| Oral$| - (overview|adults?)$")
_ROUTE = re.compile(r"( (Oral|Injection|Topical|Inhalation|Transdermal|Patch|Nasal|Spray))+$")


@dataclass(frozen=True)
class Name:
    """A name of the topic with this number, and its search terms."""

    text: str
    terms: list[str]
    topic: int
    is_synonym: bool
    everyday: bool  # a synonym in common words, such as "missed periods"; only those are embedded


def topics_of(faqs: Sequence[Faq]) -> list[list[int]]:
    """The places in `faqs` of each topic's FAQs. An FAQ with no focus is a topic of its own."""
    topics: dict[object, list[int]] = {}
    for place, faq in enumerate(faqs):
        topics.setdefault((faq.names, faq.url) if faq.names else faq.question, []).append(place)
    return list(topics.values())


def title(faq: Faq) -> str:
    """The main name of the FAQ's topic."""
    return _FILING.sub("", faq.names[0]) if faq.names else faq.question


def names_of(faq: Faq, topic: int) -> list[Name]:
    """The names of the FAQ's topic, its title first."""
    names = []
    for text, is_synonym in _spellings(faq):
        words = plain_words(text)
        # Alone, a common word is slang more often than not: "horse" is listed for heroin.
        everyday = is_synonym and len(words) > 1 and all(map(is_common_word, words))
        names.append(Name(text, list(dict.fromkeys(stems(words))), topic, is_synonym, everyday))
    return names


def _spellings(faq: Faq) -> Iterator[tuple[str, bool]]:
    if not faq.names:
        yield faq.question, False
        return
    for place, listed in enumerate([title(faq), *faq.names[1:]]):
        # "Chronic fatigue syndrome (CFS)" is two names.
        acronyms = filter(ACRONYM.fullmatch, re.findall(r"\((.+?)\)", listed))
        main = re.sub(r"\s*\(.+?\)", "", listed)
        for text in dict.fromkeys([main, _ROUTE.sub("", main), *acronyms]):
            yield text, place > 0
