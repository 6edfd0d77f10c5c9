"""MedQuAD FAQs that were retrieved for MeQSum's questions, with a language model's grades.

No patient or clinician graded them. The file holds row numbers and keys, and no public text.
"""

from dataclasses import dataclass
from pathlib import Path

from medqu.data.corpora import medquad, meqsum
from medqu.data.faqs import Faq
from medqu.data.pairs import Corpus, Pair
from storage.tables.reading import read_table

_FILE = Path(__file__).with_name("model_graded.tsv")


@dataclass(frozen=True)
class GradedFaq:
    """0 is unrelated, 1 related, 2 a partial answer and 3 the answer, judged by the FAQ's question.

    Of grade 2, an overview is not entailed by a question on one aspect, nor an aspect by a request
    for an overview. That is how the experts labelled MEDIQA's RQE dev set.
    """

    split: str
    asked: Pair
    faq: Faq
    grade: int
    entailed: bool


def graded_faqs() -> list[GradedFaq]:
    """The graded FAQs for the questions in MeQSum's train and dev splits."""
    splits, faqs = meqsum.read().splits, {faq.id: faq for faq in medquad.read_faqs()}
    table = read_table(_FILE, ["split", "row", "faq", "grade", "entailed"])
    columns = table["split"], table["row"], table["faq"], table["grade"], table.truths("entailed")
    return [
        GradedFaq(split, splits[split][int(row)], faqs[key], int(grade), entailed)
        for split, row, key, grade, entailed in zip(*columns, strict=True)
    ]


def read() -> Corpus:
    """Pairs like those that `medqu answer` has to judge."""
    splits: dict[str, list[Pair]] = {}
    for graded in graded_faqs():
        pair = Pair(graded.asked.chq, graded.faq.question, graded.entailed)
        splits.setdefault(graded.split, []).append(pair)
    return Corpus("entailment", splits)
