"""The updates of one epoch. They depend on the seed alone, so a run can resume anywhere."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, starmap, zip_longest
from random import Random
from typing import Generic, TypeVar

from medqu.data.pairs import Pair
from medqu.data.variation import varied
from medqu.text.tokens import Tokenizing
from medqu.training.dataset import Dataset, draw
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
    """The examples of one update. Tasks that share a batch are learnt simultaneously."""

    summaries: Sequence[Example[list[int]]]
    entailment: Sequence[Example[bool]] = ()
    answers: Sequence[Example[bool]] = ()
    auxiliary_task: str = ""  # set when `summaries` holds an auxiliary generation task's examples


def updates_per_epoch(data: Dataset, recipe: Recipe) -> int:
    """An epoch is one pass over the main task's pairs, plus the auxiliary tasks' batches."""
    main = _main_updates(data, recipe)
    return main + math.ceil(main / recipe.training.ratio) * len(_generation_tasks(data))


def _main_updates(data: Dataset, recipe: Recipe) -> int:
    pairs = data.train.summaries or data.train.entailment
    return math.ceil(len(pairs) / recipe.training.batch_size)


def _generation_tasks(data: Dataset) -> list[str]:
    return [task for task in data.auxiliary if task.endswith("_generation")]


def epoch_batches(data: Dataset, recipe: Recipe, tokenizer: Tokenizing, epoch: int) -> list[Batch]:
    """Each task has its own generator, so a baseline sees the same summaries in the same order."""
    settings, count = recipe.training, _main_updates(data, recipe)

    def random_for(purpose: str) -> Random:
        return Random(f"{settings.seed}/{epoch}/{purpose}")

    def entailment_batches(pairs: Sequence[Pair], rng: Random) -> list[list[Example[bool]]]:
        size = settings.rqe_batch_size or settings.batch_size
        drawn = draw(entailment_examples(pairs, tokenizer), size * count, rng)
        return length_grouped(drawn, size, rng)

    def summary_batches(pairs: Sequence[Pair], rng: Random) -> list[list[Example[list[int]]]]:
        return length_grouped(summary_examples(pairs, tokenizer), settings.batch_size, rng)

    other = data.auxiliary.get("other_task", ())
    pairs = data.train.augmented(recipe.data, random_for("augment"), recipe.model.entails, other)
    versions = varied(pairs.summaries, recipe.data.varied, random_for("vary"))
    summaries = summary_batches(versions, random_for("summary")) if recipe.model.summarizes else []
    entailment = entailment_batches(pairs.entailment, random_for("rqe"))
    answers = entailment_batches(data.auxiliary.get("question_answering", ()), random_for("qa"))
    batches = list(starmap(Batch, zip_longest(summaries, entailment, answers, fillvalue=())))
    turns, wanted = [], math.ceil(count / settings.ratio) * settings.batch_size
    for task in _generation_tasks(data):
        rng = random_for(task)
        groups_of_task = summary_batches(draw(data.auxiliary[task], wanted, rng), rng)
        turns.append([Batch(group, auxiliary_task=task) for group in groups_of_task])
    return list(_alternating(batches, turns, settings.ratio))


def _alternating(main: list[Batch], turns: list[list[Batch]], ratio: int) -> Iterator[Batch]:
    """`ratio` batches of the main task, then one of each other task, and so on."""
    rest = iter(main)
    for turn in zip(*turns, strict=True):
        yield from (*islice(rest, ratio), *turn)
    yield from rest


def summary_examples(pairs: Sequence[Pair], tokenizer: Tokenizing) -> list[Example[list[int]]]:
    """The encoder reads the CHQ and the decoder writes the FAQ."""
    return _encode_fitting(
        pairs, lambda p: Example(tokenizer.question(p.chq), tokenizer.summary(p.faq))
    )


def entailment_examples(pairs: Sequence[Pair], tokenizer: Tokenizing) -> list[Example[bool]]:
    """Encoded as at prediction time."""
    return _encode_fitting(pairs, lambda p: Example(tokenizer.pair(p.chq, p.faq), p.entails))


def _encode_fitting(
    pairs: Sequence[Pair], encode: Callable[[Pair], Example[Target]]
) -> list[Example[Target]]:
    """Skip the pairs that augmentation has made too long for the model."""
    examples = []
    for pair in pairs:
        with suppress(InputError):
            examples.append(encode(pair))
    return examples


def length_grouped(
    examples: Sequence[Example[Target]], size: int, rng: Random
) -> list[list[Example[Target]]]:
    """Batches of similar length in random order. Jitter varies who shares a batch."""
    ordered = sorted(examples, key=lambda e: len(e.source) * rng.uniform(1, 1 + _LENGTH_JITTER))
    batches = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    rng.shuffle(batches)
    return batches
