"""The web server's layout: the demo at /, /api/, rating at /rate/, the owner's at /owner/."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import gradio as gr
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.routing import Route

from human_eval.pages.gate import Gate, OwnerCookie
from human_eval.pages.owner import owner_page
from human_eval.pages.owner_routes import owner_routes
from human_eval.pages.rate import rate_page, rate_routes
from human_eval.pages.workspace import Workspace
from human_eval.rating.flow import UnknownLink
from storage.errors import InputError, StorageError
from storage.tables.reading import MAX_FILE_BYTES

_PAGES = {"Try it": "", "Rate": "rate/", "Studies and results": "owner/"}


def header(page: str) -> str:
    """The title and the links to the other pages. They are relative, to work under any path."""
    up = "../" if page else "./"
    links = "".join(
        f'<a href="{up}{path}"{" aria-current=page" if path == page else ""}>{title}</a>'
        for title, path in _PAGES.items()
    )
    return f'<nav class="site"><h1>MedQU</h1>{links}</nav>'


def build_site(workspace: Workspace, demo: gr.Blocks, api: FastAPI) -> FastAPI:
    """Every page and route, behind the gate."""
    site = FastAPI(openapi_url=None)
    cookie = OwnerCookie.of(workspace.links)
    site.add_middleware(Gate, cookie=cookie, prefix=urlsplit(workspace.links.url).path)
    site.include_router(owner_routes(workspace.database, workspace.links))
    site.include_router(rate_routes(workspace.database, workspace.links))
    site.router.routes.append(Route("/api/{path:path}", api))  # a mount would shorten its paths
    site.add_exception_handler(InputError, _error_handler(400))
    site.add_exception_handler(UnknownLink, _error_handler(401))
    site.add_exception_handler(
        RequestValidationError, _error_handler(422, "The request is malformed.")
    )
    site.add_exception_handler(StorageError, _error_handler(503, "The database is not available."))
    for path in ("rate", "owner"):
        site.add_api_route(f"/{path}", _redirect(f"{path}/"))

    theme = gr.themes.Default(primary_hue="teal", font=["system-ui", "sans-serif"])
    theme.set(block_info_text_color="*neutral_600", block_info_text_color_dark="*neutral_300")

    def mount(blocks: gr.Blocks, path: str, sheets: list[str], **options: Any) -> None:
        gr.mount_gradio_app(
            site,
            blocks,
            path or "/",
            theme=theme,
            css_paths=[Path(__file__).with_name(f"{sheet}.css") for sheet in sheets],
            show_error=False,
            enable_monitoring=False,
            run_history=False,
            ssr_mode=False,
            mcp_server=False,
            **{"max_file_size": 1, "footer_links": [], **options},
        )

    mount(rate_page(), "/rate", ["rate"])
    mount(
        owner_page(workspace, header("owner/")),
        "/owner",
        ["site", "owner"],
        max_file_size=MAX_FILE_BYTES,
        auth_dependency=lambda request: "owner" if cookie.held_by(request) else None,
    )
    mount(demo, "", ["site"], footer_links=["api"])
    return site


def _error_handler(status: int, instead: str = "") -> Callable[[Request, Exception], Response]:
    def handle(_: Request, error: Exception) -> Response:
        if isinstance(error, StorageError):  # the cause is for the owner's terminal
            logging.getLogger(__name__).error("%s", error)
        return JSONResponse({"detail": instead or str(error)}, status)

    return handle


def _redirect(target: str) -> Callable[[], Response]:
    return lambda: RedirectResponse(target)
