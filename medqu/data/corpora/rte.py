"""Recognizing Textual Entailment, as in GLUE (Wang et al. 2018). Its test labels are not public."""

from medqu.data.corpora.local_corpora import LocalCorpus
from medqu.data.pairs import Corpus, Pair
from storage.errors import InputError
from storage.tables.streaming import stream_records

_RTE = LocalCorpus("RTE", "rte", "https://dl.fbaipublicfiles.com/glue/data/RTE.zip")
_LABELS = {"entailment": True, "not_entailment": False}


def read() -> Corpus:
    """The training split."""
    file, pairs = _RTE.find("train.tsv"), []
    for premise, hypothesis, label in stream_records(file, ["sentence1", "sentence2", "label"]):
        if label.lower() not in _LABELS:
            raise InputError(f"{file} has the label '{label}'; use entailment or not_entailment.")
        pairs.append(Pair(premise, hypothesis, _LABELS[label.lower()]))
    return Corpus("entailment", {"train": pairs})
