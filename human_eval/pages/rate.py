"""The annotator's page. Its routes are outside Gradio's queue, so saving waits for no model."""

from pathlib import Path
from typing import Annotated

import gradio as gr
from fastapi import APIRouter, Body

from human_eval.rating import flow
from human_eval.rating.screens import Screen
from human_eval.study import annotators
from human_eval.study.access import Links
from storage.database.connection import Database

Text = Annotated[str, Body(embed=True)]
Position = Annotated[int, Body(ge=1, lt=2**31)]


def rate_page() -> gr.Blocks:
    """An empty frame, the same for everyone: rate.js fills it from the routes below."""
    script = Path(__file__).with_name("rate.js").read_text("utf-8")
    with gr.Blocks(title="Rate summaries", analytics_enabled=False) as page:
        gr.HTML('<div id="rate"></div>', js_on_load=script, apply_default_css=False)
    return page


def rate_routes(database: Database, links: Links) -> APIRouter:
    """Each takes the annotator's token and gives the screen to show next."""
    router = APIRouter(prefix="/rate/api")

    @router.post("/join")
    def join(code: Text, worker: Text) -> dict[str, str]:
        return {"token": annotators.join(database, links, code, worker)}

    @router.post("/open")
    def open_screen(token: Text, position: Annotated[int, Body(ge=0, lt=2**31)] = 0) -> Screen:
        return flow.current_screen(database, token, position)

    @router.post("/accept")
    def accept(token: Text, consent: Text, background: Text = "") -> Screen:
        return flow.accept(database, token, consent, background)

    @router.post("/practised")
    def practised(token: Text) -> Screen:
        return flow.finish_practice(database, token)

    @router.post("/save")
    def save(
        token: Text,
        position: Position,
        choices: dict[str, str],
        tags: Annotated[tuple[str, ...], Body()] = (),
        comment: Text = "",
        seconds: Annotated[float | None, Body(ge=0, le=1e9)] = None,
    ) -> Screen:
        return flow.save(database, token, flow.Answer(position, choices, tags, comment, seconds))

    @router.post("/skip")
    def skip(token: Text, position: Position, comment: Text = "") -> Screen:
        return flow.skip(database, token, position, comment)

    return router
