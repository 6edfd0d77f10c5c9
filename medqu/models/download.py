"""A pretrained model's files in the cache of huggingface.co. This module needs no torch."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

from medqu.data.full_disk import raise_if_disk_full
from medqu.models.config import Architecture


def download_base(architecture: Architecture, report: Callable[[str], None]) -> None:
    """Download the base's weights, and report the progress.

    Only a full disk is an error here. After any other failure, loading the base gives the reason.
    """
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    class Reporting(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            total, initial = options.get("total"), options.get("initial", 0)
            super().__init__(total=total, initial=initial, file=io.StringIO(), mininterval=2)

        def display(self, *_: object, **__: object) -> None:
            of_total = f" of {self.total / 1e6:,.0f}" if self.total else ""
            report(f"Downloading {architecture.base}: {self.n / 1e6:,.0f}{of_total} MB")

    if not _on_hub(architecture):
        return
    try:
        hf_hub_download(
            architecture.base,
            "model.safetensors",
            revision=architecture.revision,
            tqdm_class=Reporting,
        )
    except Exception as error:
        raise_if_disk_full(error, architecture.base, "HF_HOME")


def weights_folder(architecture: Architecture) -> Path | None:
    """The folder that holds the base's safetensors, or None if they have not been downloaded.

    Where `main` has only pickled weights, transformers loads the safetensors from the pull request
    of the hub's conversion bot, which is another commit than `main`.
    """
    from huggingface_hub import try_to_load_from_cache

    if not _on_hub(architecture):
        return Path(architecture.base)
    base, revision = architecture.base, architecture.revision or "main"
    config = try_to_load_from_cache(base, "config.json", revision=revision)
    if not isinstance(config, str):
        return None
    snapshot = Path(config).parent
    snapshots = [snapshot]
    if revision == "main":
        pull_requests = snapshot.parents[1].glob("refs/refs/pr/*")
        newest_first = sorted(pull_requests, key=lambda ref: ref.stat().st_mtime, reverse=True)
        snapshots += [snapshot.with_name(ref.read_text("ascii").strip()) for ref in newest_first]
    return next((folder for folder in snapshots if any(folder.glob("*.safetensors"))), None)


def pinned(architecture: Architecture) -> Architecture:
    """Pin the base's revision to its downloaded commit, since adapters only fit those weights."""
    if not _on_hub(architecture) or (folder := weights_folder(architecture)) is None:
        return architecture
    return architecture.model_copy(update={"revision": folder.name})


def _on_hub(architecture: Architecture) -> bool:
    return architecture.has_base and not Path(architecture.base).is_dir()
