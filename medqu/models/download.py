"""Fetching a base model from huggingface.co, with progress. It needs no torch."""

import io
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from medqu.models.config import Architecture


def download_base(architecture: Architecture, report: Callable[[str], None]) -> None:
    """Bring the base's weights into the cache. If that fails, loading the base says why."""
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    class Reporting(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            total, initial = options.get("total"), options.get("initial", 0)
            super().__init__(total=total, initial=initial, file=io.StringIO(), mininterval=2)

        def display(self, *_: object, **__: object) -> None:
            of_total = f" of {self.total / 1e6:,.0f}" if self.total else ""
            report(f"Downloading {architecture.base}: {self.n / 1e6:,.0f}{of_total} MB")

    if _on_hub(architecture):
        with suppress(Exception):
            hf_hub_download(
                architecture.base,
                "model.safetensors",
                revision=architecture.revision,
                tqdm_class=Reporting,
            )


def pinned(architecture: Architecture) -> Architecture:
    """With the commit that a branch stands at now, since adapters fit no other base."""
    from huggingface_hub import try_to_load_from_cache

    if not _on_hub(architecture):
        return architecture
    file = try_to_load_from_cache(architecture.base, "config.json", revision=architecture.revision)
    commit = Path(file).parent.name if isinstance(file, str) else architecture.revision
    return architecture.model_copy(update={"revision": commit})


def _on_hub(architecture: Architecture) -> bool:
    return architecture.has_base and not Path(architecture.base).is_dir()
