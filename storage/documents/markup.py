"""Sections as Markdown and as HTML. Every text is escaped, so it shows as it was typed."""

import html
import re
from collections.abc import Iterable, Sequence

from storage.documents.sections import Section

_LONG_CELL = 40  # characters, beyond which a page keeps the column wide
_LONG_LIST = 20  # rows of long texts, beyond which a page puts them in a box that scrolls
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]|~$<>&#]|^[-+](?=\s)|(?<=^\d)[.)](?=\s)")


def markdown(title: str, sections: Sequence[Section]) -> str:
    """A Markdown document with pipe tables."""
    blocks = [f"# {_markdown_text(title)}"]
    for section in sections:
        blocks += [f"## {_markdown_text(section.title)}", *map(_markdown_text, section.paragraphs)]
        if len(table := section.table):
            rule = ["---" if n < section.labels else "--:" for n in range(len(table.columns))]
            rows: list[Iterable[str]] = [table.columns, rule, *table.to_numpy()]
            blocks.append("\n".join(f"| {' | '.join(map(_markdown_text, r))} |" for r in rows))
    return "\n\n".join(blocks) + "\n"


def _markdown_text(text: str) -> str:
    return "<br>".join(_MARKDOWN_SYNTAX.sub(r"\\\g<0>", line) for line in text.splitlines())


def html_sections(sections: Iterable[Section]) -> str:
    """An HTML fragment."""
    parts = []
    for section in sections:
        if section.title:
            parts.append(f"<h3>{html.escape(section.title)}</h3>")
        parts += [f"<p>{html.escape(paragraph)}</p>" for paragraph in section.paragraphs]
        if len(table := section.table):
            body = "".join(_html_row("td", row, section) for row in table.to_numpy())
            kind = "scroll long-texts" if section.prose else "scroll"
            if section.prose and len(table) > _LONG_LIST:
                kind += " boxed"
                parts.append(f"<p>Scroll inside the box to see all {len(table):,} rows.</p>")
            parts.append(
                f'<div class="{kind}"><table aria-label="{html.escape(section.title)}"><thead>'
                f"{_html_row('th', table.columns, section)}</thead>"
                f"<tbody>{body}</tbody></table></div>"
            )
    return f'<div class="report">{"".join(parts)}</div>'


def _html_row(tag: str, cells: Iterable[object], section: Section) -> str:
    shown = []
    for n, (heading, cell) in enumerate(zip(section.table.columns, map(str, cells), strict=True)):
        words = "words long" if len(cell) > _LONG_CELL else "words"
        kind = words if n < section.labels else "number"
        # A narrow page stacks a row's long texts, each after its heading.
        label = f' data-heading="{html.escape(heading)}"' if section.prose else ""
        shown.append(f'<{tag} class="{kind}"{label}>{html.escape(cell)}</{tag}>')
    return f"<tr>{''.join(shown)}</tr>"
