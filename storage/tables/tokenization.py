"""Undoing the marks of a system's tokenizer. Studies and `medqu score` both do it here."""

import html
import re
import unicodedata

import pandas as pd

# <unk> and [UNK] are not among these: they stand for a word that the system failed to write.
_SPECIAL_TOKENS = re.compile(
    r"(?:</?s>|<(?:pad|mask|n|bos|eos|end_of_turn|extra_id_\d+)>|<\|\w+\|>|\[(?:CLS|SEP|PAD)\])+"
)
_MOSES_ESCAPE = re.compile(r"&(?:apos|quot|amp|lt|gt|#91|#93|#124);")
_WORD_PIECE = re.compile(r"@@(?: |$)| ##(?=\w)")
# Only a tokenizer leaves these marks, whereas a person may also type a space before punctuation.
_TOKENIZER_MARK = re.compile(
    rf"{_MOSES_ESCAPE.pattern}|{_WORD_PIECE.pattern}|▁|-lrb-| @-@ |\w (?:'s|n't)\b", re.IGNORECASE
)
_SPACED_PUNCTUATION = re.compile(r"[\w>)\]] [?.,!](?:\s|$)")
_DETOKENIZING = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"-lrb-", "("),
        (r"-rrb-", ")"),
        (r"``|''", '"'),
        (r"(?<=\d) \. (?=\d)", "."),
        (r"(?<=\d) , (?=\d{3}\b)", ","),
        (r" ?(['’]) ?(?=(?:s|t|m|d|ll|re|ve)\b)", r"\1"),
        (r" (?=n['’]t\b)", ""),
        (r"(?<=\w) @?([-/])@? (?=\w)", r"\1"),
        (r'" ([^"]*) "', r'"\1"'),
        (r" (?=[?.,!;:%)\]]+(?:\s|$))", ""),
        (r"(?<=[(\[$]) ", ""),
    )
]


def without_special_tokens(text: str) -> str:
    """The text without tokens such as </s>. Pegasus' <n> stands between sentences."""
    text = unicodedata.normalize("NFC", text.replace("\x00", ""))
    parts = (part.strip() for part in _SPECIAL_TOKENS.split(text))
    return " ".join(filter(None, parts))


def detokenized(text: str) -> str:
    """'is n't it an x - ray ?' becomes 'isn't it an x-ray?'."""
    if "▁" in text:  # SentencePiece marks the spaces that are real
        text = text.replace(" ", "").replace("▁", " ").strip()
    text = _WORD_PIECE.sub("", text)  # first, since BPE may have split an escape
    text = _MOSES_ESCAPE.sub(lambda escape: html.unescape(escape[0]), text)
    for pattern, replacement in _DETOKENIZING:
        text = pattern.sub(replacement, text)
    return text


def detokenized_column(texts: "pd.Series[str]") -> "pd.Series[str]":
    """One system's outputs, or the references, with those that are tokenized detokenized.

    A space before punctuation counts only if a quarter of the texts look tokenized. If half do,
    all are taken to be.
    """
    marked = texts.map(_TOKENIZER_MARK.search).notna()
    likely = marked | texts.map(_SPACED_PUNCTUATION.search).notna()
    share = likely[texts != ""].mean()
    if share >= 0.5:
        return texts.map(detokenized)
    tokenized = likely if share >= 0.25 else marked
    return texts.mask(tokenized, texts.map(detokenized)) if tokenized.any() else texts
