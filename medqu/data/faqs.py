"""An answered FAQ, and a clinic's own table of them."""

import html
import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from bs4 import BeautifulSoup

from storage.errors import InputError
from storage.tables.reading import Table, read_table

MAX_QUESTION = 400
_QUESTION, _ANSWER = ("question", "questions", "faq", "faqs"), ("answer", "answers")
_BLOCK_TAGS = "p div li tr h1 h2 h3 h4 h5 h6".split()
_OTHER_TAGS = (
    "a b i u s em strong small span font br hr img ul ol table thead tbody th td sub sup code pre "
    "blockquote section html body script style iframe o:p"
).split()
# Only known tags are HTML: "<70", "<your name>" and "<desk@clinic.org>" are text.
_TAG = rf"/?(?:{'|'.join(_BLOCK_TAGS + _OTHER_TAGS)})(?:\s*/?|\s+[\w-]+=[^<>]*)>"
_HTML_TAG = re.compile(f"<{_TAG}", re.IGNORECASE)
_OTHER_BRACKET = re.compile(f"<(?!{_TAG}|!--)", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w+;")


@dataclass(frozen=True)
class Faq:
    """A question with its answer as its source wrote it, or with only a link to that."""

    question: str
    answer: str
    url: str
    source: str
    names: tuple[str, ...] = ()  # the condition or drug that it is about, then synonyms
    kind: str = ""  # MedQuAD's question type
    id: str = ""  # from the user's table, or as in MedQuAD's published relevance judgements


def read_own_faqs(path: Path) -> list[Faq]:
    """Columns `question` and `answer`; `id`, `url` and `source` are optional."""
    table = read_table(path, [_QUESTION, _ANSWER])
    questions, answers = (_column(table, *names).map(plain_text) for names in (_QUESTION, _ANSWER))
    ids, urls = _column(table, "id", "faq_id"), _urls(table)

    unanswered = (answers == "") & (urls == "")
    headings = unanswered & ~questions.str.endswith("?")  # such as "Billing", above its FAQs
    table.refuse(unanswered & ~headings, "there is no answer or url; add one")
    wordless = ~questions.map(lambda question: any(map(str.isalnum, question))).astype(bool)
    table.refuse(~headings & wordless, "the question is empty; fill it in or remove the row")
    table.refuse(
        ~headings & (questions.str.len() > MAX_QUESTION),
        f"keep a question to {MAX_QUESTION} characters",
    )
    if headings.all():
        raise InputError(f"{table.name} has no row with an answer or url; add some.")
    rows = zip(questions, answers, urls, _column(table, "source"), ids, headings, strict=True)
    return [
        Faq(question, answer, url, source, id=faq_id)
        for question, answer, url, source, faq_id, heading in rows
        if not heading
    ]


def plain_text(cell: str) -> str:
    """A cell as a browser would show its HTML, with each link's address after its words."""
    if not _HTML_TAG.search(cell):
        return _ENTITY.sub(lambda entity: html.unescape(entity[0]), cell).strip()
    page = BeautifulSoup(_OTHER_BRACKET.sub("&lt;", cell), "html.parser")
    for power in page.find_all("sup"):
        power.insert(0, "^")  # or 10 to the 9th would read as 109
    for link in page.select("a[href]"):
        if link.get_text().strip() != link["href"]:
            link.append(f" ({link['href']})")
    for item in page.find_all("li"):
        item.insert(0, "- ")
    for table_cell in page.find_all(["td", "th"]):
        table_cell.append(" ")
    for block in page.find_all([*_BLOCK_TAGS, "br"]):
        block.insert(0, "\n")
        block.append("\n")
    lines = (" ".join(line.split()) for line in page.get_text().splitlines())
    return "\n".join(filter(None, lines))


def _column(table: Table, *names: str) -> "pd.Series[str]":
    """The first of these columns that the table has; blank cells if it has none."""
    return table.optional(table.header(*names) or names[0])


def _urls(table: Table) -> "pd.Series[str]":
    """The url column's hyperlink or text, else a hyperlink on the answer or the question."""
    header = table.header("url", "urls", "link", "links") or "url"
    urls = table.links(header)
    linked = [table.links(table.header(*names) or "") for names in (_ANSWER, _QUESTION)]
    for fallback in (table.optional(header), *linked):
        urls = urls.where(urls != "", fallback)
    return urls
