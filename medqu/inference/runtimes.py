"""Choosing what computes a saved model."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from medqu.inference.device import Device, has_fast_bf16
from medqu.models.config import Decoding, read_config
from medqu.text.tokens import Tokenizing, Tokens
from storage.errors import InputError


class Runtime(Protocol):
    """Token ids in; generated ids or entailment logits out."""

    batch_tokens: int

    @property
    def tokenizer(self) -> Tokenizing: ...

    def generate(self, chqs: Tokens, decoding: Decoding) -> list[list[int]]: ...

    def entailment_logits(self, pairs: Tokens) -> list[float]: ...


def open_runtime(
    folder: Path, device: Device, report: Callable[[str], None]
) -> tuple[Runtime, str]:
    """The fastest runtime for this model and device, and the precision that it computes in."""
    wanted, architecture = os.environ.get("MEDQU_RUNTIME") or "auto", read_config(folder).model
    if wanted not in ("auto", "torch"):
        raise InputError(f"MEDQU_RUNTIME is '{wanted}'; use auto or torch.")
    tuned = wanted == "auto" and architecture.family == "bart"
    if tuned and device == "cpu":
        from medqu.inference.onnx.conversion import converted
        from medqu.inference.onnx.runtime import OnnxRuntime

        return OnnxRuntime(converted(folder, report)), "int8"

    import torch

    from medqu.inference.cuda.runtime import CudaRuntime
    from medqu.inference.torch_runtime import TorchRuntime
    from medqu.models.adapters import merge_adapters
    from medqu.models.checkpoint import load_model
    from medqu.models.download import download_base
    from medqu.models.multitask import MultiTaskBart
    from medqu.models.systems import build_tokenizer

    download_base(architecture, report)
    model, tokenizer = load_model(folder), build_tokenizer(architecture)
    merge_adapters(model)
    halved = device == "cuda" and architecture.has_base and has_fast_bf16(device)
    precision = "bfloat16" if halved else "float32"
    model.to(device, getattr(torch, precision))
    if tuned and device == "cuda" and isinstance(model, MultiTaskBart):
        return CudaRuntime(model, tokenizer), precision
    return TorchRuntime(model, tokenizer), precision
