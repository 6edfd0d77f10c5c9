"""XSum: news articles with summaries of one sentence. Narayan et al. 2018."""

from medqu.data.corpora.local_corpora import LocalCorpus
from medqu.data.pairs import Corpus, Pair
from storage.tables.streaming import stream_records

_XSUM = LocalCorpus("XSum", "xsum", "https://huggingface.co/datasets/EdinburghNLP/xsum")


def read() -> Corpus:
    """The training split, saved as JSON Lines."""
    rows = stream_records(_XSUM.find("train.jsonl"), ["document", "summary"])
    return Corpus("summarization", {"train": [Pair(text, summary) for text, summary in rows]})
