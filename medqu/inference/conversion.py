"""The cache of converted models: keyed by the weights, and complete or absent."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from medqu.cache import cache_folder
from medqu.models.config import read_config, weights_hash
from medqu.models.download import download_base
from storage.errors import InputError
from storage.files import sync

_LAYOUT = 1  # raise it whenever the exported files change


def converted(folder: Path, report: Callable[[str], None]) -> Path:
    """The model's files for ONNX Runtime, made on first use."""
    target = cache_folder() / "models" / f"{weights_hash(folder)}-{_LAYOUT}"
    if target.is_dir():
        return target
    download_base(read_config(folder).model, report)
    report("Preparing the model for this processor (once)")
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if not target.is_dir():
            for interrupted in target.parent.glob(f"{target.name}.*.partial"):
                shutil.rmtree(interrupted, ignore_errors=True)
            scratch = Path(tempfile.mkdtemp(".partial", f"{target.name}.", target.parent))
            _export(folder, scratch)
            for file in scratch.iterdir():
                sync(file)
            scratch.rename(target)
    return target


def _export(folder: Path, target: Path) -> None:
    """In another process, which takes torch and its gigabytes away with it, unless they are here."""
    if "torch" in sys.modules:
        from medqu.inference.onnx_export import export

        return export(folder, target)
    command = [sys.executable, "-P", "-m", "medqu.inference.onnx_export", str(folder), str(target)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2].removeprefix("Error: ")
        raise InputError(last_line or "Preparing the model was stopped; it needs 5 GB of memory.")
