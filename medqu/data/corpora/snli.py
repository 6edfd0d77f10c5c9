"""The Stanford Natural Language Inference corpus. Bowman et al. 2015; CC BY-SA 4.0."""

from medqu.data.corpora.local_corpora import LocalCorpus
from medqu.data.pairs import Corpus, Pair
from storage.tables.streaming import stream_records

_SNLI = LocalCorpus("SNLI", "snli", "https://nlp.stanford.edu/projects/snli/")


def read() -> Corpus:
    """The training split, without the pairs on which its annotators did not agree."""
    file = _SNLI.find("snli_1.0_train.jsonl", "snli_1.0_train.txt")
    pairs = [
        Pair(premise, hypothesis, label.lower() == "entailment")
        for premise, hypothesis, label in stream_records(
            file, ["sentence1", "sentence2", "gold_label"]
        )
        if label != "-"
    ]
    return Corpus("entailment", {"train": pairs})
