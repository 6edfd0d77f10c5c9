"""TREC 2017 LiveQA: 104 consumer questions with summaries. Ben Abacha et al., TREC 2017."""

from xml.etree import ElementTree

from medqu.data.corpora.downloads import PublicFile
from medqu.data.pairs import Corpus, Pair

QUESTIONS = PublicFile(
    "liveqa",
    "abachaa/LiveQA_MedicalTask_TREC2017",
    "3f5a42ccbaa0b8ff1c665a6dc23785740ab0f09f",
    "TestDataset/TREC-2017-LiveQA-Medical-Test-Questions-w-summaries.xml",
    "f6384fcf03e9b1bd0d9a15f6ea1a1aafc9491082e63fef0922ae2d6bc451805b",
)


def read() -> Corpus:
    """A test split only."""
    pairs = [
        Pair(
            f"SUBJECT: {question.findtext('.//SUBJECT', '').strip()}\n"
            f"MESSAGE: {question.findtext('.//MESSAGE', '').strip()}",
            question.findtext("NLM-Summary", "").strip(),
        )
        for question in ElementTree.parse(QUESTIONS.fetch()).iter("NLM-QUESTION")
    ]
    return Corpus("summarization", {"test": pairs})
