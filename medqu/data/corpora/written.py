"""Model-written training data, for the kinds of message that MeQSum has few of.

A language model wrote the messages, summaries and labels. No patient or clinician did.
"""

from pathlib import Path

from medqu.data.pairs import Corpus, Pair
from storage.tables.reading import Table, read_table

_FOLDER = Path(__file__).with_name("model_written")
MESSAGES = ("messages", "more_messages")  # only the first has urgency labels


def read_summaries(*names: str) -> Corpus:
    """Each question of these files with its summary, or with a notice in place of one."""
    pairs = [
        Pair(question, summary)
        for table in map(_table, names)
        for question, summary in zip(table["question"], table["summary"], strict=True)
    ]
    return Corpus("summarization", {"train": pairs})


def read_entailment(*names: str, max_words: int = 1000) -> Corpus:
    """Each question with an FAQ that answers it, if any does, and a similar one that does not."""
    pairs = [
        Pair(chq, faq, entails)
        for table in map(_table, names)
        for column, entails in (("entailed", True), ("not_entailed", False))
        for chq, faq in zip(table["question"], table[column], strict=True)
        if faq and len(chq.split()) <= max_words
    ]
    return Corpus("entailment", {"train": pairs})


def read_near_misses() -> Corpus:
    """The shorter messages with their two FAQs. Dev is other messages, to calibrate on."""
    names = {"train": MESSAGES, "dev": ("dev_messages",)}
    splits = {
        split: read_entailment(*files, max_words=90).splits["train"]
        for split, files in names.items()
    }
    return Corpus("entailment", splits)


def read_urgency() -> list[tuple[str, str]]:
    """Messages with their labels: `routine`, `emergency`, `self_harm`, `unclear` or none."""
    tables = map(_table, ("urgency", "messages"))
    return [row for t in tables for row in zip(t["question"], t["urgency"], strict=True)]


def _table(name: str) -> Table:
    return read_table(_FOLDER / f"{name}.tsv", ["question"])
