"""Choosing the processor and the precision."""

import os
from typing import Literal

from storage.errors import InputError

Device = Literal["cpu", "cuda", "mps"]


def choose_device() -> Device:
    """MEDQU_DEVICE, where `auto` is CUDA if present and the CPU otherwise."""
    wanted = os.environ.get("MEDQU_DEVICE", "").lower() or "auto"
    if wanted == "cpu" or (wanted == "auto" and _torch_is_cpu_only()):
        return "cpu"
    if wanted not in ("auto", "cuda", "mps"):
        raise InputError(f"MEDQU_DEVICE is '{wanted}'; use auto, cpu, cuda or mps.")
    import torch

    if wanted != "mps" and torch.cuda.is_available():
        return "cuda"
    if wanted == "mps" and torch.backends.mps.is_available():
        return "mps"
    if wanted != "auto":
        raise InputError(f"MEDQU_DEVICE is '{wanted}' but torch finds none; use auto or cpu.")
    return "cpu"


def _torch_is_cpu_only() -> bool:
    """Known from the package's version, which saves seconds of importing it."""
    from importlib.metadata import version

    return version("torch").endswith("+cpu")


def has_fast_bf16(device: Device) -> bool:
    """Whether the hardware computes in bfloat16. Emulated, it is slower than float32."""
    import torch

    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capped = os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper().startswith(("AVX2", "SSE"))
    features = torch.cpu.get_capabilities()
    return device == "cpu" and not capped and any(map(features.get, ("avx512_bf16", "amx_bf16")))
