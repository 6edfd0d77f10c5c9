"""A loaded model: texts in, summaries and verdicts out."""

import math
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from medqu.device import Device, choose_device, has_fast_bf16
from medqu.inference.batching import Output, map_batches
from medqu.models.config import Decoding, model_folder, read_config
from medqu.progress import console
from medqu.tokens import QuestionTokenizer, Tokens
from storage.errors import InputError

if TYPE_CHECKING:
    from medqu.answers.collection import Collection
    from medqu.answers.matching import Answer

Advance = Callable[[int], None] | None  # called with the number of inputs just finished


class Runtime(Protocol):
    """What computes: ONNX Runtime on a CPU, torch on a GPU."""

    batch_tokens: int
    tokenizer: QuestionTokenizer

    def generate(self, chqs: Tokens, decoding: Decoding) -> list[list[int]]: ...

    def entailment_logits(self, pairs: Tokens) -> list[float]: ...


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
        self.runtime, self.precision = _runtime(self.folder, self.device, report)
        self.tokenizer = self.runtime.tokenizer
        self._turn = threading.Lock()

    def summarize(self, texts: Iterable[str], advance: Advance = None) -> list[str]:
        """Each question's summary. An empty or overlong question raises InputError."""
        if isinstance(texts, str):
            raise InputError("Pass a list of questions, not one string.")
        rows = _encoded(self.tokenizer.question, [(text,) for text in texts])
        written = self._map(lambda b: self.runtime.generate(b, self.config.decoding), rows, advance)
        return [self.tokenizer.text(ids) for ids in written]

    def entail(self, pairs: Iterable[tuple[str, str]], advance: Advance = None) -> list[Verdict]:
        """A verdict for each (question, FAQ)."""
        if not self.config.model.rqe:
            raise InputError(f"The model '{self.name}' only summarizes; use mtl for entailment.")
        rows = _encoded(self.tokenizer.pair, list(pairs))
        fit = self.config.calibration
        logits = self._map(self.runtime.entailment_logits, rows, advance)
        probabilities = [(1 + math.tanh((fit.scale * z + fit.shift) / 2)) / 2 for z in logits]
        return [Verdict(probability >= 0.5, probability) for probability in probabilities]

    def answer(
        self,
        texts: Iterable[str],
        faq: "str | Path | Collection | None" = None,
        most: int = 3,
        advance: Advance = None,
    ) -> "list[Answer]":
        """Experts' answers to each question, from MedQuAD or from the table of FAQs at `faq`."""
        from medqu.answers import collection, matching

        self.entail([])  # refuses a model that cannot, before anything slow
        opened = faq if isinstance(faq, collection.Collection) else collection.open_collection(faq)
        questions = texts if isinstance(texts, str) else list(texts)
        answers = []
        for question, summary in zip(questions, self.summarize(questions), strict=True):
            answers.append(matching.answer(self, question, summary, opened, most))
            if advance:
                advance(1)
        return answers

    def _map(
        self, run: Callable[[Tokens], Sequence[Output]], rows: Tokens, advance: Advance
    ) -> list[Output]:
        def in_turn(batch: Tokens) -> Sequence[Output]:
            with self._turn:  # for each batch, so that one question need not wait for a whole file
                return run(batch)

        return map_batches(in_turn, rows, self.runtime.batch_tokens, advance)


def _encoded(encode: Callable[..., list[int]], inputs: Sequence[Sequence[str]]) -> Tokens:
    rows = []
    for number, texts in enumerate(inputs, start=1):
        try:
            rows.append(encode(*texts))
        except InputError as error:
            raise InputError(f"Input {number}: {error}" if len(inputs) > 1 else error) from None
    return rows


def _runtime(folder: Path, device: Device, report: Callable[[str], None]) -> tuple[Runtime, str]:
    wanted = os.environ.get("MEDQU_RUNTIME") or "auto"
    if wanted not in ("auto", "torch"):
        raise InputError(f"MEDQU_RUNTIME is '{wanted}'; use auto or torch.")
    if device == "cpu" and wanted == "auto":
        from medqu.inference.conversion import converted
        from medqu.inference.onnx_runtime import OnnxRuntime

        return OnnxRuntime(converted(folder, report)), "int8"

    import torch

    from medqu.inference.torch_runtime import TorchRuntime
    from medqu.models.checkpoint import load_model
    from medqu.models.download import download_base

    download_base(read_config(folder).model, report)
    model, tokenizer = load_model(folder)
    model.merge_adapters()
    precision = "bfloat16" if device == "cuda" and has_fast_bf16(device) else "float32"
    return TorchRuntime(model.to(device, getattr(torch, precision)), tokenizer), precision
