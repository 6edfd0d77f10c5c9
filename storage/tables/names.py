"""Names and numbers in users' cells, which people and programs spell in several ways."""

import re
import unicodedata

import pandas as pd

_MISSING = ["", "na", "n/a", "nan", "null", "none", "-"]


def name_key(name: str) -> str:
    """What is equal in names that differ only in case, spacing, accents' encoding or a '.0'."""
    key = " ".join(unicodedata.normalize("NFC", name).casefold().split())
    return re.sub(r"\A(\d+)[.,]0\Z", r"\1", key)


def name_keys(names: "pd.Series[str]") -> "pd.Series[str]":
    """The `name_key` of each name."""
    return names.map({name: name_key(name) for name in names.unique()}).astype(str)


def one_spelling(names: "pd.Series[str]") -> "pd.Series[str]":
    """Each name as it was first spelt."""
    first: dict[str, str] = {}
    spelt = {name: first.setdefault(name_key(name), name) for name in names.unique()}
    return names.map(spelt).astype(str)


def is_missing(cells: "pd.Series[str]") -> "pd.Series[bool]":
    """Which cells of a column of numbers say that there is none."""
    return cells.str.lower().isin(_MISSING)


def numbers(cells: "pd.Series[str]") -> "pd.Series[float]":
    """Each cell's finite number, also with a decimal comma or a percent sign; otherwise NaN."""
    plain = cells.str.replace(",", ".").str.replace("−", "-").str.removesuffix("%").str.strip()
    values = pd.to_numeric(plain, errors="coerce").astype(float)
    return values.where(values.abs() < float("inf"))


def is_numeric(cells: "pd.Series[str]") -> bool:
    """Whether a column holds numbers and no text."""
    if (numbers(cells.head(20)).isna() & ~is_missing(cells.head(20))).any():
        return False  # spares parsing a long column of text
    present = numbers(cells).notna()
    return bool(present.any() and (present | is_missing(cells)).all())
