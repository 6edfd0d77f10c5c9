"""MEDIQA 2019 question answering. Ben Abacha, Shivade and Demner-Fushman, BioNLP 2019.

The training questions are LiveQA's test questions.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

from medqu.data.corpora.mediqa_rqe import task_file
from medqu.data.pairs import Corpus, Pair

_FILES = {
    "train": (
        "TrainingSet1-LiveQAMed",
        "351d60adbaa6c33f2d26e9dbe511117dc43bcd6a4074095daecc34d179f2c0f2",
    ),
    "dev": ("ValidationSet", "d27b9a2084e42d2d5dc5b4a4236bc3f967683da338e188001610d1857f26aa18"),
}
_MAX_ANSWER_WORDS = 80  # a whole answer often exceeds BERT's input length


@dataclass(frozen=True)
class GradedAnswer:
    """Graded by experts from 0 (incorrect) to 3 (excellent)."""

    question: str
    text: str
    url: str
    grade: int


def graded_answers(split: str) -> Iterator[GradedAnswer]:
    name, sha256 = _FILES[split]
    file = task_file("mediqa-qa", f"MEDIQA_Task3_QA/MEDIQA2019-Task3-QA-{name}.xml", sha256)
    for question in ElementTree.parse(file).iter("Question"):
        for answer in question.iter("Answer"):
            yield GradedAnswer(
                question.findtext("QuestionText", "").strip(),
                answer.findtext("AnswerText", ""),
                answer.findtext("AnswerURL", ""),
                int(answer.attrib["ReferenceScore"]) - 1,
            )


def read() -> Corpus:
    """Each question with the opening of an answer, which counts as entailed if it is correct."""
    splits = {
        split: [
            Pair(
                answer.question,
                " ".join(answer.text.split()[:_MAX_ANSWER_WORDS]),
                answer.grade >= 2,
            )
            for answer in graded_answers(split)
        ]
        for split in _FILES
    }
    return Corpus("entailment", splits)
