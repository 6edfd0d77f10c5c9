"""Who may reach which route. Every request passes here first, and what is not listed is refused.

Gradio's mounts share one file cache, accept uploads from anyone and run any handler by number, so
hiding a component protects nothing.
"""

import hmac
import re
from dataclasses import dataclass

from gradio import Request
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from human_eval.study.access import Links
from storage.tables.reading import MAX_FILE_BYTES

MAX_PUBLIC_BODY = 256 * 2**10
MAX_OWNER_BODY = MAX_FILE_BYTES + 2**20
_PUBLIC = re.compile(
    r"/(login|rate|rate/api/\w+)"
    r"|(/rate)?/(|config/?|theme\.css|favicon\.ico|manifest\.json|(assets|static|svelte)/.+)"
    r"|(/rate)?/gradio_api/(info/?|app_id/?|heartbeat/\w+)"
    r"|/gradio_api/(queue/(join|data)|cancel|reset/?|call/[\w/]+|run/predict|openapi\.json)"
)
_HEADERS = {
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": (
        "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'"
    ),
}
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
        """Another site's page, even one on another port, cannot borrow the owner's standing."""
        foreign = request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        followed_link = (
            request.headers.get("sec-fetch-mode") == "navigate" and request.scope["method"] == "GET"
        )
        return (followed_link or not foreign) and same_secret(
            request.cookies.get(self.name, ""), self.value
        )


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
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answering = self._refusal(HTTPConnection(scope)) or self.app
        public_path = {"root_path": self.prefix, "path": self.prefix + scope["path"]}
        await answering({**scope, **public_path}, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> PlainTextResponse | None:
        path = request.scope["path"]
        public = _PUBLIC.fullmatch(path) is not None and ".." not in path
        if not public and not self.cookie.held_by(request):
            return PlainTextResponse(_NOT_THE_OWNER, 401)
        if "transfer-encoding" in request.headers:
            return PlainTextResponse("Send the request with a Content-Length.", 411)
        limit = MAX_PUBLIC_BODY if public else MAX_OWNER_BODY
        if int(request.headers.get("content-length", 0)) > limit:
            return PlainTextResponse(f"The request is over the limit of {limit >> 10:,} KB.", 413)
        return None
