"""The demo's results as HTML. Every text is escaped, and only web addresses become links."""

import html
from collections.abc import Mapping, Sequence

from medqu.answers.matching import AT_THE_LINK, NO_MATCH, Answer, Match
from medqu.inference.row_notes import SummaryRow, VerdictRow
from medqu.text.support import support

BLINDED = (
    "A blinded study of this app's models is open. Until it closes, each summary comes from one "
    "of them, unnamed, and without the usual warning when it may be wrong."
)


def escape(text: str) -> str:
    """Text as HTML. Half an emoji, which a cut paste can leave, could not be sent back."""
    return html.escape(text.encode(errors="replace").decode())


def paragraph(kind: str, text: str) -> str:
    """A line in one of site.css's styles, or nothing for no text."""
    role = ' role="alert"' if kind in ("urgent", "error") else ""
    return f'<p class="{kind}"{role}>{escape(text)}</p>' if text else ""


def summaries_html(question: str, rows: Mapping[str, SummaryRow]) -> str:
    """Each summary under its label, and the message with the words that the first one kept."""
    cards = "".join(
        f"<article>{paragraph('label', label)}{paragraph('summary', row.summary or row.note)}"
        f"{paragraph('warning', row.warning)}</article>"
        for label, row in rows.items()
    )
    kept = support(question, next(iter(rows.values())).summary).kept
    if not kept:
        return f'<div class="cards">{cards}</div>'
    return (
        f'<div class="cards">{cards}</div>'
        f"{paragraph('label', 'The message, with the words that the summary kept')}"
        f'<p class="text">{_marked(question, kept)}</p>'
    )


def verdict_html(row: VerdictRow) -> str:
    """Yes or no, and then the probability."""
    if row.note:
        return f"<article>{paragraph('summary', row.note)}</article>"
    verdict = "Yes, this FAQ answers it." if row.entails else "No, this FAQ does not answer it."
    probability = f"Probability that it does: {row.probability:.2f}"
    return f"<article>{paragraph('summary', verdict)}{paragraph('label', probability)}</article>"


def answer_html(answer: Answer) -> str:
    """How the question was understood, the matches or the lack of any, and the fixed cautions."""
    matches = "".join(map(_match_html, answer.matches))
    return (
        paragraph("text", f"Understood as: {answer.summary}")
        + paragraph("warning", answer.warning)
        + (matches or f"<article>{paragraph('summary', NO_MATCH)}</article>")
        + paragraph("label", f"{answer.disclaimer} {answer.collection}")
    )


def _match_html(match: Match) -> str:
    link = url = escape(match.url)
    if match.url.lower().startswith(("http://", "https://")):
        link = f'<a href="{url}" target="_blank" rel="noopener noreferrer">{url}</a>'
    about = [escape(match.source), link, f"probability of a match {match.probability:.2f}"]
    return (
        f"<article><h3>{escape(match.question)}</h3>{_answer_text(match)}"
        f'<p class="label">{" · ".join(filter(None, about))}</p></article>'
    )


def _answer_text(match: Match) -> str:
    """A long answer opens at its passage, unchanged, and unfolds to the whole text."""
    text = match.answer
    if match.passage in ("", text):
        return paragraph("text", text or AT_THE_LINK)
    start = text.index(match.passage)
    end = start + len(match.passage)
    before, after = ("… " if start else ""), (" …" if end < len(text) else "")
    return (
        f'<p class="text passage">{before}{escape(match.passage)}{after}</p>'
        "<details><summary>The whole answer</summary>"
        f'<p class="text">{_marked(text, [(start, end)])}</p></details>'
    )


def _marked(text: str, spans: Sequence[tuple[int, int]]) -> str:
    parts, done = [], 0
    for start, end in spans:
        parts.append(f"{escape(text[done:start])}<mark>{escape(text[start:end])}</mark>")
        done = end
    return "".join(parts) + escape(text[done:])
