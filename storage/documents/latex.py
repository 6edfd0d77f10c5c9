"""Sections as LaTeX that pdflatex compiles, with booktabs tables that fit the page."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from pylatexenc.latexencode import UnicodeToLatexEncoder

from storage.documents.sections import Section

_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,amssymb,booktabs,graphicx}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\sloppy
\begin{document}"""
_NEEDS = (
    "% This section needs \\usepackage[T1]{fontenc} and \\usepackage{amssymb,booktabs,graphicx}.\n"
    "% If your template sets no font, add \\usepackage{ae,aecompl} for scalable ones."
)
_CELL_WIDTH = 28  # characters, after which a cell goes on in another line
_LINES_IN_A_TABLE = 40  # a longer one is cut into parts, each of which fits on a page
_COMMANDS = {
    '"': r"\textquotedbl{}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    "×": r"\ensuremath{\times}",  # \texttimes is a bitmap in a small TeX installation
}
_APOSTROPHE = re.compile(r"(?<=\w)'(?=\w)|(?<=s)'(?= )")
_MINUS = re.compile(r"(?<![^\s(\[])-(?=\d)")
# Latin, Greek, punctuation and common signs: what pdflatex has without further packages.
_TYPESET = re.compile(
    "[\xa1-\xb7\xb9-\u0125\u0131-\u0148\u0150-\u0165\u0168-\u017eΑ-ΡΣ-Ωα-ω–—‘’“”•…€™→←−≈≠≤≥]"
)
_ENCODER = UnicodeToLatexEncoder(replacement_latex_protection="braces")


def latex(title: str, sections: Sequence[Section], opening: str = "") -> str:
    """A whole document. `opening` is LaTeX for the pages before it, such as a `paper_section`."""
    blocks = [_PREAMBLE, *([opening, r"\clearpage"] if opening else [])]
    blocks.append(rf"\section*{{{_running_text(title)}}}")
    for section in sections:
        blocks.append(rf"\subsection*{{{_running_text(section.title)}}}")
        keep_with_table = r"\par\nopagebreak" if len(section.table) else ""
        blocks += [_paragraph(text) + keep_with_table for text in section.paragraphs]
        blocks += _records(section) if section.prose else (part for part, _ in _tabulars(section))
    return "\n\n".join([*blocks, r"\end{document}"]) + "\n"


def paper_section(title: str, paragraphs: Sequence[Section], tables: Sequence[Section]) -> str:
    """A section to input in a paper of one or two columns, with its tables as floats."""
    prefix = re.sub(r"[^a-z]+", "-", title.lower())
    blocks = [f"{_NEEDS}\n" + rf"\section{{{escape(title)}}}\label{{sec:{prefix}}}"]
    for section in paragraphs:
        text = _paragraph(" ".join(section.paragraphs))
        blocks.append(rf"\paragraph{{{escape(section.title)}.}} {text}")
    labels = [f"tab:{prefix}-{number}" for number in range(1, len(tables) + 1)]
    if tables:
        first, last = (rf"\ref{{{label}}}" for label in (labels[0], labels[-1]))
        blocks[-1] += f" See Table~{first}." if first == last else f" See Tables~{first}--{last}."
    for label, section in zip(labels, tables, strict=True):
        tabular, rows = next(_tabulars(section))
        caption = [f"{section.title}.", *section.paragraphs]
        if rows < len(section.table):
            caption.append(f"These are the first {rows:,} of {len(section.table):,} rows.")
        blocks.append(
            "\n".join(
                [
                    r"\begin{table*}[htbp]\centering",
                    tabular,
                    rf"\caption{{{_paragraph(' '.join(caption))}}}\label{{{label}}}",
                    r"\end{table*}",
                ]
            )
        )
    return "\n\n".join(blocks) + "\n"


def escape(text: str) -> str:
    """Text that prints as typed. A character with no glyph is shown by its code point."""
    escaped = "".join(map(_character, _printable(text)))
    return re.sub(r"([-,])(?=\1)", r"\1{}", escaped)  # or -- and ,, would become ligatures


def _printable(text: str) -> str:
    return "".join(
        character
        if " " <= character <= "~" or _TYPESET.match(character)
        else f"[U+{ord(character):04X}]"
        for character in " ".join(text.split())
    )


@cache
def _character(character: str) -> str:
    if character in _COMMANDS:
        return _COMMANDS[character]
    if character in "[*":  # after \\ these would be read as its options
        return f"{{{character}}}"
    return str(_ENCODER.unicode_to_latex(character))


def _paragraph(text: str) -> str:
    """Running text with real minus signs and apostrophes."""
    return _running_text(_APOSTROPHE.sub("’", _MINUS.sub("−", text)))


def _running_text(text: str) -> str:
    """Escaped text in which a very long word, such as a model's name, may break across lines."""
    return " ".join(
        r"\hspace{0pt plus 1pt}".join(map(escape, textwrap.wrap(word, 16)))
        if len(word) > _CELL_WIDTH
        else escape(word)
        for word in _printable(text).split()
    )


def _records(section: Section) -> Iterator[str]:
    """Rows of long texts as paragraphs, since a table's row cannot break across pages."""
    for row in section.table.to_numpy():
        fields = (
            rf"\textbf{{{escape(heading)}:}} "
            + r"\newline ".join(_running_text(line) for line in cell.splitlines() if line.strip())
            for heading, cell in zip(section.table.columns, row, strict=True)
            if cell.strip()
        )
        yield r"\newline ".join(fields)


def _tabulars(section: Section) -> Iterator[tuple[str, int]]:
    """The table in parts that each fit on a page, with their numbers of rows."""
    part: list[str] = []
    height = 0
    for cells in section.table.to_numpy():
        row, lines = _row(cells, section.labels)
        if part and height + lines > _LINES_IN_A_TABLE:
            yield _tabular(section, part), len(part)
            part, height = [], 0
        part.append(row)
        height += lines
    if part:
        yield _tabular(section, part), len(part)


def _tabular(section: Section, rows: list[str]) -> str:
    """A table that is scaled down only if it is wider than the text."""
    columns = "l" * section.labels + "r" * (len(section.table.columns) - section.labels)
    return "\n".join(
        [
            r"{\small\setlength{\tabcolsep}{4pt}%",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            _row(section.table.columns, section.labels)[0],
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}}}",
        ]
    )


def _row(cells: Iterable[str], labels: int) -> tuple[str, int]:
    """A row with its long cells wrapped, and its height in lines."""
    typeset, height = [], 1
    for n, cell in enumerate(cells):
        text = _printable(cell if n < labels else _MINUS.sub("−", cell))
        lines = [escape(line) for line in textwrap.wrap(text, _CELL_WIDTH)]
        if len(lines) > 1:
            start = rf"\begin{{tabular}}[t]{{@{{}}{'l' if n < labels else 'r'}@{{}}}}"
            lines, height = [start, r"\\".join(lines), r"\end{tabular}"], max(height, len(lines))
        typeset.append("".join(lines))
    return " & ".join(typeset) + r" \\", height
