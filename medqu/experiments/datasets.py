"""A data set that an experiment is run on: a public one, or a user's table."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from random import Random

import pandas as pd

from medqu.data.corpora.own_table import UNSPLIT
from medqu.data.corpora.registry import READERS, read_corpus
from medqu.data.overlap import without
from medqu.data.pairs import SPLITS, Corpus, Pair
from medqu.data.splitting import seeded_splits
from storage.errors import InputError
from storage.near_duplicates import QuestionIndex
from storage.tables.writing import write_table


@dataclass(frozen=True)
class Dataset:
    """`source` is what a recipe calls it."""

    name: str
    source: str
    corpus: Corpus

    def scored_pairs(self, split: str, most: int | None) -> list[Pair]:
        """Dev gives up the questions that another split has. Test gives up none."""
        splits = self.corpus.splits
        pairs = splits[split]
        if split == "dev":
            pairs = without(pairs, QuestionIndex(p.chq for p in splits["train"] + splits["test"]))
        return Random(0).sample(pairs, most) if most and most < len(pairs) else pairs


def open_dataset(source: str, output: Path) -> Dataset:
    """A table is split if need be, and copied under a name that changes when its pairs do."""
    corpus, public = read_corpus(source), source.lower() in READERS
    if UNSPLIT in corpus.splits:
        corpus = Corpus(corpus.task, seeded_splits(corpus.splits[UNSPLIT]))
    if absent := [split for split in SPLITS if not corpus.splits.get(split)]:
        raise InputError(
            f"{source} has no {absent[0]} pairs; use a data set with all three splits."
        )
    if public:
        return Dataset(source.lower(), source.lower(), corpus)
    rows = [(split, p.chq, p.faq, p.entails) for split in SPLITS for p in corpus.splits[split]]
    table = pd.DataFrame(rows, columns=["split", "chq", "faq", "entails"])
    if corpus.task == "summarization":
        table = table.drop(columns="entails").rename(columns={"faq": "summary"})
    copy = (
        output.resolve() / "data" / f"{hashlib.sha256(repr(rows).encode()).hexdigest()[:12]}.jsonl"
    )
    copy.parent.mkdir(parents=True, exist_ok=True)
    write_table(table, copy)
    return Dataset(Path(source).name, str(copy), corpus)
