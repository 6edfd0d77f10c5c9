"""Who may reach which route. Every request passes here first, and what is not listed is refused.

Gradio's mounts share one file cache, accept uploads from anyone and run any handler by number, so
hiding a component protects nothing.
"""

import hmac
import os
import re
from dataclasses import dataclass, field

from fastapi.security.utils import get_authorization_scheme_param
from gradio import Request
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from human_eval.study.access import Links
from storage.tables.reading import MAX_FILE_BYTES

MAX_PUBLIC_BODY = 256 * 2**10
MAX_API_BODY = 2 * 2**20
MAX_OWNER_BODY = MAX_FILE_BYTES + 2**20
_PUBLIC = re.compile(
    r"/(login|rate|rate/api/\w+|api/.*)"
    r"|(/rate)?/(|config/?|theme\.css|favicon\.ico|manifest\.json|(assets|static|svelte)/.+)"
    r"|(/rate)?/gradio_api/(info/?|app_id/?|heartbeat/\w+)"
    r"|/gradio_api/(queue/(join|data)|cancel|reset/?|call/[\w/]+|run/predict|openapi\.json)"
)
# Crowd platforms show the rating page in a frame. It acts on its link's token, never on a cookie.
_FRAMEABLE = ("/rate", "/rate/")
_OWN_CONTENT_ONLY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'"
_NOT_THE_OWNER = (
    "This is for the owner. Open the owner's link, which the app prints when it starts and "
    "`human-eval owner-link` prints again."
)


@dataclass(frozen=True)
class OwnerCookie:
    """The proof, in a browser, of having opened the owner's link."""

    name: str
    value: str

    @classmethod
    def of(cls, links: Links) -> "OwnerCookie":
        """Browsers share cookies between ports, so each installation has its own name."""
        return cls(f"medqu-{links.derive('cookie name')[:8]}", links.derive("owner cookie"))

    def held_by(self, request: HTTPConnection | Request) -> bool:
        """Another site's page, even one on another port, cannot act as the owner."""
        foreign = request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        followed_link = (
            request.headers.get("sec-fetch-mode") == "navigate" and request.scope["method"] == "GET"
        )
        return (followed_link or not foreign) and same_secret(
            request.cookies.get(self.name, ""), self.value
        )


@dataclass(frozen=True)
class Credentials:
    """What a caller of the models has proved, by a cookie or by a bearer token."""

    links: Links
    api_key: str = field(default_factory=lambda: os.environ.get("MEDQU_API_KEY", ""), repr=False)

    def is_owner(self, request: HTTPConnection) -> bool:
        """The token is the owner's secret, or what follows the # in the owner's link."""
        secrets = (self.links.secret, self.links.owner_token)
        return OwnerCookie.of(self.links).held_by(request) or any(
            same_secret(_bearer_token(request), secret) for secret in secrets
        )

    def may_call_api(self, request: HTTPConnection) -> bool:
        """Anyone may while there is no API key, and the owner always."""
        tokens = (_bearer_token(request), request.headers.get("x-api-key", ""))
        has_key = not self.api_key or any(same_secret(token, self.api_key) for token in tokens)
        return has_key or self.is_owner(request)


def _bearer_token(request: HTTPConnection) -> str:
    scheme, token = get_authorization_scheme_param(request.headers.get("authorization"))
    return token if scheme.lower() == "bearer" else ""


def same_secret(given: str, secret: str) -> bool:
    """Compare in constant time."""
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


class Gate:
    """ASGI middleware that keeps all but the public routes for the owner, and limits bodies."""

    def __init__(self, app: ASGIApp, cookie: OwnerCookie, prefix: str = "") -> None:
        """`prefix` is the sub-path that a reverse proxy serves the app under, and strips."""
        self.app, self.cookie, self.prefix = app, cookie, prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_security_headers(scope["path"]))
            await send(message)

        answering = self._refusal(HTTPConnection(scope)) or self.app
        public_path = {"root_path": self.prefix, "path": self.prefix + scope["path"]}
        await answering({**scope, **public_path}, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        path = request.scope["path"]
        public = _PUBLIC.fullmatch(path) is not None and ".." not in path
        if not public and not self.cookie.held_by(request):
            return _refuse(request, 401, _NOT_THE_OWNER)
        if "transfer-encoding" in request.headers:
            return _refuse(request, 411, "Send the request with a Content-Length.")
        limit = MAX_PUBLIC_BODY if public else MAX_OWNER_BODY
        if path.startswith("/api/"):
            limit = MAX_API_BODY
        if int(request.headers.get("content-length", 0)) > limit:
            return _refuse(request, 413, f"The request is over the limit of {limit >> 10:,} KB.")
        return None


def _refuse(request: HTTPConnection, status: int, reason: str) -> Response:
    """Plain text for a person who followed a link, and JSON for a program or a page's script."""
    if "text/html" in request.headers.get("accept", ""):
        return PlainTextResponse(reason, status)
    return JSONResponse({"detail": reason}, status)


def _security_headers(path: str) -> dict[str, str]:
    frames = "" if path in _FRAMEABLE else "; frame-ancestors 'self'"
    return {
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
        "Content-Security-Policy": _OWN_CONTENT_ONLY + frames,
    }
