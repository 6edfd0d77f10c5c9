"""Where downloads and converted models are kept. All of it can be deleted and made again."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs
from filelock import FileLock

from storage.files import sync


def cache_folder() -> Path:
    """MEDQU_CACHE, else the user's cache folder."""
    return Path(os.environ.get("MEDQU_CACHE") or platformdirs.user_cache_path("medqu"))


def cached_folder(name: str, fill: Callable[[Path], None]) -> Path:
    """A folder in the cache that is complete or absent. `fill` writes its files the first time."""
    target = cache_folder() / name
    if target.is_dir():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if not target.is_dir():
            for interrupted in target.parent.glob(f"{target.name}.*.partial"):
                shutil.rmtree(interrupted, ignore_errors=True)
            scratch = Path(tempfile.mkdtemp(".partial", f"{target.name}.", target.parent))
            fill(scratch)
            for file in scratch.iterdir():
                sync(file)
            scratch.rename(target)
    return target
