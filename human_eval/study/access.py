"""The owner's secret, and the links made from it.

A link's token is a keyed hash of a random salt. The database holds the salt and a hash of the
token, so it alone opens nothing, while the owner can see a link again. (A backup also holds the
secret.) Tokens travel in the URL's fragment, which browsers put in no request line and no referrer.
"""

import base64
import hashlib
import hmac
import os
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from storage.database.backup import back_up
from storage.database.connection import Database, data_folder
from storage.database.schema import Annotator, Installation, Study
from storage.errors import InputError
from storage.files import replacing

DEFAULT_URL = "http://127.0.0.1:7860"
_SHORTEST_SECRET = 20


def link_hash(token: str) -> str:
    """What the database keeps of a token."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


@dataclass(frozen=True)
class Links:
    """Makes and checks the links of one installation, served at `url`."""

    secret: str = field(repr=False)
    url: str

    @classmethod
    def of(cls, database: Database, serving_at: str = "") -> "Links":
        """The URL is MEDQU_PUBLIC_URL, else where the app last served this database."""
        with database.reading() as session:
            restored = session.get(Installation, 1)
        last = _beside(database, "url")
        url = os.environ.get("MEDQU_PUBLIC_URL") or serving_at
        if not url and last.exists():
            url = last.read_text("utf-8")
        url = url or (restored.url if restored else DEFAULT_URL)
        if not url.startswith(("http://", "https://")):
            raise InputError("MEDQU_PUBLIC_URL must start with http:// or https://.")
        if serving_at:
            with replacing(last) as scratch:
                scratch.write_text(url, "utf-8")
        return cls(_owner_secret(database, restored), url.rstrip("/"))

    def derive(self, purpose: str) -> str:
        """A token that only the secret's holder can compute."""
        digest = hmac.digest(self.secret.encode(), purpose.encode(), "sha256")
        return base64.b32encode(digest[:20]).decode().lower()

    def issue(self, holder: Annotator | Study) -> str:
        """Give an annotator or study a new link, ending the old one. Returns its token."""
        holder.link_salt = secrets.token_hex(16)
        token = self.derive(holder.link_salt)
        holder.link_hash = link_hash(token)
        return token

    def personal(self, annotator: Annotator) -> str | None:
        """The annotator's link; none if it is revoked or was made with another secret."""
        token = self._token(annotator)
        return token and f"{self.url}/rate/#{token}"

    def open_link(self, study: Study) -> str | None:
        """The link for a crowd platform, which appends each worker's id."""
        token = self._token(study)
        return token and f"{self.url}/rate/?join={token}&worker="

    @property
    def owner_token(self) -> str:
        return self.derive("owner link")

    @property
    def owner(self) -> str:
        return f"{self.url}/login#{self.owner_token}"

    def _token(self, holder: Annotator | Study) -> str | None:
        token = self.derive(holder.link_salt or "")
        return token if link_hash(token) == holder.link_hash else None


def back_up_with_links(database: Database, links: Links, copy: Path) -> None:
    """Copy the database with the owner's secret, without which no link could be shown again."""
    back_up(database.file, copy, (links.secret, links.url))


def _beside(database: Database, suffix: str) -> Path:
    return Path(f"{database.file or data_folder() / 'medqu'}.{suffix}")


def _owner_secret(database: Database, restored: Installation | None) -> str:
    """MEDQU_OWNER_SECRET, else a restored backup's, else a private file beside the database."""
    if secret := os.environ.get("MEDQU_OWNER_SECRET"):
        if len(secret) < _SHORTEST_SECRET:
            raise InputError(f"MEDQU_OWNER_SECRET needs {_SHORTEST_SECRET} characters or more.")
        return secret
    if restored:
        return restored.secret
    file = _beside(database, "secret")
    if not file.exists():
        with FileLock(f"{file}.lock"):
            if not file.exists():
                with replacing(file) as scratch:
                    scratch.touch(mode=0o600)
                    scratch.write_text(secrets.token_urlsafe(32), encoding="ascii")
    return file.read_text(encoding="ascii").strip()
