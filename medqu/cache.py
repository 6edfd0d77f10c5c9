"""Where downloads and converted models are kept. All of it can be deleted and made again."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """MEDQU_CACHE, else the user's cache folder."""
    return Path(os.environ.get("MEDQU_CACHE") or platformdirs.user_cache_path("medqu"))
