"""Sections as a LaTeX document that pdflatex compiles, with booktabs tables to copy out."""

import re
from collections.abc import Iterable, Sequence

from pylatexenc.latexencode import UnicodeToLatexEncoder

from storage.documents.sections import Section

_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[margin=1.5cm]{geometry}
\usepackage{amsmath,amssymb,booktabs,longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\setlength{\tabcolsep}{4pt}
\begin{document}"""
_ASCII_AS_TYPED = {'"': r"\textquotedbl{}", "'": r"\textquotesingle{}", "`": r"\textasciigrave{}"}
# Latin, Greek, punctuation and common signs: what pdflatex has without further packages.
_TYPESET = re.compile(
    "[\xa1-\u0125\u0131-\u0148\u0150-\u0165\u0168-\u017eΑ-ΡΣ-Ωα-ω–—‘’“”•…€™→←−≈≠≤≥]"
)
_ENCODER = UnicodeToLatexEncoder(replacement_latex_protection="braces")


def latex(title: str, sections: Sequence[Section]) -> str:
    """The whole report."""
    blocks = [_PREAMBLE, rf"\section*{{{escape(title)}}}"]
    for section in sections:
        blocks += [rf"\subsection*{{{escape(section.title)}}}", *map(escape, section.paragraphs)]
        if section.prose:  # a table's row cannot break across pages, and a question may need to
            for row in section.table.to_numpy():
                cells = zip(section.table.columns, row, strict=True)
                blocks.append(" ".join(rf"\textbf{{{h}:}} {escape(c)}" for h, c in cells if c))
        elif len(section.table):
            blocks.append(_tabular(section))
    return "\n\n".join([*blocks, r"\end{document}"]) + "\n"


def escape(text: str) -> str:
    """Text that prints as typed. A character with no glyph is shown by its code point."""
    escaped = "".join(map(_character, " ".join(text.split())))
    return re.sub(r"([-,])(?=\1)", r"\1{}", escaped)  # or -- and ,, would become ligatures


def _character(character: str) -> str:
    if character in _ASCII_AS_TYPED:
        return _ASCII_AS_TYPED[character]
    if character in "[*":  # after \\ these would be read as its options
        return f"{{{character}}}"
    if " " <= character <= "~" or _TYPESET.match(character):
        return str(_ENCODER.unicode_to_latex(character))
    return f"{{[}}U+{ord(character):04X}]"


def _tabular(section: Section) -> str:
    table = section.table
    kind = "tabular" if len(table) <= 40 else "longtable"
    columns = "l" * section.labels + "r" * (len(table.columns) - section.labels)
    return "\n".join(
        [
            rf"{{\small\begin{{{kind}}}{{{columns}}}",
            r"\toprule",
            _row(table.columns),
            r"\midrule",
            *map(_row, table.to_numpy()),
            r"\bottomrule",
            rf"\end{{{kind}}}}}",
        ]
    )


def _row(cells: Iterable[str]) -> str:
    return " & ".join(map(escape, cells)) + r" \\"
