"""Removing the marks of a system's tokenizer, by which annotators could tell it from the others."""

import re

import pandas as pd

from human_eval.study.changes import Change

_TOKENIZED = re.compile(r"\w [?.,!](?:\s|$)|\w (?:'s|n't)\b|\w@@ | ##\w|▁|-lrb-", re.IGNORECASE)
_DETOKENIZING = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"@@ | ##(?=\w)", ""),  # pieces of words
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


def detokenized(text: str) -> str:
    """'is n't it an x - ray ?' becomes 'isn't it an x-ray?'."""
    if "▁" in text:  # SentencePiece marks the spaces that are real
        text = text.replace(" ", "").replace("▁", " ").strip()
    for pattern, replacement in _DETOKENIZING:
        text = pattern.sub(replacement, text)
    return text


def shown_alike(summaries: pd.DataFrame) -> tuple[pd.DataFrame, list[Change]]:
    """Detokenize and lower-case the summaries, if some systems' are so and others' are not."""
    changes = []
    written = summaries != ""
    tokenized = summaries.map(lambda text: bool(_TOKENIZED.search(text)))
    share = tokenized.sum() / written.sum()
    if share.max() - share.min() >= 0.25:
        summaries = summaries.mask(
            tokenized | (written & (share >= 0.5)), summaries.map(detokenized)
        )
        changes.append(Change("normalised", _DETOKENIZED))
    one_case = (
        summaries.map(lambda text: text[:1].islower() or text.islower()).sum() / written.sum()
    )
    if one_case.max() >= 0.8 and one_case.min() <= 0.5:
        summaries = summaries.map(str.lower)
        changes.append(Change("normalised", _LOWER_CASED))
    return summaries, changes


_DETOKENIZED = (
    "Some summaries were tokenized, so all were shown detokenized, with no space before "
    "punctuation, to keep the systems indistinguishable."
)
_LOWER_CASED = (
    "Some systems wrote in lower case, so all summaries were shown in lower case, to keep the "
    "systems indistinguishable."
)
