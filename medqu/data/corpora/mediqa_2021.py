"""MEDIQA 2021 question summarization. Ben Abacha et al., BioNLP 2021; CC BY 4.0."""

from medqu.data.corpora.downloads import PublicFile
from medqu.data.pairs import Corpus, Pair
from storage.tables.reading import read_table

_WORKBOOK = PublicFile(
    "mediqa-2021",
    "abachaa/MEDIQA2021",
    "8d7fe20706dd6af0d089a0252a201c3da78ded8f",
    "Task1/MEDIQA2021-Task1-QuestionSummarization-ValidationSet.xlsx",
    "6be459891f12bb7d7812d0c2b243ad9e7ae0b178542bab8123a1130312154bb5",
)


def read() -> Corpus:
    """A dev split only: 50 questions that are longer than MeQSum's, summarized in free wording."""
    table = read_table(_WORKBOOK.fetch(), ["NLM Question", "Summary"])
    pairs = list(map(Pair, table["NLM Question"], table["Summary"]))
    return Corpus("summarization", {"dev": pairs})
