"""Choosing the processor and the precision."""

import ctypes
import os
import re
import sys
import warnings
from importlib.metadata import version
from typing import Literal

from storage.errors import InputError

Device = Literal["cpu", "cuda", "mps"]


def choose_device() -> Device:
    """MEDQU_DEVICE, where `auto` is CUDA if it works here and the CPU otherwise."""
    return find_device()[0]


def find_device() -> tuple[Device, str]:
    """The device, and if the machine has an NVIDIA driver that goes unused, a sentence on why."""
    wanted = requested_device()
    if wanted == "cpu":
        return "cpu", ""
    if wanted == "mps":
        import torch

        if not torch.backends.mps.is_available():
            raise InputError("MEDQU_DEVICE is 'mps' but torch finds none; use auto or cpu.")
        return "mps", ""
    # These checks come before importing torch, which takes seconds and hundreds of megabytes.
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if hidden or not (_has_nvidia_driver() or "rocm" in version("torch")):
        obstacle = ""
    elif version("torch").endswith("+cpu"):
        obstacle = "the installed torch is built for the CPU only"
    elif not (obstacle := _cuda_obstacle()):
        return "cuda", ""
    if wanted == "cuda":
        raise InputError(
            f"MEDQU_DEVICE is 'cuda' but {obstacle or 'there is no NVIDIA GPU'}; use auto or cpu."
        )
    return "cpu", f"The GPU is not used: {obstacle}." if obstacle else ""


def requested_device() -> str:
    """The value of MEDQU_DEVICE."""
    wanted = os.environ.get("MEDQU_DEVICE", "").lower() or "auto"
    if wanted not in ("auto", "cpu", "cuda", "mps"):
        raise InputError(f"MEDQU_DEVICE is '{wanted}'; use auto, cpu, cuda or mps.")
    return wanted


def _has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def _cuda_obstacle() -> str:
    """Why this torch cannot run on the GPU; empty if it can."""
    import torch

    with warnings.catch_warnings(action="ignore"):  # torch's own run to a dozen lines
        if not torch.cuda.is_available():
            return (
                f"torch finds no GPU, or the NVIDIA driver is too old for CUDA {torch.version.cuda}"
            )
        card = torch.cuda.get_device_capability()
        targets = [re.match(r"sm_(\d+)", target) for target in torch.cuda.get_arch_list()]
    oldest = min((divmod(int(target[1]), 10) for target in targets if target), default=card)
    if card < oldest:
        return (
            f"the card's compute capability is {card[0]}.{card[1]}, and this torch needs "
            f"{oldest[0]}.{oldest[1]}"
        )
    return ""


def has_fast_bf16(device: Device) -> bool:
    """Whether the hardware computes in bfloat16. Emulated, it is slower than float32."""
    import torch

    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capped = os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper().startswith(("AVX2", "SSE"))
    features = torch.cpu.get_capabilities()
    return device == "cpu" and not capped and any(map(features.get, ("avx512_bf16", "amx_bf16")))
