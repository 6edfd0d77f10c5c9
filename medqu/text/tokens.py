"""Text to tokens and back, the same for training and for every runtime."""

from collections.abc import Sequence
from typing import Protocol

from tokenizers import Tokenizer

from medqu.text.cleaning import checked_text
from storage.errors import InputError

Tokens = Sequence[Sequence[int]]

# Every summary is written after the fixed prompt "<s>:". BART-large's decoder gives the same output
# at "<s>" as at the start token before it, so it cannot choose a first word there.
PROMPT_LENGTH = 2


class Tokenizing(Protocol):
    """Encodes questions whole, or refuses them: nothing is cut."""

    limit: int

    def question(self, text: str) -> list[int]: ...

    def summary(self, text: str) -> list[int]: ...

    def pair(self, chq: str, faq: str) -> list[int]: ...

    def text(self, ids: Sequence[int]) -> str: ...


class QuestionTokenizer:
    """A pretrained base's subwords."""

    def __init__(self, tokenizer: Tokenizer, limit: int) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # a typed "</s>" is text, not the end of the input
        self.backend = tokenizer
        self.limit = limit
        self.prompt: list[int] = tokenizer.encode(":").ids[:PROMPT_LENGTH]

    def question(self, text: str) -> list[int]:
        """A CHQ, between the base's start and end tokens.

        A leading space gives its first word the tokens that it has inside a summary. Without one,
        BART copies "Trazodone" as "Canrazodone".
        """
        return self._encode(f" {checked_text(text)}")

    def summary(self, text: str) -> list[int]:
        """What the decoder is to write: the prompt, the summary and the end token."""
        return self.prompt + self._encode(checked_text(text))[1:]

    def pair(self, chq: str, faq: str) -> list[int]:
        """A CHQ and an FAQ in the base's pair format."""
        encoding = self.backend.encode(checked_text(chq), checked_text(faq, "FAQ"))
        return checked_length(encoding.ids, self.limit, "question with its FAQ")

    def text(self, ids: Sequence[int]) -> str:
        """What the decoder wrote, from the prompt on, as a clean line without the prompt."""
        written = self.backend.decode(list(ids[PROMPT_LENGTH:]), skip_special_tokens=True)
        return " ".join(written.split())

    def _encode(self, text: str) -> list[int]:
        return checked_length(self.backend.encode(text).ids, self.limit, "question")


def checked_length(ids: list[int], limit: int, what: str) -> list[int]:
    """The tokens, if the model can read that many."""
    if len(ids) > limit:
        raise InputError(
            f"The {what} is {len(ids):,} tokens long and the model reads {limit:,} "
            f"(about {limit * 7 // 100 * 10} words); shorten it."
        )
    return ids
