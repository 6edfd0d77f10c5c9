"""Text to tokens and back, the same for training and for every runtime."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Protocol

from tokenizers import Tokenizer

from storage.errors import InputError

Tokens = Sequence[Sequence[int]]

MAX_CHARACTERS = 20_000  # far more than any BART reads; spares tokenizing a pasted book
# Every summary is written after the fixed prompt "<s>:". BART-large's decoder gives the same output
# at "<s>" as at the start token before it, so it cannot choose a first word there.
PROMPT_LENGTH = 2
_SUBJECT_LABEL = re.compile(r"^\s*SUBJECT:", re.IGNORECASE)
_MESSAGE_LABEL = re.compile(r"(?:^|\n)[ \t]*(?i:MESSAGE):|\bMESSAGE:")
_SHOUTED_WORD = re.compile(r"(?<!\[)\b[A-Z]{2,}\b")  # [NAME] marks a removed name
_QUIET_WORD = re.compile(r"[a-z]{2,}")
_FEWEST_SHOUTED = 3
_LONG_WORD = re.compile(r"\w{6,}")
_FUSED_START = re.compile(r"(Can|Could|Is|Are|Does|Should|Will)(\w{5,})")
_SENTENCE_START = re.compile(r"(?:^|[.?!] )[a-z]|\bi\b|\[[a-z]+\]")


def prepare(text: str) -> str:
    """A question on one line, with its subject as the first sentence and no mail labels."""
    text = _SUBJECT_LABEL.sub("", unicodedata.normalize("NFC", text))
    parts = [_unshouted(" ".join(part.split())) for part in _MESSAGE_LABEL.split(text, maxsplit=1)]
    if len(parts) == 2 and parts[0][-1:].isalnum():
        parts[0] += "."
    return " ".join(parts).strip()


def _unshouted(text: str) -> str:
    """BART reads words in capitals as fragments. Acronyms among other words stay."""
    shouted = len(_SHOUTED_WORD.findall(text))
    if shouted < _FEWEST_SHOUTED or shouted < 2 * len(_QUIET_WORD.findall(text)):
        return text
    return _SENTENCE_START.sub(lambda start: start[0].upper(), text.lower())


def unfused(summary: str, question: str) -> str:
    """Mend "Canrazodone" where the question starts with "Trazodone".

    A first word has no space before it, so it is other tokens than elsewhere, and BART may copy it
    without its first one.
    """
    prepared = prepare(question)
    first, fused = _LONG_WORD.match(prepared), _FUSED_START.match(summary)
    if not (first and fused) or fused[0].lower() in prepared.lower():
        return summary
    lost = first[0].lower().removesuffix(fused[2].lower())
    return f"{fused[1]} {first[0]}{summary[fused.end() :]}" if len(lost) in (1, 2) else summary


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
        """A CHQ, between the base's start and end tokens."""
        return checked_length(self.backend.encode(checked_text(text)).ids, self.limit, "question")

    def summary(self, text: str) -> list[int]:
        """What the decoder is to write: the prompt, the summary and the end token."""
        return self.prompt + self.question(text)[1:]

    def pair(self, chq: str, faq: str) -> list[int]:
        """A CHQ and an FAQ in the base's pair format."""
        encoding = self.backend.encode(checked_text(chq), checked_text(faq, "FAQ"))
        return checked_length(encoding.ids, self.limit, "question with its FAQ")

    def text(self, ids: Sequence[int]) -> str:
        """What the decoder wrote, from the prompt on, as a clean line without the prompt."""
        written = self.backend.decode(list(ids[PROMPT_LENGTH:]), skip_special_tokens=True)
        return " ".join(written.split())


def checked_length(ids: list[int], limit: int, what: str) -> list[int]:
    """The tokens, if the model can read that many."""
    if len(ids) > limit:
        raise InputError(
            f"The {what} is {len(ids):,} tokens long and the model reads {limit:,} "
            f"(about {limit * 7 // 100 * 10} words); shorten it."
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
