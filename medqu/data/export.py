"""A corpus as a table."""

from pathlib import Path

import pandas as pd

from medqu.data.corpora.registry import read_split
from storage.errors import InputError
from storage.tables.reading import Table


def split_table(dataset: str, split: str | None = None) -> pd.DataFrame:
    """Every pair of a split, in its published order, with an id such as meqsum-test-1."""
    task, split, pairs = read_split(dataset, split)
    ids = [f"{Path(dataset).stem.lower()}-{split}-{n}" for n in range(1, len(pairs) + 1)]
    chqs, faqs = [pair.chq for pair in pairs], [pair.faq for pair in pairs]
    if task == "summarization":
        return pd.DataFrame({"id": ids, "question": chqs, "reference": faqs})
    labels = [pair.entails for pair in pairs]
    return pd.DataFrame({"id": ids, "chq": chqs, "faq": faqs, "entails": labels})


def dataset_table(dataset: str, sample: int | None = None, seed: int = 0) -> Table:
    """A data set's test questions, or a seeded sample of them, as a table for a study."""
    task, _, pairs = read_split(dataset)
    references = [pair.faq if task == "summarization" else "" for pair in pairs]
    rows = {"dataset": dataset, "question": [pair.chq for pair in pairs], "reference": references}
    frame = pd.DataFrame(rows, index=range(2, len(pairs) + 2)).drop_duplicates("question")
    if sample is not None:
        if not 1 <= sample <= len(frame):
            raise InputError(f"The sample must be between 1 and the {len(frame)} questions.")
        frame = frame.sample(sample, random_state=seed).sort_index()
    return Table(dataset, frame)
