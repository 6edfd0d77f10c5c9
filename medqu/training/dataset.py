"""A recipe's data: read, split, cleared of test overlap, and augmented for each epoch."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import TypeVar

from medqu.data import augmentation
from medqu.data.corpora.own_table import UNSPLIT
from medqu.data.corpora.registry import read_corpus
from medqu.data.hard_negatives import hard_entailment_from_summaries
from medqu.data.overlap import protected_questions, without
from medqu.data.pairs import Corpus, Pair, Task
from medqu.data.splitting import train_and_dev
from medqu.notices import NOTICES
from medqu.text.near_duplicates import QuestionIndex
from medqu.text.tokens import Tokenizing
from medqu.training.recipe import Data
from storage.errors import InputError

Sizes = dict[str, str | int]
Drawn = TypeVar("Drawn")


@dataclass(frozen=True)
class Split:
    """The pairs of one split, by the task they were published for."""

    summaries: list[Pair]
    entailment: list[Pair]

    def augmented(self, data: Data, rng: Random, rqe: bool, other: Sequence[Pair] = ()) -> "Split":
        """Pairs for both tasks: the other task's are derived from these, or drawn from `other`."""
        if not self.summaries:
            derived = draw(other, len(self.entailment), rng)
            derived = derived or augmentation.summaries_from_entailment(self.entailment, rng)
            return Split(derived, self.entailment if rqe else [])
        if not rqe:
            return Split(self.summaries, [])
        hard = data.negatives == "hard"
        derive = hard_entailment_from_summaries if hard else augmentation.entailment_from_summaries
        questions = [pair for pair in self.summaries if pair.faq not in NOTICES]
        derived = draw(other, len(questions), rng) or derive(questions, rng)
        return Split(self.summaries, self.entailment + derived)


def draw(pool: Sequence[Drawn], count: int, rng: Random) -> list[Drawn]:
    """Sample `count` items, repeating none until all are used. An empty pool gives none."""
    if not pool:
        return []
    return [*pool] * (count // len(pool)) + rng.sample(pool, count % len(pool))


@dataclass(frozen=True)
class Dataset:
    """Training and dev pairs, and a count of what was left out of each source."""

    train: Split
    dev: Split
    sizes: list[Sizes]
    auxiliary: Mapping[str, list[Pair]] = field(repr=False)  # by the setting that names each set

    def digest(self) -> str:
        """Changes if any pair does."""
        text = repr(self) + "".join(map(repr, self.auxiliary.items()))
        return hashlib.sha256(text.encode()).hexdigest()


def read_dataset(data: Data, tokenizer: Tokenizing, seed: int) -> Dataset:
    """Read a recipe's data. Protected questions are removed, and training questions from dev."""
    corpora = {source: _split(source, data, seed) for source in (*data.train, *data.dev)}
    protected = protected_questions(data.protected)
    sizes: list[Sizes] = []

    def usable(source: str, split: str, pairs: list[Pair], excluded: QuestionIndex) -> list[Pair]:
        distinct = without(pairs, excluded)
        kept = [pair for pair in distinct if _fits(pair, tokenizer)]
        limit = data.dev_limit if split == "dev" else data.limit
        used = Random(seed).sample(kept, limit) if limit and limit < len(kept) else kept
        sizes.append(
            {
                "source": source,
                "split": split,
                "used": len(used),
                "overlapping": len(pairs) - len(distinct),
                "empty_or_too_long": len(distinct) - len(kept),
            }
        )
        return used

    def gather(split: str, sources: Sequence[str], excluded: list[str]) -> Split:
        index = QuestionIndex(excluded)
        tasks: dict[Task, list[Pair]] = {"summarization": [], "entailment": []}
        for source in sources:
            if pairs := corpora[source].splits.get(split):
                tasks[corpora[source].task] += usable(source, split, pairs, index)
        if not any(tasks.values()):
            raise InputError(f"No {split} pairs are left; add rows or name another data set.")
        return Split(tasks["summarization"], tasks["entailment"])

    # A table's own test rows are protected too.
    protected += [
        pair.chq for source in data.train for pair in corpora[source].splits.get("test", [])
    ]
    train = gather("train", data.train, protected)
    trained = [pair.chq for pair in train.summaries + train.entailment]
    dev, auxiliary = gather("dev", list(corpora), protected + trained), {}
    for role, source in data.auxiliary.items():
        held_out = QuestionIndex(protected + [pair.chq for pair in dev.summaries + dev.entailment])
        labelled = role == "question_answering" or (role == "other_task" and bool(train.summaries))
        auxiliary[role] = usable(source, role, _auxiliary_pairs(source, labelled), held_out)
        if not auxiliary[role]:
            raise InputError(f"No pairs of {source} are left for {role}; name another data set.")
    return Dataset(train, dev, sizes, auxiliary)


def _auxiliary_pairs(source: str, labelled: bool) -> list[Pair]:
    """A task that generates text learns from entailed pairs only."""
    corpus = read_corpus(source)
    if labelled and corpus.task != "entailment":
        raise InputError(f"{source} has no true and false pairs; name a data set that has.")
    pairs = corpus.splits.get("train") or corpus.splits.get(UNSPLIT, [])
    return [pair for pair in pairs if labelled or pair.entails]


def _split(source: str, data: Data, seed: int) -> Corpus:
    """A table with no split column is all dev if named as dev, else a tenth of it is."""
    corpus = read_corpus(source)
    pairs = corpus.splits.get(UNSPLIT)
    if pairs is None:
        return corpus
    if source not in data.train:
        return Corpus(corpus.task, {"dev": pairs})
    return Corpus(corpus.task, train_and_dev(pairs, seed))


def _fits(pair: Pair, tokenizer: Tokenizing) -> bool:
    try:
        tokenizer.pair(pair.chq, pair.faq)
    except InputError:
        return False
    return True
