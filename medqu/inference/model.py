"""A loaded model: texts in, summaries and verdicts out."""

import math
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from medqu.inference.batching import Pooled, map_batches
from medqu.inference.device import choose_device
from medqu.inference.runtimes import open_runtime
from medqu.models.config import model_folder, read_config
from medqu.progress import console
from medqu.text.tokens import Tokens, unfused
from storage.errors import InputError

Advance = Callable[[int], None] | None  # called with the number of inputs just finished


@dataclass(frozen=True)
class Verdict:
    """Whether the answer to an FAQ answers a patient's question, in full or in part."""

    entails: bool
    probability: float

    def __str__(self) -> str:
        verdict = "Entails" if self.entails else "Does not entail"
        return f"{verdict} (probability of entailment {self.probability:.2f})"


class Model:
    """A shipped or trained model on the best device at hand. Threads may share one."""

    def __init__(self, model: str | Path, report: Callable[[str], None] = console.print) -> None:
        self.folder = model_folder(model)
        self.name = self.folder.resolve().name
        self.config = read_config(self.folder)
        self.device = choose_device()
        self.runtime, self.precision = open_runtime(self.folder, self.device, report)
        self.tokenizer = self.runtime.tokenizer
        turn, size = threading.Lock(), self.runtime.batch_tokens
        self._generate = Pooled(
            lambda b: self.runtime.generate(b, self.config.decoding), turn, size
        )
        self._logits = Pooled(self.runtime.entailment_logits, turn, size)

    def summarize(self, texts: Iterable[str], advance: Advance = None) -> list[str]:
        """Each question's summary. An empty or overlong question raises InputError."""
        self.require(summaries=True)
        questions = listed(texts)
        rows = _encoded(self.tokenizer.question, zip(questions))
        written = map_batches(self._generate, rows, self.runtime.batch_tokens, advance)
        return list(map(unfused, map(self.tokenizer.text, written), questions))

    def entail(self, pairs: Iterable[tuple[str, str]], advance: Advance = None) -> list[Verdict]:
        """A verdict for each (question, FAQ)."""
        self.require(entailment=True)
        rows, fit = _encoded(self.tokenizer.pair, pairs), self.config.calibration
        logits = map_batches(self._logits, rows, self.runtime.batch_tokens, advance)
        probabilities = [(1 + math.tanh((fit.scale * z + fit.shift) / 2)) / 2 for z in logits]
        return [Verdict(probability >= 0.5, probability) for probability in probabilities]

    def require(self, summaries: bool = False, entailment: bool = False) -> None:
        """Refuse a task that this model was not trained for."""
        if entailment and not self.config.model.entails:
            raise InputError(f"The model '{self.name}' only summarizes; use mtl for entailment.")
        if summaries and not self.config.model.summarizes:
            raise InputError(
                f"The model '{self.name}' only tells entailment; use mtl to summarize."
            )


def listed(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise InputError("Pass a list of questions, not one string.")
    return list(texts)


def _encoded(encode: Callable[..., list[int]], given: Iterable[Sequence[str]]) -> Tokens:
    inputs, rows = list(given), []
    for number, texts in enumerate(inputs, start=1):
        try:
            rows.append(encode(*texts))
        except InputError as error:
            raise InputError(f"Input {number}: {error}" if len(inputs) > 1 else error) from None
    return rows
