"""Public data files: found under MEDQU_DATA, else downloaded from a pinned commit and checked."""

import os
from dataclasses import dataclass
from pathlib import Path

import pooch

from medqu.cache import cache_folder
from storage.errors import InputError


@dataclass(frozen=True)
class PublicFile:
    """A file in a GitHub repository, and the folder that holds it in a data directory."""

    folder: str
    repository: str
    commit: str
    path: str
    sha256: str

    @property
    def url(self) -> str:
        return f"https://raw.githubusercontent.com/{self.repository}/{self.commit}/{self.path}"

    def fetch(self) -> Path:
        """The file on this machine, downloaded to the cache if MEDQU_DATA lacks it."""
        name = Path(self.path).name
        if root := os.environ.get("MEDQU_DATA"):
            own = Path(root) / self.folder / name
            if own.is_file():
                if pooch.file_hash(str(own)) != self.sha256:
                    raise InputError(f"{own} is not the published file; get it from {self.url}.")
                return own
        try:
            folder = cache_folder() / "data" / self.folder
            return Path(pooch.retrieve(self.url, self.sha256, fname=name, path=folder))
        except (OSError, ValueError) as error:
            raise InputError(
                f"{name} could not be downloaded intact from {self.url}; save it in a folder "
                f"named {self.folder} and set MEDQU_DATA to that folder's parent."
            ) from error
