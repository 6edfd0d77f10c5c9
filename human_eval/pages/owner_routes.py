"""The owner's plain HTTP routes: signing in, and downloads, which never touch Gradio's cache."""

import re
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse

from human_eval.pages.gate import OwnerCookie, same_secret
from human_eval.reports import exports
from human_eval.reports.report import study_report
from human_eval.study.access import Links
from storage.database.connection import Database

_COOKIE_SECONDS = 30 * 24 * 3600


def owner_routes(database: Database, links: Links) -> APIRouter:
    """/login and /owner/export."""
    router, cookie = APIRouter(), OwnerCookie.of(links)

    @router.get("/login")
    def login_page() -> Response:
        return HTMLResponse(Path(__file__).with_name("login.html").read_text("utf-8"))

    @router.post("/login")
    def login(token: Annotated[str, Body(embed=True)], request: Request) -> Response:
        if not same_secret(token, links.owner_token):
            raise HTTPException(401, "This is not the owner's link.")
        response = Response(status_code=204)
        secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(
            cookie.name, cookie.value, _COOKIE_SECONDS, httponly=True, secure=secure
        )
        return response

    @router.get("/owner/export")
    def export(
        request: Request,
        study: str,
        file_format: Annotated[str, Query(alias="format")],
        table: str | None = None,
        system: str | None = None,
    ) -> Response:
        if not cookie.held_by(request):
            raise HTTPException(401, "This is for the owner.")
        content = exports.export(study_report(database, study, system), file_format, table)
        name = re.sub(r"[^A-Za-z0-9]+", "-", f"{study} {table or 'report'}").strip("-")
        headers = {
            "Content-Disposition": f'attachment; filename="{name}.{file_format}"',
            "Cache-Control": "no-store",
        }
        return Response(content, media_type=exports.MEDIA_TYPES[file_format], headers=headers)

    return router
