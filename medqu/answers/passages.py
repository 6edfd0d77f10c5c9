"""Choosing where to open a long answer. A passage is always a part of it, unchanged."""

import re
from bisect import bisect_left, bisect_right

from medqu.answers.query import Query
from medqu.answers.topics import title
from medqu.answers.type_classifier import shipped_classifier
from medqu.answers.vocabulary import Vocabulary
from medqu.data.faqs import Faq
from medqu.text.question_types import TYPES
from medqu.text.words import plain_words, stems

_LENGTH = 600  # characters, after which a passage ends with its sentence
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z-])|\s*\n\s*\n\s*")
_LEAST_GAIN = 0.35  # over the opening, in IDF: about one fairly common word


def best_passage(faq: Faq, query: Query, vocabulary: Vocabulary) -> str:
    """The answer's opening, unless a later sentence has clearly more of what is asked.

    The FAQ's own words do not count, since all of its answer is about those. Nor do words that
    only phrase a question, as in "get rid of".
    """
    answer = faq.answer
    if len(answer) <= _LENGTH:
        return answer
    breaks = [match.span() for match in _SENTENCE_END.finditer(answer)]
    starts, ends = [0, *(end for _, end in breaks)], [*(start for start, _ in breaks), len(answer)]
    wanted = set(query.keywords) - set(stems(plain_words(f"{title(faq)} {faq.question}")))
    wanted -= (wanted & shipped_classifier().ngrams.keys()) - vocabulary.name_terms
    other_types = [
        (kind, query.types.get(name, 0.0))
        for name, kind in TYPES.items()
        if faq.kind not in kind.faq_kinds and not kind.occurs_in(faq.question)
    ]

    def relevance(text: str) -> float:
        words = sum(map(vocabulary.idf, sorted(wanted.intersection(stems(plain_words(text))))))
        return words + sum(p for kind, p in other_types if p > 0.1 and kind.occurs_in(text))

    def passage_from(start: int) -> str:
        end = ends[min(bisect_left(ends, start + _LENGTH), len(ends) - 1)]
        # Too little may follow to stand alone, so the sentences before it are then shown too.
        start = min(start, starts[max(0, bisect_right(starts, end - _LENGTH // 2) - 1)])
        return answer[start:end]

    scores = [relevance(answer[start:end]) for start, end in zip(starts, ends, strict=True)]
    best, opening = scores.index(max(scores)), passage_from(0)
    if scores[best] < relevance(opening) + _LEAST_GAIN:
        return opening
    return passage_from(starts[best])
