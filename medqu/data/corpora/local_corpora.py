"""Corpora that may not be redistributed, or are too large to fetch: users download them."""

import os
from dataclasses import dataclass
from pathlib import Path

from medqu.cache import cache_folder
from storage.errors import InputError


class MissingCorpus(InputError):
    """The user has not downloaded this corpus."""

    def __init__(self, corpus: "LocalCorpus", file: Path) -> None:
        super().__init__(f"{corpus.name} is not here; get it from {corpus.origin} and save {file}.")
        self.name = corpus.name


@dataclass(frozen=True)
class LocalCorpus:
    """A corpus, its subfolder of the data folder, and where to get it."""

    name: str
    folder: str
    origin: str

    def find(self, *names: str) -> Path:
        """The first of these files that is there."""
        folder = Path(os.environ.get("MEDQU_DATA") or cache_folder() / "data", self.folder)
        for name in names:
            if (folder / name).is_file():
                return folder / name
        raise MissingCorpus(self, folder / names[0])
