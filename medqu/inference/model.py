"""A loaded model: texts in, summaries and verdicts out."""

import math
import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from medqu.inference.batching import Pooled, map_batches
from medqu.inference.loading import open_model
from medqu.inference.results import Summary, Verdict
from medqu.inference.urgency import urgency
from medqu.notices import NOT_ENGLISH
from medqu.progress import console
from medqu.text.language import is_foreign
from medqu.text.tokens import Tokens
from storage.errors import InputError

Advance = Callable[[int], None] | None  # called with the number of inputs just finished


class Model:
    """A shipped, trained or outside model on the best device at hand. Threads may share one."""

    def __init__(
        self,
        model: str | Path,
        report: Callable[[str], None] = console.print,
        prompt: str | None = None,
    ) -> None:
        self._loaded = loaded = open_model(model, prompt, report)
        self.name, self.folder, self.config = loaded.name, loaded.folder, loaded.config
        self.runtime, self.tokenizer = loaded.runtime, loaded.runtime.tokenizer
        self.device, self.precision = loaded.backend.device, loaded.backend.precision
        self.fallback = loaded.backend.fallback  # why the GPU, or its fast path, is not used
        if self.fallback:
            report(self.fallback)
        lock, size = threading.Lock(), self.runtime.batch_tokens
        self._generate = Pooled(
            lambda b: self.runtime.generate(b, self.config.decoding), lock, size
        )
        self._logits = Pooled(self.runtime.entailment_logits, lock, size)

    @property
    def signature(self) -> str:
        """Everything that this model's results depend on: weights, decoding, runtime and prompt."""
        return self._loaded.signature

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
