"""Names and numbers in users' cells, which people and programs spell in several ways."""

import re
import unicodedata

import pandas as pd

_MISSING = ["", "na", "n/a", "nan", "null", "none", "-"]


def name_key(name: str) -> str:
    """What is equal in names that differ only in case, spacing, accents' encoding or a '.0'."""
    key = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return re.sub(r"\A(\d+)[.,]0\Z", r"\1", key)


def name_keys(names: "pd.Series[str]") -> "pd.Series[str]":
    """The `name_key` of each name."""
    return names.map({name: name_key(name) for name in names.unique()}).astype(str)


def one_spelling(names: "pd.Series[str]") -> "pd.Series[str]":
    """Each name as it was first spelt."""
    first: dict[str, str] = {}
    spelt = {name: first.setdefault(name_key(name), name) for name in names.unique()}
    return names.map(spelt).astype(str).str.normalize("NFC")


def is_missing(cells: "pd.Series[str]") -> "pd.Series[bool]":
    """Which cells of a column of numbers say that there is none."""
    return cells.str.lower().isin(_MISSING)


def numbers(cells: "pd.Series[str]") -> "pd.Series[float]":
    """Each cell's finite number, also with a percent sign; otherwise NaN.

    1,200 is twelve hundred, unless another cell shows that the column has decimal commas.
    """
    plain = cells.str.replace("−", "-").str.removesuffix("%").str.strip()
    grouped = plain.str.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
    decimal_commas = (plain.str.fullmatch(r"[+-]?\d*,\d+") & ~grouped).any()
    plain = plain.str.replace(",", "." if decimal_commas else "")
    values = pd.to_numeric(plain, errors="coerce").astype(float)
    return values.where(values.abs() < float("inf"))


def is_numeric(cells: "pd.Series[str]") -> bool:
    """Whether a column mostly holds numbers."""
    given = cells[~is_missing(cells)].head(1000)
    return bool(2 * numbers(given).notna().sum() > len(given))


def identifiers(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Ids without the '.0' that pandas gives whole numbers."""
    return cells.str.removesuffix(".0") if cells.str.fullmatch(r"(\d+(\.0)?)?").all() else cells
