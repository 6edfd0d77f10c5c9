"""Public data files: found under MEDQU_DATA, else downloaded from a pinned commit and checked."""

import hashlib
import os
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pooch

from medqu.cache import cache_folder
from medqu.data.full_disk import raise_if_disk_full
from medqu.progress import console
from storage.errors import InputError
from storage.files import replacing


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

    def intact(self, file: Path) -> bool:
        return bool(pooch.file_hash(str(file)) == self.sha256)

    def fetch(self) -> Path:
        """The file on this machine, downloaded to the cache if MEDQU_DATA lacks it."""
        place = Path(self.folder, Path(self.path).name)
        if (root := os.environ.get("MEDQU_DATA")) and (local := root / place).is_file():
            if not self.intact(local):
                raise InputError(f"{local} is not the published file; get it from {self.url}.")
            return local
        cached = cache_folder() / "data" / place
        if not (cached.is_file() and self.intact(cached)):
            cached.parent.mkdir(parents=True, exist_ok=True)
            with replacing(cached) as scratch:
                try:
                    pooch.HTTPDownloader(progressbar=console.is_terminal)(self.url, scratch, None)
                except OSError as error:  # any other cause is reported below
                    raise_if_disk_full(error, place.name, "MEDQU_CACHE")
                if not (scratch.is_file() and self.intact(scratch)):
                    raise InputError(
                        f"{place.name} could not be downloaded intact from {self.url}; save it in "
                        f"a folder named {self.folder} and set MEDQU_DATA to that folder's parent."
                    )
        return cached


class PublicArchive(PublicFile):
    """A whole repository. GitHub may repack it, so the checksum is that of its members."""

    @property
    def url(self) -> str:
        return f"https://github.com/{self.repository}/archive/{self.commit}.zip"

    def intact(self, file: Path) -> bool:
        digest = hashlib.sha256()
        with suppress(zipfile.BadZipFile, zlib.error), zipfile.ZipFile(file) as archive:
            for name in sorted(name for name in archive.namelist() if not name.endswith("/")):
                digest.update(name.partition("/")[2].encode() + archive.read(name))
        return digest.hexdigest() == self.sha256
