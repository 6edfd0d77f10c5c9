"""Timing MedQU or one of its peers. `medqu bench` runs this module in a process of its own.

MedQU is timed on its whole default path, with every check. A peer is timed on the bare summary or
logit: tokenizing, the same batches, and nothing else.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from medqu.experiments.bench.inputs import bench_pairs
from medqu.inference.batching import map_batches
from medqu.inference.device import choose_device
from medqu.inference.model import Model
from medqu.inference.onnx.runtime import thread_count
from medqu.models.config import Decoding
from medqu.text.tokens import QuestionTokenizer, Tokens


class CTranslate2Runtime:
    """Stock CTranslate2 in int8."""

    def __init__(self, folder: Path, tokenizer: QuestionTokenizer) -> None:
        import ctranslate2

        self.tokenizer = tokenizer
        self._translator = ctranslate2.Translator(str(folder), intra_threads=thread_count())

    def generate(self, chqs: Tokens, decoding: Decoding) -> list[list[int]]:
        backend, prompt = self.tokenizer.backend, self.tokenizer.prompt
        results = self._translator.translate_batch(
            [list(map(backend.id_to_token, chq)) for chq in chqs],
            target_prefix=[list(map(backend.id_to_token, prompt))] * len(chqs),
            beam_size=decoding.beams,
            length_penalty=decoding.length_penalty,
            no_repeat_ngram_size=decoding.no_repeat_ngram,
            min_decoding_length=decoding.min_tokens + len(prompt),
            max_decoding_length=decoding.max_tokens + len(prompt),
        )
        return [[backend.token_to_id(t) or 0 for t in result.hypotheses[0]] for result in results]


def _prepare(folder: Path, scratch: Path) -> None:
    """Make every download and conversion before anything is timed."""
    ours = Model(folder)
    ours.summarize(["What is gout?"])
    if ours.device != "cpu" or not find_spec("ctranslate2"):
        return
    from ctranslate2.converters import TransformersConverter

    from medqu.models.adapters import merge_adapters
    from medqu.models.checkpoint import load_model

    model = load_model(folder)
    merge_adapters(model)
    bart: Any = model.bart
    bart.config.normalize_before = False  # the converter expects the older setting
    base = model.architecture

    class Merged(TransformersConverter):  # type: ignore[misc]
        def load_model(self, *_: object, **__: object) -> Any:
            return bart

    Merged(base.base, revision=base.revision).convert(str(scratch), quantization="int8", force=True)


def _time(work: Callable[[Sequence[Any]], list[Any]], inputs: Sequence[Any]) -> dict[str, Any]:
    def seconds(part: Sequence[Any]) -> tuple[float, list[Any]]:
        start = time.perf_counter()
        outputs = work(part)
        return time.perf_counter() - start, outputs

    work(inputs[:2])
    if choose_device() == "cuda":  # kernels are chosen and graphs captured once for each shape
        for part in (inputs, *([one] for one in inputs)):
            work(part)
    file, outputs = seconds(inputs)
    return {"each": [seconds([one])[0] for one in inputs], "file": file, "outputs": outputs}


def measure(side: str, folder: Path, count: int, scratch: Path) -> dict[str, Any]:
    """Seconds for each input alone and for all as a file, the outputs, and the peak memory."""
    if side == "prepare":
        _prepare(folder, scratch)
        return {}
    if side == "transformers":
        os.environ["MEDQU_RUNTIME"] = "torch"
    model = Model(folder)
    questions = [pair.chq for pair in bench_pairs("summary", count)]
    pairs = [(pair.chq, pair.faq) for pair in bench_pairs("entailment", count)]
    entails, tasks = model.config.model.entails, {}
    if side == "medqu":
        tasks["summary"] = _time(model.summarize, questions)
        if entails:
            tasks["entailment"] = _time(lambda part: [v.entails for v in model.entail(part)], pairs)
    elif side == "transformers":
        tasks["summary"] = _time(partial(_bare_summaries, model, model.runtime.generate), questions)
        if entails:
            tasks["entailment"] = _time(partial(_bare_verdicts, model), pairs)
    else:  # CTranslate2 does not give a decoder's states, which the entailment head reads
        assert isinstance(model.tokenizer, QuestionTokenizer)
        generate = CTranslate2Runtime(scratch, model.tokenizer).generate
        tasks["summary"] = _time(partial(_bare_summaries, model, generate), questions)
    return {"tasks": tasks, "peak_mb": _peak_megabytes()}


def _bare_summaries(
    model: Model, generate: Callable[[Tokens, Decoding], list[list[int]]], questions: Sequence[str]
) -> list[str]:
    rows, decoding = list(map(model.tokenizer.question, questions)), model.config.decoding
    ids = map_batches(lambda batch: generate(batch, decoding), rows, model.runtime.batch_tokens)
    return list(map(model.tokenizer.text, ids))


def _bare_verdicts(model: Model, pairs: Sequence[tuple[str, str]]) -> list[bool]:
    rows, fit = [model.tokenizer.pair(*pair) for pair in pairs], model.config.calibration
    logits = map_batches(model.runtime.entailment_logits, rows, model.runtime.batch_tokens)
    return [fit.scale * logit + fit.shift >= 0 for logit in logits]


def _peak_megabytes() -> int:
    if sys.platform == "win32":
        import psutil  # accelerate requires it

        return psutil.Process().memory_info().peak_wset // 2**20
    import resource

    unit = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // unit


if __name__ == "__main__":
    name, model_path, questions, workspace = sys.argv[1:]
    print(json.dumps(measure(name, Path(model_path), int(questions), Path(workspace))))
