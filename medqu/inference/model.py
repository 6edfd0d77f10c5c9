"""A loaded model: texts in, summaries and verdicts out."""

import math
import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from medqu.inference.batching import Pooled, map_batches
from medqu.inference.device import choose_device
from medqu.inference.results import Summary, Verdict
from medqu.inference.runtimes import open_runtime
from medqu.inference.urgency import urgency
from medqu.models.config import model_folder, read_config
from medqu.notices import NOT_ENGLISH
from medqu.progress import console
from medqu.text.language import is_foreign
from medqu.text.tokens import Tokens
from storage.errors import InputError

Advance = Callable[[int], None] | None  # called with the number of inputs just finished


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

    def summarize(self, texts: Iterable[str], advance: Advance = None) -> list[Summary]:
        """Each question's summary. An empty or overlong question raises InputError."""
        self.require(summaries=True)
        questions = listed(texts)
        try:
            rows = _encoded(self.tokenizer.question, zip(questions))
        except InputError as error:  # too long for the model, but perhaps an emergency
            found = urgency([text for text in questions if isinstance(text, str)])
            advice = next((one.advice for one in found if one.urgent), "")
            raise InputError(f"{error} {advice}".strip()) from None
        generated = map_batches(self._generate, rows, self.runtime.batch_tokens, advance)
        return [
            Summary(NOT_ENGLISH if is_foreign(question) else self.tokenizer.text(ids), found)
            for question, ids, found in zip(questions, generated, urgency(questions), strict=True)
        ]

    def entail(self, pairs: Iterable[tuple[str, str]], advance: Advance = None) -> list[Verdict]:
        """A verdict for each (question, FAQ)."""
        self.require(entailment=True)
        given, fit = list(pairs), self.config.calibration
        rows = _encoded(self.tokenizer.pair, given)
        logits = map_batches(self._logits, rows, self.runtime.batch_tokens, advance)
        probabilities = [(1 + math.tanh((fit.scale * z + fit.shift) / 2)) / 2 for z in logits]
        return [
            Verdict(False, 0.0, NOT_ENGLISH) if is_foreign(chq) else Verdict(p >= 0.5, p)
            for (chq, _), p in zip(given, probabilities, strict=True)
        ]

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
