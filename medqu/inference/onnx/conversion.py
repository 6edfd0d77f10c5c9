"""The cache of converted models: keyed by the weights, and complete or absent."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from subprocess import PIPE

from medqu.cache import cache_folder, cached_folder
from medqu.models.config import read_config, weights_hash
from medqu.models.download import download_base
from storage.errors import InputError

_LAYOUT = 3  # raise it whenever the exported files change


def converted(folder: Path, report: Callable[[str], None]) -> Path:
    """The model's files for ONNX Runtime, made on first use."""

    def fill(target: Path) -> None:
        download_base(read_config(folder).model, report)
        report("Preparing the model for this processor (once)")
        _export(folder, target)

    return cached_folder(_name(folder), fill)


def forget(folder: Path) -> None:
    """Free the cache of a model that was needed only once."""
    shutil.rmtree(cache_folder() / _name(folder), ignore_errors=True)


def _name(folder: Path) -> str:
    return f"models/{weights_hash(folder)}-{_LAYOUT}"


def _export(folder: Path, target: Path) -> None:
    """Unless torch is already here, in another process, which takes its gigabytes away again."""
    if "torch" in sys.modules:
        from medqu.inference.onnx.export import export

        return export(folder, target)
    command = [sys.executable, "-P", "-m", "medqu.inference.onnx.export", str(folder), str(target)]
    with subprocess.Popen(command, stdin=PIPE, stderr=PIPE, text=True, errors="replace") as child:
        assert child.stderr is not None
        last_line = child.stderr.read().strip().rpartition("\n")[2].removeprefix("Error: ")
        if child.wait():
            raise InputError(
                last_line or "Preparing the model was stopped; it may need more memory."
            )
