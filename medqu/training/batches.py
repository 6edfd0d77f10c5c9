"""The updates of one epoch. They follow from the seed alone, so a run can resume anywhere."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Generic, TypeVar

from medqu.data.pairs import Pair
from medqu.tokens import QuestionTokenizer
from medqu.training.dataset import Split
from medqu.training.recipe import Recipe
from storage.errors import InputError

Target = TypeVar("Target")
_LENGTH_JITTER = 0.1


@dataclass(frozen=True)
class Example(Generic[Target]):
    """What the encoder reads, and the summary's tokens or the entailment label."""

    source: list[int]
    target: Target


@dataclass(frozen=True)
class Batch:
    """Both tasks' examples for one simultaneous update."""

    summaries: list[Example[list[int]]]
    entailment: list[Example[bool]]


def updates_per_epoch(train: Split, recipe: Recipe) -> int:
    """An epoch is one pass over the summaries."""
    return math.ceil(len(train.summaries or train.entailment) / recipe.training.batch_size)


def epoch_batches(
    train: Split, recipe: Recipe, tokenizer: QuestionTokenizer, epoch: int
) -> list[Batch]:
    """Each task has its own random stream, so a baseline sees the same summaries in order."""
    settings = recipe.training
    augmenting, summary_rng, rqe_rng = (
        Random(f"{settings.seed}/{epoch}/{purpose}") for purpose in ("augment", "summary", "rqe")
    )
    pairs = train.augmented(recipe.data, augmenting, recipe.model.rqe)
    summaries = length_grouped(
        summary_examples(pairs.summaries, tokenizer), settings.batch_size, summary_rng
    )
    if not recipe.model.rqe:
        return [Batch(batch, []) for batch in summaries]
    size = settings.rqe_batch_size or settings.batch_size
    pool = entailment_examples(pairs.entailment, tokenizer)
    wanted = size * len(summaries)
    drawn = pool * (wanted // len(pool)) + rqe_rng.sample(pool, wanted % len(pool))
    return list(map(Batch, summaries, length_grouped(drawn, size, rqe_rng)))


def summary_examples(
    pairs: Sequence[Pair], tokenizer: QuestionTokenizer
) -> list[Example[list[int]]]:
    """The encoder reads the CHQ and the decoder writes the FAQ."""
    return [Example(tokenizer.question(p.chq), tokenizer.summary(p.faq)) for p in pairs]


def entailment_examples(pairs: Sequence[Pair], tokenizer: QuestionTokenizer) -> list[Example[bool]]:
    """Encoded as at prediction time."""
    examples = []
    for pair in pairs:
        try:
            examples.append(Example(tokenizer.pair(pair.chq, pair.faq), pair.entails))
        except InputError:  # a derived pair can outgrow the model when its question only just fits
            continue
    return examples


def length_grouped(
    examples: Sequence[Example[Target]], size: int, rng: Random
) -> list[list[Example[Target]]]:
    """Batches of similar length in random order. Jitter varies who shares a batch."""
    ordered = sorted(examples, key=lambda e: len(e.source) * rng.uniform(1, 1 + _LENGTH_JITTER))
    batches = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    rng.shuffle(batches)
    return batches
