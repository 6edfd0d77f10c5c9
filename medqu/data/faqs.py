"""An answered FAQ, and a clinic's own table of them."""

from dataclasses import dataclass
from pathlib import Path

from storage.tables.reading import read_table

MAX_QUESTION = 400


@dataclass(frozen=True)
class Faq:
    """A question with its answer as its source wrote it, or with only a link to that."""

    question: str
    answer: str
    url: str
    source: str
    names: tuple[str, ...] = ()  # what it is about: its focus, then synonyms
    kind: str = ""  # MedQuAD's question type
    key: str = ""  # its name in published judgements


def read_own_faqs(path: Path) -> list[Faq]:
    """Columns `question` and `answer`; `url` and `source` are optional."""
    table = read_table(path, [("question", "faq"), "answer"])
    questions = table.filled("question" if "question" in table else "faq")
    table.refuse(
        questions.str.len() > MAX_QUESTION, f"keep a question to {MAX_QUESTION} characters"
    )
    urls = table.optional("url" if "url" in table else "link")
    table.refuse((table["answer"] == "") & (urls == ""), "there is no answer or url; add one")
    return list(map(Faq, questions, table["answer"], urls, table.optional("source", path.name)))
