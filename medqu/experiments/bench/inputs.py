"""What the benchmark times: real iCliniq messages of 20 to 300 words."""

from random import Random

import numpy as np

from medqu.data.augmentation import entailment_from_summaries
from medqu.data.corpora.registry import read_split
from medqu.data.pairs import Pair

_WORDS = range(20, 301)


def bench_pairs(task: str, count: int) -> list[Pair]:
    """Messages at even ranks of length, from the shortest to the longest."""
    usable = [pair for pair in read_split("icliniq-sample")[2] if _words(pair) in _WORDS]
    by_length = sorted(usable, key=_words)
    pairs = [by_length[round(n)] for n in np.linspace(0, len(by_length) - 1, count)]
    return pairs if task == "summary" else entailment_from_summaries(pairs, Random(0))


def _words(pair: Pair) -> int:
    return len(pair.chq.split())
