"""The usual spellings of a choice, a preference, a grade and a rating."""

import re

import pandas as pd

from human_eval.study.protocols import BEST_WORST, GRADING, LIKERT, PREFERENCE, Protocol
from storage.tables.names import name_key, name_keys, numbers

# The column that holds the answers, and the protocol that they then follow.
ANSWER_COLUMNS = {
    "choice": BEST_WORST,
    "preference": PREFERENCE,
    "grade": GRADING,
    "rating": LIKERT,
}
EXPECTED = {
    BEST_WORST.name: "the choice must be A, B or tie, or the winner's name",
    PREFERENCE.name: "the preference must be a signed number, positive for A",
    GRADING.name: "the grade must be 0, 1 or 2",
    LIKERT.name: "the rating must be 1, 2, 3, 4 or 5",
}
_LARGEST_PREFERENCE = 1e6
_NOUN = r"(?:model|system|answer|summary|response|option|output|text|choice|candidate) ?"
_BETTER = r"(?: is)?(?: better| best| wins| preferred| vote|vote)?"
_BOTH_WRONG = r"(?:tie )?both ?(?:are )?(?:bad|wrong)(?: vote)?|neither"
_SPELLINGS = {
    "A": rf"(?:(?:{_NOUN})?(?:a|left|first)|{_NOUN}1){_BETTER}",
    "B": rf"(?:(?:{_NOUN})?(?:b|right|second)|{_NOUN}2){_BETTER}",
    "tie": (
        r"tied?|tievote|draw|=|(?:about )?(?:the )?(?:same|equal)|no (?:preference|difference)"
        rf"|both(?: are)?(?: good| equal)?|equally (?:good|bad)|{_BOTH_WRONG}"
    ),
}


def _plain(cell: str) -> str:
    return " ".join(re.sub(r"[_()-]", " ", name_key(cell)).split())


def sides(cells: "pd.Series[str]") -> "pd.Series[str]":
    """A, B or tie for each cell that says so in words; otherwise NaN."""
    spelt = {
        cell: side
        for cell in cells.unique()
        for side, pattern in _SPELLINGS.items()
        if re.fullmatch(pattern, _plain(cell))
    }
    return cells.map(spelt).astype(object)


def says_both_wrong(cells: "pd.Series[str]") -> "pd.Series[bool]":
    """Which cells are such ties as Chatbot Arena's 'tie (bothbad)'."""
    return cells.isin([cell for cell in cells.unique() if re.fullmatch(_BOTH_WRONG, _plain(cell))])


def choices(
    cells: "pd.Series[str]", system_a: "pd.Series[str]", system_b: "pd.Series[str]", by_name: bool
) -> "pd.Series[str]":
    """A, B, tie or NaN. Unless `by_name`, A and B are sides even if systems are so named."""
    keys, spelt = name_keys(cells), sides(cells)
    may_be_name = ~keys.isin(["a", "b", "tie"]) | by_name
    values = spelt.mask(may_be_name & (keys == name_keys(system_a)), "A")
    values = values.mask(may_be_name & (keys == name_keys(system_b)), "B")
    # 1 and 2 are sides only where nothing suggests a scale or stray keys.
    unknown = keys[values.isna() & (keys != "")]
    if unknown.isin(["1", "2"]).all() and not values.isin(["A", "B"]).any():
        values = values.mask(keys == "1", "A").mask(keys == "2", "B")
    return values


def scale_values(cells: "pd.Series[str]", protocol: Protocol) -> "pd.Series[str]":
    """Each cell's number on the protocol's scale, as text; NaN if it has none."""
    labels = {name_key(choice.label): choice.value for choice in protocol.choices}
    keys = name_keys(cells).str.removeprefix("scale_")  # as Potato names a scale's points
    keys = keys.str.replace(" is ", " ").replace({**labels, "tie": labels.get("equal", "tie")})
    points = numbers(keys.str.replace(r"^(\d) ?[-:=(] ?[a-z].*", r"\1", regex=True))  # "4 - good"
    points = points.where(points.abs() <= _LARGEST_PREFERENCE)
    values = points.map({point: f"{point + 0:.12g}" for point in points.dropna().unique()})
    values = values.astype(object)
    return values if protocol is PREFERENCE else values.where(values.isin(protocol.values))
