"""Whole words as tokens, for the systems that have no pretrained base.

A word's id is its own UTF-8 bytes read as a number. So a word outside the vocabulary can be copied
into a summary without a table of such words.
"""

import re
from collections.abc import Sequence

from medqu.text.cleaning import checked_text
from medqu.text.tokens import checked_length

END = 0
_WORD = re.compile(r"\w+(?:['’.-]\w+)*|[^\w\s\0]")
_NEEDLESS_SPACE = re.compile(r" (?=[,.?!;:)/%])|(?<=[(/]) ")


def word_id(word: str) -> int:
    return int.from_bytes(word.encode())


def word_from_id(token: int) -> str:
    return token.to_bytes((token.bit_length() + 7) // 8).decode()


class WordTokenizer:
    """Lower-case words and punctuation marks. Each text ends with END."""

    limit = 1024

    def question(self, text: str) -> list[int]:
        return checked_length(_ids(checked_text(text)), self.limit, "question")

    def summary(self, text: str) -> list[int]:
        return self.question(text)

    def pair(self, chq: str, faq: str) -> list[int]:
        ids = _ids(checked_text(chq)) + _ids(checked_text(faq, "FAQ"))
        return checked_length(ids, self.limit, "question with its FAQ")

    def text(self, ids: Sequence[int]) -> str:
        """Decode token ids, with the spacing and capitals of a sentence."""
        words = ["I" if word == "i" else word for word in map(word_from_id, ids) if word]
        line = _NEEDLESS_SPACE.sub("", " ".join(words))
        return line[:1].upper() + line[1:]


def _ids(text: str) -> list[int]:
    return [*map(word_id, _WORD.findall(text.lower())), END]
