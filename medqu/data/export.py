"""A corpus as a table."""

import pandas as pd

from medqu.data.corpora.registry import read_split
from storage.errors import InputError
from storage.tables.reading import Table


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
