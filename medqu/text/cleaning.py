"""Checking and cleaning a text before any model reads it."""

import re
import unicodedata

from storage.errors import InputError

MAX_CHARACTERS = 20_000  # far more than any BART reads; spares tokenizing a pasted book
_SUBJECT_LABEL = re.compile(r"^\s*SUBJECT:", re.IGNORECASE)
_MESSAGE_LABEL = re.compile(r"(?:^|\n)[ \t]*(?i:MESSAGE):|\bMESSAGE:")
_UPPERCASE_WORD = re.compile(r"(?<!\[)\b[A-Z]{2,}\b")  # [NAME] marks a removed name
_SHOUTED_WORD = re.compile(r"(?<!\[)\b[A-Z]{8,}\b")
_LOWERCASE_WORD = re.compile(r"[a-z]{2,}")
_MIN_UPPERCASE_WORDS = 3
_SENTENCE_START = re.compile(r"(?:^|[.?!] )[a-z]|\bi\b|\[[a-z]+\]")


def prepare(text: str) -> str:
    """A question on one line, with its subject as the first sentence and no mail labels."""
    text = _SUBJECT_LABEL.sub(
        "", unicodedata.normalize("NFC", text.encode(errors="replace").decode())
    )
    parts = [
        _normalize_all_caps(" ".join(part.split()))
        for part in _MESSAGE_LABEL.split(text, maxsplit=1)
    ]
    if len(parts) == 2 and parts[0][-1:].isalnum():
        parts[0] += "."
    return " ".join(parts).strip()


def _normalize_all_caps(text: str) -> str:
    """Sentence-case a text that is mostly in capitals, which BART would tokenize into fragments.

    In any other text, only the words in capitals that are too long for an acronym are folded.
    """
    uppercase = len(_UPPERCASE_WORD.findall(text))
    if uppercase < _MIN_UPPERCASE_WORDS or uppercase < 2 * len(_LOWERCASE_WORD.findall(text)):
        return _SHOUTED_WORD.sub(lambda word: word[0].capitalize(), text)
    return _SENTENCE_START.sub(lambda start: start[0].upper(), text.lower())


def sentences(text: str) -> list[str]:
    """A prepared text, split after each full stop, question mark and exclamation mark."""
    return re.split(r"(?<=[.?!]) ", text)


def checked_text(text: str, what: str = "question") -> str:
    """The prepared text. Raises InputError if it is not a string, is too long or is empty."""
    if not isinstance(text, str):
        raise InputError(f"The {what} must be text.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The {what} is over {MAX_CHARACTERS:,} characters long; shorten it.")
    prepared = prepare(text)
    if not any(character.isalnum() for character in prepared):
        raise InputError(f"The {what} is empty; it needs some words.")
    return prepared
