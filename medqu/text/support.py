"""Which words of a summary its question supports. A wrong drug is worse than no summary."""

import re
from dataclasses import dataclass

from bm25s.stopwords import STOPWORDS_EN_PLUS
from rapidfuzz.distance import OSA

from medqu.text.words import stems, typos_allowed

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")  # any alphabet: α-blocker is not β-blocker
# Words that frame a question and claim nothing about the patient.
_FRAME = """could would might may must someone people person find get take taken use used need known
    information including available latest new best options alternatives treatments treated cure
    causes symptoms signs diagnosis diagnosed prognosis prevent side effects risks safe normal
    ingredients dosage dose testing research inherited inheritance patterns physician hospital
    doctor specialize makes manufactures long much many often together mean help affect related
    differences possible recommended""".split()
_TELLING = {"no", "not", "d"}  # stop words that change the meaning, the last as in vitamin D
_FRAME_STEMS = set(stems([word for word in (*_FRAME, *STOPWORDS_EN_PLUS) if word not in _TELLING]))


@dataclass(frozen=True)
class Support:
    """Character spans of the question's words that were kept, and the summary's unsupported."""

    kept: list[tuple[int, int]]
    unsupported: list[tuple[int, int]]


def support(question: str, summary: str) -> Support:
    """A word is supported by another form or a misspelling of itself; a number only as it is."""
    source, kept, unsupported = _words(question), set(), []
    for word, stem, span in _words(summary):
        if stem in _FRAME_STEMS:
            continue
        found = [place for _, root, place in source if root == stem]
        found = found or [place for other, _, place in source if _misspelling(other, word)]
        kept.update(found)
        if not found:
            unsupported.append(span)
    return Support(sorted(kept), unsupported)


def _misspelling(typed: str, word: str) -> bool:
    """Its start must stand: hypotension is two edits from hypertension."""
    same_start = typed[0] == word[0] and {typed[:4], word[:4]} != {"hypo", "hype"}
    return word.isalpha() and same_start and OSA.distance(typed, word) <= typos_allowed(word)


def _words(text: str) -> list[tuple[str, str, tuple[int, int]]]:
    matches = list(_WORD.finditer(text))
    words = [match[0].casefold() for match in matches]
    return list(zip(words, stems(words), (match.span() for match in matches), strict=True))
