"""Text to tokens and back, the same for training and for every runtime."""

import re
import unicodedata
from collections.abc import Sequence

from tokenizers import Tokenizer

from storage.errors import InputError

Tokens = Sequence[Sequence[int]]

MAX_CHARACTERS = 20_000  # far more than any BART reads; spares tokenizing a pasted book
# Every summary is written after the fixed prompt "<s>:". BART-large's decoder gives the same output
# at "<s>" as at the start token before it, so it cannot choose a first word there.
PROMPT_LENGTH = 2
_SUBJECT_LABEL = re.compile(r"^\s*SUBJECT:", re.IGNORECASE)
_MESSAGE_LABEL = re.compile(r"(?:^|\n)[ \t]*(?i:MESSAGE):|\bMESSAGE:")


def prepare(text: str) -> str:
    """A question on one line, with its subject as the first sentence and no mail labels."""
    text = _SUBJECT_LABEL.sub("", unicodedata.normalize("NFC", text))
    parts = [" ".join(part.split()) for part in _MESSAGE_LABEL.split(text, maxsplit=1)]
    if len(parts) == 2 and parts[0][-1:].isalnum():
        parts[0] += "."
    return " ".join(parts).strip()


class QuestionTokenizer:
    """Encodes questions whole, or refuses them: nothing is cut."""

    def __init__(self, tokenizer: Tokenizer, limit: int) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # a typed "</s>" is text, not the end of the input
        self.backend = tokenizer
        self.limit = limit
        self.prompt: list[int] = tokenizer.encode(":").ids[:PROMPT_LENGTH]

    def question(self, text: str) -> list[int]:
        """A CHQ, between BART's start and end tokens."""
        return self._checked(self.backend.encode(checked_text(text)).ids, "question")

    def summary(self, text: str) -> list[int]:
        """What the decoder is to write: the prompt, the summary and the end token."""
        return self.prompt + self.question(text)[1:]

    def pair(self, chq: str, faq: str) -> list[int]:
        """A CHQ and an FAQ in BART's pair format."""
        encoding = self.backend.encode(checked_text(chq), checked_text(faq, "FAQ"))
        return self._checked(encoding.ids, "question with its FAQ")

    def text(self, ids: Sequence[int]) -> str:
        """What the decoder wrote, from the prompt on, as a clean line without the prompt."""
        written = self.backend.decode(list(ids[PROMPT_LENGTH:]), skip_special_tokens=True)
        return " ".join(written.split())

    def _checked(self, ids: list[int], what: str) -> list[int]:
        if len(ids) > self.limit:
            raise InputError(
                f"The {what} is {len(ids):,} tokens long and the model reads {self.limit:,} "
                f"(about {self.limit * 7 // 100 * 10} words); shorten it."
            )
        return ids


def checked_text(text: str, what: str = "question") -> str:
    """The prepared text, if it is one that a model could take."""
    if not isinstance(text, str):
        raise InputError(f"The {what} must be text.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The {what} is over {MAX_CHARACTERS:,} characters long; shorten it.")
    prepared = prepare(text.encode(errors="replace").decode())
    if not any(character.isalnum() for character in prepared):
        raise InputError(f"The {what} is empty; it needs some words.")
    return prepared
