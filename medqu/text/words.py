"""Words, their stems, and how far a misspelling may be from a word."""

import re
import unicodedata

import Stemmer

# Few words are dropped, since many name something: Down syndrome, Hers disease, hepatitis A.
_STOP = {"of", "the", "and", "or", "in", "for", "to", "with", "an", "on", "is", "are"}
_ARTICLE = re.compile(r"(\b(?:hepat\w+|vitamin|type|hemophilia|group|influenza) a\b)|\ba\b")
_ROMAN = {
    numeral: str(number)
    for number, numeral in enumerate("ii iii iv v vi vii viii ix x xi xii xiii".split(), start=2)
}
_CLITIC = re.compile(r"['’](s|t|d|m|ll|ve|re)\b")


def plain_words(text: str) -> list[str]:
    """Lower-case words without accents or stop words, with Roman numerals as digits."""
    folded = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    folded = re.sub(r"\btype i\b", "type 1", _ARTICLE.sub(r"\1", _CLITIC.sub("", folded)))
    return [_ROMAN.get(word, word) for word in re.findall(r"[^\W_]+", folded) if word not in _STOP]


def stems(words: list[str]) -> list[str]:
    """The words' Snowball stems. Each call makes its own stemmer, which is not thread-safe."""
    return list(Stemmer.Stemmer("english", 0).stemWords(words))


def typos_allowed(word: str) -> int:
    """How many edits away a misspelling of this word may be."""
    return 0 if len(word) < 6 else 1 if len(word) < 9 else 2
