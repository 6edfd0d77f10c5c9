"""The FAQ ranker's training data. A language model wrote and graded all of it.

| File | Holds |
|---|---|
| medquad_grades.tsv | Grades of MedQuAD's FAQs for questions, as row numbers and ids |
| questions.tsv | Everyday questions, and some that MedQuAD cannot answer |
| clinic_faqs.tsv, clinic_messages.tsv | Four imagined clinics' FAQs, and messages sent to them |
| question_types.tsv | Ways to ask each type of question |

The imagined clinics' answers are test material, not medical advice.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from medqu.data.corpora import covid_faq, k_qa, medication_qa, meqsum
from medqu.data.faqs import Faq
from storage.tables.reading import Table, read_table

OTHERS = "*"  # in place of an id, it grades every FAQ that has no grade of its own
USEFUL, BEST = 2, 3
_QUESTIONS: dict[str, Callable[[], list[str]]] = {
    "k-qa-dev": partial(k_qa.read_questions, "dev"),
    "medication-qa": medication_qa.read_questions,
    "meqsum-dev": lambda: [pair.chq for pair in meqsum.read().splits["dev"]],
    "written": lambda: _table("questions")["question"].tolist(),
}
_DEV_EVERY = 4  # rows


@dataclass(frozen=True)
class GradedQuestion:
    """Grades by FAQ id: 0 unrelated or misleading, 1 related, 2 a partial answer, 3 the answer."""

    source: str
    text: str
    grades: Mapping[str, int]

    def grade(self, faq: Faq) -> int | None:
        """None if the FAQ was not graded for this question."""
        return self.grades.get(faq.id, self.grades.get(OTHERS))


def medquad_questions(split: str) -> list[GradedQuestion]:
    """The questions of `train` or `dev`, with their grades of MedQuAD's FAQs."""
    table, grades = _table("medquad_grades"), dict[tuple[str, int], dict[str, int]]()
    columns = (table[name] for name in ("source", "row", "faq", "grade"))
    for source, row, faq_id, grade in zip(*columns, strict=True):
        grades.setdefault((source, int(row)), {})[faq_id] = int(grade)
    texts = {source: read() for source, read in _QUESTIONS.items()}
    return [
        GradedQuestion(source, texts[source][row], own)
        for (source, row), own in grades.items()
        if split == ("train" if row % _DEV_EVERY else "dev")
    ]


def labelled_tables(split: str) -> list[tuple[list[Faq], list[GradedQuestion]]]:
    """Each table of FAQs with its messages in the split. Only covid-faq has a `test` split."""
    faqs, messages = _table("clinic_faqs").frame, _table("clinic_messages").frame
    tables = []
    for name, sent in messages[messages["split"] == split].groupby("table", sort=False):
        rows = faqs.loc[faqs["table"] == name, ["question", "answer", "id"]].to_numpy()
        own = [Faq(question, answer, "", "", id=faq_id) for question, answer, faq_id in rows]
        labels = zip(sent["question"], sent["faq_id"], strict=True)
        tables.append((own, [_labelled(str(name), *label) for label in labels]))
    rewordings = [_labelled("covid-faq", *label) for label in covid_faq.read_rewordings(split)]
    return [*tables, (covid_faq.read_reworded_faqs(), rewordings)]


def type_templates() -> list[tuple[str, set[str]]]:
    """Questions with gaps to fill, such as {condition} or {drug}, and the types of each."""
    table = _table("question_types")
    return list(
        zip(table["template"], (set(types.split()) for types in table["types"]), strict=True)
    )


def _labelled(source: str, text: str, faq_id: str) -> GradedQuestion:
    return GradedQuestion(source, text, {OTHERS: 0, faq_id: BEST} if faq_id else {OTHERS: 0})


def _table(name: str) -> Table:
    return read_table(Path(__file__).with_name(f"{name}.tsv"))
