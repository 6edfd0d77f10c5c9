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
from medqu.text.near_duplicates import QuestionIndex
from storage.errors import InputError
from storage.tables.writing import write_table

# A public sample takes the place of a data set that the user has not downloaded.
SAMPLE_OF = {"icliniq-sample": "icliniq"}


@dataclass(frozen=True)
class Dataset:
    """A corpus with its display name, and the `source` name or path that a recipe loads it by."""

    name: str
    source: str
    corpus: Corpus

    @property
    def paper_name(self) -> str:
        """The papers' data set that this one is, or is a sample of."""
        return SAMPLE_OF.get(self.name, self.name)

    def scored_pairs(self, split: str, limit: int | None) -> list[Pair]:
        """Up to `limit` pairs to score. Dev excludes questions that overlap train or test."""
        splits = self.corpus.splits
        pairs = splits[split]
        if split == "dev":
            pairs = without(pairs, QuestionIndex(p.chq for p in splits["train"] + splits["test"]))
        return Random(0).sample(pairs, limit) if limit and limit < len(pairs) else pairs


def open_dataset(source: str, output: Path) -> Dataset:
    """Open a data set. Unless it is public and already split, save a split copy under `output`."""
    corpus, public = read_corpus(source), source.lower() in READERS
    has_own_splits = UNSPLIT not in corpus.splits
    if not has_own_splits:
        corpus = Corpus(corpus.task, seeded_splits(corpus.splits[UNSPLIT]))
    if absent := [split for split in SPLITS if not corpus.splits.get(split)]:
        raise InputError(
            f"{source} has no {absent[0]} pairs; use a data set with all three splits."
        )
    if public and has_own_splits:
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
    return Dataset(source.lower() if public else Path(source).name, str(copy), corpus)
