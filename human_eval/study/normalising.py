"""Removing the marks of a system's tokenizer, by which annotators could tell it from the others."""

import pandas as pd

from human_eval.study.changes import Change
from storage.tables.tokenization import detokenized_column


def shown_alike(summaries: pd.DataFrame) -> tuple[pd.DataFrame, list[Change]]:
    """Detokenize the summaries, and lower-case them all if only some systems' are in lower case."""
    changes = []
    written, given = summaries != "", summaries
    summaries = given.apply(detokenized_column)
    if (summaries != given).any(axis=None):
        changes.append(Change("normalised", _DETOKENIZED))
    one_case = (
        summaries.map(lambda text: text[:1].islower() or text.islower()).sum() / written.sum()
    )
    if one_case.max() >= 0.8 and one_case.min() <= 0.5:
        summaries = summaries.map(str.lower)
        changes.append(Change("normalised", _LOWER_CASED))
    return summaries, changes


_DETOKENIZED = "Tokenized summaries were shown detokenized, to keep the systems indistinguishable."
_LOWER_CASED = (
    "Some systems wrote in lower case, so all summaries were shown in lower case, to keep the "
    "systems indistinguishable."
)
