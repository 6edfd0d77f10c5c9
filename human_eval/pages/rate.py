"""The annotator's page. Its routes are outside Gradio's queue, so saving waits for no model."""

from pathlib import Path
from typing import Annotated

import gradio as gr
from fastapi import APIRouter, Body, HTTPException
from fastapi.responses import FileResponse

from human_eval.rating import flow
from human_eval.rating.screens import Listed, Screen
from human_eval.study import annotators
from human_eval.study.access import Links
from storage.database.connection import Database

Text = Annotated[str, Body(embed=True)]
Texts = Annotated[tuple[str, ...], Body()]
Position = Annotated[int, Body(ge=1, lt=2**31)]


def rate_page() -> gr.Blocks:
    """An empty frame, the same for everyone. The scripts in rating/ fill it from `rate_routes`."""
    with gr.Blocks(title="Rate summaries", analytics_enabled=False) as page:
        gr.HTML(
            '<div id="rate"></div>',
            js_on_load='import(new URL("static/rating/main.js", location.href).href)',
            apply_default_css=False,
        )
    return page


def rate_routes(database: Database, links: Links) -> APIRouter:
    """The page's scripts, and its actions. Most take a token and give the screen to show next."""
    router = APIRouter(prefix="/rate")
    scripts = {file.name: file for file in Path(__file__).with_name("rating").glob("*.js")}

    @router.get("/static/rating/{name}")
    def script(name: str) -> FileResponse:
        if name not in scripts:
            raise HTTPException(404)
        headers = {"Cache-Control": "no-cache"}  # an upgrade must not mix old and new scripts
        return FileResponse(scripts[name], headers=headers, media_type="text/javascript")

    @router.post("/api/join")
    def join(code: Text, worker: Text, held: Texts = ()) -> dict[str, str]:
        return {"token": annotators.join(database, links, code, worker, held)}

    @router.post("/api/open")
    def open_screen(token: Text, position: Annotated[int, Body(ge=0, lt=2**31)] = 0) -> Screen:
        return flow.current_screen(database, token, position)

    @router.post("/api/items")
    def items(token: Text) -> list[Listed]:
        return flow.answered_items(database, token)

    @router.post("/api/accept")
    def accept(token: Text, consent: Text, background: Text = "") -> Screen:
        return flow.accept(database, token, consent, background)

    @router.post("/api/practised")
    def practised(token: Text) -> Screen:
        return flow.finish_practice(database, token)

    @router.post("/api/save")
    def save(
        token: Text,
        position: Position,
        choices: dict[str, str],
        tags: Texts = (),
        comment: Text = "",
        seconds: Annotated[float | None, Body(ge=0, le=1e9)] = None,
        better_summary: Text = "",
    ) -> Screen:
        answer = flow.Answer(position, choices, tags, comment, seconds, better_summary)
        return flow.save(database, token, answer)

    @router.post("/api/skip")
    def skip(
        token: Text,
        position: Position,
        comment: Text = "",
        tags: Texts = (),
        better_summary: Text = "",
    ) -> Screen:
        return flow.skip(database, token, position, comment, tags, better_summary)

    return router
