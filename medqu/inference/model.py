"""A loaded model: texts in, summaries and verdicts out."""

import math
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from medqu.inference.batching import Pooled, map_batches, token_batches
from medqu.inference.checking import Checker
from medqu.inference.loading import open_model
from medqu.inference.results import Summary, Verdict
from medqu.inference.urgency import urgency
from medqu.models.beam_search import Generated
from medqu.notices import NOT_ENGLISH
from medqu.progress import console
from medqu.text.language import is_foreign
from medqu.text.tokens import PROMPT_LENGTH, Tokens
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
        self._lock, size = threading.Lock(), self.runtime.batch_tokens
        self._generate = Pooled(self._generate_batch, self._lock, size)
        self._logits = Pooled(self.runtime.entailment_logits, self._lock, size)
        self._checker = Checker(
            self.config.decoding, self.tokenizer.text, self._entailment, self._alternatives
        )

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
        checked: dict[int, tuple[str, str]] = {}
        english = [place for place, question in enumerate(questions) if not is_foreign(question)]
        for batch in token_batches([len(rows[n]) for n in english], self.runtime.batch_tokens):
            places = [english[n] for n in batch]
            generated = self._generate([rows[place] for place in places])
            results = self._checker.check([questions[place] for place in places], generated)
            checked.update(zip(places, results, strict=True))
            if advance:
                advance(len(batch))
        if advance:
            advance(len(questions) - len(english))
        results = [checked.get(place, (NOT_ENGLISH, "")) for place in range(len(questions))]
        return [
            Summary(text, found, warning)
            for (text, warning), found in zip(results, urgency(questions), strict=True)
        ]

    def entail(self, pairs: Iterable[tuple[str, str]], advance: Advance = None) -> list[Verdict]:
        """A verdict for each (question, FAQ)."""
        self.require(entailment=True)
        given = list(pairs)
        probabilities = self._probabilities(_encoded(self.tokenizer.pair, given), advance)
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

    def _generate_batch(self, rows: Tokens) -> list[Generated]:
        """Only the checks need log-probabilities, and only the paper's BART gives them."""
        decoding = self.config.decoding
        checks = decoding.retry_below or decoding.warn_below is not None
        if checks and self.config.model.system == "bart":
            return self.runtime.scored(rows, decoding)
        return [Generated(ids, 0.0) for ids in self.runtime.generate(rows, decoding)]

    def _alternatives(self, question: str, first_words: Sequence[str]) -> list[Generated]:
        first_tokens = [self.tokenizer.summary(word)[PROMPT_LENGTH] for word in first_words]
        with self._lock:
            row = self.tokenizer.question(question)
            return self.runtime.alternatives(row, self.config.decoding, first_tokens)

    def _probabilities(self, rows: Tokens, advance: Advance = None) -> list[float]:
        logits = map_batches(self._logits, rows, self.runtime.batch_tokens, advance)
        fit = self.config.calibration
        return [(1 + math.tanh((fit.scale * logit + fit.shift) / 2)) / 2 for logit in logits]

    def _entailment(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The probability that each question entails its summary; 1 where it cannot be judged."""
        rows = {}
        for pair in pairs if self.config.model.entails else ():
            with suppress(InputError):
                rows[pair] = self.tokenizer.pair(*pair)
        found = dict(zip(rows, self._probabilities(list(rows.values())), strict=True))
        return [found.get(pair, 1.0) for pair in pairs]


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
