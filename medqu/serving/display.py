"""The demo's results as HTML. Every text is escaped, and only web addresses become links."""

from collections.abc import Sequence
from html import escape

from medqu.answers.matching import AT_THE_LINK, NO_MATCH, Answer, Match
from medqu.text.support import support


def check_html(question: str, summary: str, probability: float | None) -> str:
    """The evidence for and against a summary."""
    found = support(question, summary)
    doubts = ["it has words that the question does not"] * bool(found.unsupported)
    doubts += ["the model itself doubts it"] * (probability is not None and probability < 0.5)
    verdict = f"<b>Check this summary: {' and '.join(doubts)}.</b> " if doubts else ""
    if probability is not None:
        verdict += f"The model's probability that the question entails it: {probability:.2f}."
    return (
        f"<p>{verdict}</p>"
        f"<p>Summary, unsupported words underlined: {_marked(summary, found.unsupported, 'u')}</p>"
        f"<p>Question, kept words highlighted: {_marked(question, found.kept, 'mark')}</p>"
    )


def _marked(text: str, spans: Sequence[tuple[int, int]], tag: str) -> str:
    parts, done = [], 0
    for start, end in spans:
        parts.append(f"{escape(text[done:start])}<{tag}>{escape(text[start:end])}</{tag}>")
        done = end
    return "".join(parts) + escape(text[done:])


def answer_html(answer: Answer) -> str:
    """The summary, the matches or the lack of any, and the fixed cautions."""
    matches = "".join(map(_match, answer.matches)) or f"<article><h3>{NO_MATCH}</h3></article>"
    return (
        f"<p><b>{answer.disclaimer}</b></p><p>Understood as: {escape(answer.summary)}</p>"
        f"{matches}<p>{escape(answer.collection)}</p>"
    )


def _match(match: Match) -> str:
    link = url = escape(match.url)
    if match.url.lower().startswith(("http://", "https://")):
        link = f'<a href="{url}" target="_blank" rel="noopener noreferrer">{url}</a>'
    text = escape(match.answer) or AT_THE_LINK
    return (
        f"<article><h3>{escape(match.question)}</h3>"
        f'<p class="source">Probability of entailment {match.probability:.2f} · '
        f'{escape(match.source)} {link}</p><p class="text" tabindex="0">{text}</p></article>'
    )
