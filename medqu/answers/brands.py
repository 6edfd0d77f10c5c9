"""Drugs' brand names, which patients use and MedQuAD mostly lacks.

The table is model-written, and no pharmacist has checked it. A match always shows its own drug.
"""

import re
from functools import cache
from pathlib import Path

from storage.tables.reading import read_table

_WORD = re.compile(r"\w+(?:-\w+)*")


@cache
def generic_names() -> dict[str, str]:
    """Each brand name, in lower case, with its generic name."""
    table = read_table(Path(__file__).with_name("brand_names.tsv"), ["brand", "generic"])
    return dict(zip(table["brand"].str.lower(), table["generic"], strict=True))


def with_generics(text: str) -> str:
    """The text with a brand's generic name after it, unless the text has that already."""
    lowered = text.lower()

    def explained(word: re.Match[str]) -> str:
        generic = generic_names().get(word[0].lower())
        return f"{word[0]} ({generic})" if generic and generic not in lowered else word[0]

    return _WORD.sub(explained, text)
