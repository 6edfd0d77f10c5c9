"""Where downloads and converted models are kept. All of it can be deleted and made again."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs
from filelock import FileLock

from storage.files import sync

_SIZES = "sizes.json"


def cache_folder() -> Path:
    """MEDQU_CACHE, else the user's cache folder."""
    return Path(os.environ.get("MEDQU_CACHE") or platformdirs.user_cache_path("medqu"))


def cached_folder(name: str, fill: Callable[[Path], None]) -> Path:
    """A complete folder in the cache. `fill` writes its files, and again if one is damaged."""
    target = cache_folder() / name
    if _complete(target):
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if not _complete(target):
            for damaged in (target, *target.parent.glob(f"{target.name}.*.partial")):
                shutil.rmtree(damaged, ignore_errors=True)
            scratch = Path(tempfile.mkdtemp(".partial", f"{target.name}.", target.parent))
            try:
                fill(scratch)
                sizes = {file.name: file.stat().st_size for file in scratch.iterdir()}
                (scratch / _SIZES).write_text(json.dumps(sizes), "utf-8")
                for file in scratch.iterdir():
                    sync(file)
                scratch.rename(target)
            finally:  # so that a full disk does not stay full
                shutil.rmtree(scratch, ignore_errors=True)
    return target


def _complete(folder: Path) -> bool:
    try:
        sizes = json.loads((folder / _SIZES).read_bytes())
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError):
        return False
