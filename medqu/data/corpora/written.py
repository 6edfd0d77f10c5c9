"""Model-written training pairs, for the kinds of question that MeQSum has few of.

A language model wrote the questions, summaries and labels. No patient or clinician did.
"""

from pathlib import Path

from medqu.data.pairs import Corpus, Pair
from storage.tables.reading import read_table

_FILE = Path(__file__).with_name("model_written.tsv")
_LETTERS = Path(__file__).with_name("model_letters.tsv")


def read_summaries() -> Corpus:
    """Each question with its summary, and texts that have a notice in place of one."""
    return _summaries(_FILE)


def read_letters() -> Corpus:
    """Untidy messages like MeQSum's, summarized in the forms that its experts use."""
    return _summaries(_LETTERS)


def _summaries(file: Path) -> Corpus:
    table = read_table(file, ["question"])
    return Corpus("summarization", {"train": list(map(Pair, table["question"], table["summary"]))})


def read_entailment() -> Corpus:
    """Each question with an FAQ that answers it, if any does, and a similar one that does not."""
    table = read_table(_FILE, ["question"])
    pairs = [
        Pair(chq, faq, entails)
        for column, entails in (("entailed", True), ("not_entailed", False))
        for chq, faq in zip(table["question"], table[column], strict=True)
        if faq
    ]
    return Corpus("entailment", {"train": pairs})
