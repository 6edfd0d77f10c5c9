"""Choosing what computes a model, and falling back when the GPU cannot."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

from medqu.inference.device import Device, find_device, has_fast_bf16, requested_device
from medqu.models.beam_search import Generated
from medqu.models.config import Architecture, Decoding, read_config
from medqu.text.tokens import Tokenizing, Tokens
from storage.errors import InputError

if TYPE_CHECKING:
    from torch import nn

Report = Callable[[str], None]  # is told how far loading has come


class Runtime(Protocol):
    """Token ids in; generated ids or entailment logits out."""

    batch_tokens: int

    @property
    def tokenizer(self) -> Tokenizing: ...

    def generate(self, chqs: Tokens, decoding: Decoding) -> list[list[int]]: ...

    def scored(self, chqs: Tokens, decoding: Decoding) -> list[Generated]: ...

    def alternatives(
        self, chq: Sequence[int], decoding: Decoding, first_tokens: Sequence[int]
    ) -> list[Generated]: ...

    def entailment_logits(self, pairs: Tokens) -> list[float]: ...


@dataclass(frozen=True)
class Backend:
    """Which runtime computes a model, where, and in what precision."""

    runtime: Literal["onnx", "cuda-graphs", "torch"]
    device: Device
    precision: str
    fallback: str = ""  # a sentence on why the GPU, or its fast path, is not used


class _GpuFailure(Exception):
    """The model does not run on this GPU at all."""


def choose_backend(architecture: Architecture, own: bool = True) -> Backend:
    """The fastest backend for a model on this machine. Only MedQU's `own` BARTs have fast paths."""
    return _backend(architecture, own, *find_device())


def _backend(architecture: Architecture, own: bool, device: Device, fallback: str) -> Backend:
    wanted = os.environ.get("MEDQU_RUNTIME") or "auto"
    if wanted not in ("auto", "torch"):
        raise InputError(f"MEDQU_RUNTIME is '{wanted}'; use auto or torch.")
    fast = wanted == "auto" and own and architecture.family == "bart"
    if fast and device == "cpu":
        return Backend("onnx", device, "int8", fallback)
    bfloat16 = device == "cuda" and architecture.has_base and has_fast_bf16(device)
    graphs = fast and device == "cuda" and architecture.summarizes
    return Backend(
        "cuda-graphs" if graphs else "torch",
        device,
        "bfloat16" if bfloat16 else "float32",
        fallback,
    )


def open_saved(folder: Path, report: Report) -> tuple[Runtime, Backend]:
    """The runtime of a model that MedQU trained."""
    architecture = read_config(folder).model

    def open_on(backend: Backend) -> tuple[Runtime, Backend]:
        if backend.runtime == "onnx":
            from medqu.inference.onnx.conversion import converted
            from medqu.inference.onnx.runtime import OnnxRuntime

            return OnnxRuntime(converted(folder, report)), backend

        from medqu.models.adapters import merge_adapters
        from medqu.models.checkpoint import load_model
        from medqu.models.download import download_base
        from medqu.models.systems import build_tokenizer

        download_base(architecture, report)
        tokenizer = build_tokenizer(architecture)
        model = load_model(folder, tokenizer)
        merge_adapters(model)
        return _torch_runtime(model, tokenizer, architecture, backend)

    return _with_cpu_fallback(open_on, architecture, own=True)


def open_seq2seq(
    architecture: Architecture, prompt: str | None, report: Report
) -> tuple[Runtime, Backend]:
    """The runtime of a transformers model that MedQU did not train."""
    from medqu.models.seq2seq import load_seq2seq

    def open_on(backend: Backend) -> tuple[Runtime, Backend]:
        model = load_seq2seq(architecture, prompt, report)
        return _torch_runtime(model, model.tokenizer, architecture, backend)

    return _with_cpu_fallback(open_on, architecture, own=False)


def _with_cpu_fallback(
    open_on: Callable[[Backend], tuple[Runtime, Backend]], architecture: Architecture, own: bool
) -> tuple[Runtime, Backend]:
    try:
        return open_on(choose_backend(architecture, own))
    except _GpuFailure as failure:
        reason = f"the model failed to run on it ({failure})"
    if requested_device() != "auto":
        raise InputError(f"The GPU cannot be used: {reason}; set MEDQU_DEVICE to auto or cpu.")
    return open_on(_backend(architecture, own, "cpu", f"The GPU is not used: {reason}."))


def _torch_runtime(
    model: "nn.Module", tokenizer: Tokenizing, architecture: Architecture, backend: Backend
) -> tuple[Runtime, Backend]:
    """Move the model to its device. On a GPU, try plain transformers and then the CUDA graphs."""
    import torch

    from medqu.inference.cuda.probe import PROBE, check_static_step
    from medqu.inference.cuda.runtime import CudaRuntime
    from medqu.inference.torch_runtime import GPU_LOCK, TorchRuntime
    from medqu.models.multitask import MultiTaskBart

    if backend.device == "cpu":
        return TorchRuntime(model, tokenizer), backend
    with GPU_LOCK:
        try:
            model.to(backend.device, getattr(torch, backend.precision))
            plain = TorchRuntime(model, tokenizer)
            if architecture.summarizes:
                plain.generate([tokenizer.question(PROBE)], Decoding(min_tokens=1, max_tokens=2))
            else:
                plain.entailment_logits([tokenizer.pair(PROBE, PROBE)])
        except RuntimeError as error:
            raise _GpuFailure(_first_sentence(error)) from None
        if backend.runtime == "torch":
            return plain, backend
        assert isinstance(model, MultiTaskBart)
        try:
            check_static_step(model, tokenizer)
        except Exception as error:  # whatever the cause, `generate` has been seen to work
            reason = f"CUDA graphs are not used, so summaries are slower: {_first_sentence(error)}."
            return plain, replace(backend, runtime="torch", fallback=reason)
        return CudaRuntime(model, tokenizer), backend


def _first_sentence(error: Exception) -> str:
    return str(error).partition("\n")[0].partition(". ")[0].rstrip(".") or type(error).__name__
