"""What the benchmark times: LiveQA questions, which nothing was tuned on."""

from random import Random

import numpy as np

from medqu.data.augmentation import entailment_from_summaries
from medqu.data.corpora.registry import read_split
from medqu.data.pairs import Pair


def bench_pairs(task: str, count: int) -> list[Pair]:
    """Questions spread evenly from the shortest to the longest."""
    by_length = sorted(read_split("liveqa")[2], key=lambda pair: len(pair.chq))
    pairs = [by_length[round(n)] for n in np.linspace(0, len(by_length) - 1, count)]
    return pairs if task == "summary" else entailment_from_summaries(pairs, Random(0))
