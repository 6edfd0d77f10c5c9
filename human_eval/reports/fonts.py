"""Fonts for the names in a chart, in whatever script they are written."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from matplotlib.font_manager import findfont, fontManager, get_font

_DEFAULT = "DejaVu Sans"  # matplotlib's own: Latin, Greek, Cyrillic, Arabic and Hebrew
_CJK = "Noto Sans CJK JP"  # despite its name it has Chinese and Korean too
_PLACEHOLDERS = ("Last Resort", "LastResort")  # these draw a box for any character


@dataclass(frozen=True)
class Lettering:
    """Font families in the order to try them, and the characters that none of them has."""

    families: list[str]
    missing: set[str]

    def drawable(self, text: str) -> str:
        """The text, with a code point in place of each character that would be drawn as a box."""
        return "".join(f"[U+{ord(c):04X}]" if c in self.missing else c for c in text)


def lettering(texts: Iterable[str]) -> Lettering:
    """The fonts that these texts need."""
    missing = {c for c in "".join(texts) if unicodedata.category(c) not in ("Cf", "Cc")}
    families = [_DEFAULT]
    missing -= _characters_in(findfont(_DEFAULT), missing)
    for family, file in _other_fonts() if missing else ():
        if found := _characters_in(file, missing):
            families.append(family)
            missing -= found
        if not missing:
            break
    return Lettering(families, missing)


def _characters_in(file: str, characters: set[str]) -> set[str]:
    try:
        font = get_font(file)
    except (OSError, RuntimeError):  # matplotlib's list may have a font that was since removed
        return set()
    return {character for character in characters if font.get_char_index(ord(character))}


def _other_fonts() -> Iterator[tuple[str, str]]:
    """The packaged font for Chinese, Japanese and Korean, then the machine's regular fonts."""
    yield _CJK, _packaged_font()
    for font in sorted(fontManager.ttflist, key=lambda font: font.name):
        regular = (font.style, font.weight) == ("normal", 400)
        if regular and not font.name.startswith(_PLACEHOLDERS):
            yield font.name, font.fname


@cache
def _packaged_font() -> str:
    file = str(files("noto_cjk_sans_jp_regular") / "NotoSansCJKjp-Regular.otf")
    fontManager.addfont(file)
    return file
