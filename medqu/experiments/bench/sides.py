"""One side of the benchmark, run as a module in a process of its own.

A peer is put in the place of a Model's runtime, so that text handling and batching are the same.
"""

import json
import os
import resource
import sys
import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from medqu.experiments.bench.inputs import bench_pairs
from medqu.inference.device import choose_device
from medqu.inference.model import Model
from medqu.models.config import Decoding
from medqu.text.tokens import QuestionTokenizer, Tokens


class CTranslate2Runtime:
    """Stock CTranslate2 in int8."""

    def __init__(self, folder: Path, ours: QuestionTokenizer, batch_tokens: int) -> None:
        import ctranslate2

        self.tokenizer, self.batch_tokens = ours, batch_tokens
        threads = int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 0)
        self._translator = ctranslate2.Translator(str(folder), intra_threads=threads)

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

    def entailment_logits(self, pairs: Tokens) -> list[float]:
        raise NotImplementedError("CTranslate2 does not give a decoder's states.")


def _prepare(folder: Path, scratch: Path) -> None:
    """Conversions are made before anything is timed."""
    if Model(folder).device != "cpu" or not find_spec("ctranslate2"):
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


def _timed(work: Callable[[Sequence[Any]], list[Any]], inputs: Sequence[Any]) -> dict[str, Any]:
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
    if side == "ctranslate2":
        assert isinstance(model.tokenizer, QuestionTokenizer)
        model.runtime = CTranslate2Runtime(scratch, model.tokenizer, model.runtime.batch_tokens)
    tasks = {"summary": _timed(model.summarize, [p.chq for p in bench_pairs("summary", count)])}
    if side != "ctranslate2" and model.config.model.entails:
        pairs = [(pair.chq, pair.faq) for pair in bench_pairs("entailment", count)]
        tasks["entailment"] = _timed(lambda part: [v.entails for v in model.entail(part)], pairs)
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return {"tasks": tasks, "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // unit}


if __name__ == "__main__":
    name, model_path, questions, workspace = sys.argv[1:]
    print(json.dumps(measure(name, Path(model_path), int(questions), Path(workspace))))
