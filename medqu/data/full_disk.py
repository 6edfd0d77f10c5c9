"""Detecting that a download failed because the disk is full."""

import errno

from storage.errors import InputError

# The hub's native downloader reports the operating system's message, but no errno.
_MESSAGES = ("no space left on device", "not enough space on the disk", "disk quota exceeded")


def raise_if_disk_full(error: BaseException, download: str, setting: str) -> None:
    """Raise InputError if a full disk caused `error`. `setting` is the cache folder's variable."""
    cause: BaseException | None = error
    while cause is not None:
        full = isinstance(cause, OSError) and cause.errno == errno.ENOSPC
        if full or any(message in str(cause).lower() for message in _MESSAGES):
            raise InputError(
                f"The disk filled up while {download} was downloading; free some space, or set "
                f"{setting} to a folder on another disk."
            ) from None
        cause = cause.__cause__ or cause.__context__
