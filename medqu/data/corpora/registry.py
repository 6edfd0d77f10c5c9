"""Corpora by name. A new one is one reader and one entry here."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from medqu.data.corpora import (
    forums,
    graded,
    liveqa,
    meddialog,
    mediqa_2021,
    mediqa_qa,
    mediqa_rqe,
    meqsum,
    own_table,
    quora,
    rte,
    snli,
    squad,
    written,
    xsum,
)
from medqu.data.pairs import Corpus, Pair, Task
from storage.errors import InputError, listing

READERS: dict[str, Callable[[], Corpus]] = {
    "meqsum": meqsum.read,
    "mediqa-rqe": mediqa_rqe.read,
    "liveqa": liveqa.read,
    "mediqa-2021": mediqa_2021.read,
    "icliniq-sample": forums.read_icliniq_sample,
    "written-summaries": partial(written.read_summaries, "questions"),
    "written-letters": partial(written.read_summaries, "letters"),
    "written-rqe": partial(written.read_entailment, "questions"),
    "written-messages": partial(written.read_summaries, *written.MESSAGES),
    "written-near-misses": written.read_near_misses,
    "graded-faqs": graded.read,
    "healthcaremagic": meddialog.read_healthcaremagic,
    "icliniq": meddialog.read_icliniq,
    "clinical": mediqa_rqe.read_clinical,
    "quora": quora.read,
    "rte": rte.read,
    "xsum": xsum.read,
    "snli": snli.read,
    "squad": squad.read_squad,
    "xquad": squad.read_xquad,
    "mediqa-qa": mediqa_qa.read,
}


def read_corpus(source: str) -> Corpus:
    """A known corpus by name, or a user's table by path."""
    if source.lower() in READERS:
        return READERS[source.lower()]()
    if not Path(source).suffix:
        names = listing(READERS, most=30)
        raise InputError(f"There is no data set '{source}'; use {names} or a file.")
    return own_table.read(Path(source))


def read_split(source: str, split: str | None = None) -> tuple[Task, str, list[Pair]]:
    """One split with its task and name: by default test, or the whole of a set for scoring only."""
    corpus = read_corpus(source)
    names = list(corpus.splits)
    split = split or (names[0] if names in ([own_table.UNSPLIT], ["dev"]) else "test")
    if split not in corpus.splits:
        raise InputError(f"{source} has no split '{split}'; use {listing(corpus.splits)}.")
    return corpus.task, split, corpus.splits[split]
