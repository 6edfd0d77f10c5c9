"""A recipe's data: read, split, guarded against overlap, and augmented for each epoch."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from medqu.data import augmentation
from medqu.data.corpora import read_corpus
from medqu.data.hard_negatives import hard_entailment_from_summaries
from medqu.data.overlap import protected_questions, without
from medqu.data.own_table import UNSPLIT
from medqu.data.pairs import Corpus, Pair, Task
from medqu.tokens import QuestionTokenizer
from medqu.training.recipe import Data
from storage.errors import InputError
from storage.near_duplicates import QuestionIndex, words

_DEV_SHARE = 0.1


@dataclass(frozen=True)
class Split:
    """The pairs of one split, by the task they were published for."""

    summaries: list[Pair]
    entailment: list[Pair]

    def augmented(self, data: Data, rng: Random, rqe: bool) -> "Split":
        """Pairs for both tasks, each made from the other's where need be."""
        if not self.summaries:
            made = augmentation.summaries_from_entailment(self.entailment, rng)
            return Split(made, self.entailment if rqe else [])
        if not rqe:
            return Split(self.summaries, [])
        hard = data.negatives == "hard"
        derive = hard_entailment_from_summaries if hard else augmentation.entailment_from_summaries
        return Split(self.summaries, self.entailment + derive(self.summaries, rng))


@dataclass(frozen=True)
class Dataset:
    """Training and dev pairs, and a count of what was left out of each source."""

    train: Split
    dev: Split
    sizes: list[dict[str, str | int]]


def read_dataset(data: Data, tokenizer: QuestionTokenizer, seed: int) -> Dataset:
    """Protected questions leave both splits; a question that both splits have leaves dev."""
    corpora = {source: _split(source, data, seed) for source in (*data.train, *data.dev)}
    protected = protected_questions(data.protected)
    sizes: list[dict[str, str | int]] = []

    def gather(split: str, sources: Sequence[str], barred: list[str], limit: int | None) -> Split:
        index = QuestionIndex(barred)
        tasks: dict[Task, list[Pair]] = {"summarization": [], "entailment": []}
        for source in sources:
            if pairs := corpora[source].splits.get(split):
                guarded = without(pairs, index)
                kept = [pair for pair in guarded if _fits(pair, tokenizer)]
                used = Random(seed).sample(kept, limit) if limit and limit < len(kept) else kept
                tasks[corpora[source].task] += used
                sizes.append(
                    {
                        "source": source,
                        "split": split,
                        "used": len(used),
                        "overlapping": len(pairs) - len(guarded),
                        "empty_or_too_long": len(guarded) - len(kept),
                    }
                )
        if not any(tasks.values()):
            raise InputError(f"No {split} pairs are left; add rows or name another data set.")
        return Split(tasks["summarization"], tasks["entailment"])

    # A table's own test rows are protected too.
    protected += [
        pair.chq for source in data.train for pair in corpora[source].splits.get("test", [])
    ]
    train = gather("train", data.train, protected, data.limit)
    trained = [pair.chq for pair in train.summaries + train.entailment]
    return Dataset(train, gather("dev", list(corpora), protected + trained, None), sizes)


def _split(source: str, data: Data, seed: int) -> Corpus:
    """A table with no split column is all dev if named as dev, else a tenth of it is."""
    corpus = read_corpus(source)
    pairs = corpus.splits.get(UNSPLIT)
    if pairs is None:
        return corpus
    if source not in data.train:
        return Corpus(corpus.task, {"dev": pairs})
    questions = sorted({words(pair.chq) for pair in pairs})
    size = min(len(questions) // 2, max(2, round(_DEV_SHARE * len(questions))))
    held_out = set(Random(seed).sample(questions, size))
    return Corpus(
        corpus.task,
        {
            "train": [pair for pair in pairs if words(pair.chq) not in held_out],
            "dev": [pair for pair in pairs if words(pair.chq) in held_out],
        },
    )


def _fits(pair: Pair, tokenizer: QuestionTokenizer) -> bool:
    try:
        tokenizer.pair(pair.chq, pair.faq)
    except InputError:
        return False
    return True
