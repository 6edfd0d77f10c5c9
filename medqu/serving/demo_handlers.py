"""What the demo's buttons do. Each gives its whole result as HTML, an error included."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import gradio as gr

from medqu.inference.row_notes import SummaryRow, refuse_unread
from medqu.inference.urgency import urgency
from medqu.serving import display
from medqu.serving.display import paragraph
from medqu.serving.service import DATABASE_DOWN, MAIN_MODEL, Service
from medqu.serving.stateless_blocks import connection
from medqu.text.cleaning import checked_text
from storage.errors import InputError, StorageError

WORKING = paragraph("label", "Working…")
_LABELS = {MAIN_MODEL: "Summary (multi-task model)", "baseline": "Summary (baseline)"}
_UNNAMED_STATUS = {"ok": "The models are ready.", "loading": "The models are loading."}


class DemoHandlers:
    """The handlers of one page."""

    def __init__(self, service: Service) -> None:
        self.service = service

    def summarize(self, question: str, compare: bool, request: gr.Request) -> Iterator[str]:
        def summaries() -> str:
            if self._is_blinded(request):
                rows, why = {"Summary": self.service.blind_summary(question or "")}, display.BLINDED
            else:
                names = self.service.registry.names if compare else [MAIN_MODEL]
                rows, why = {_LABELS[n]: self._summary(request, question, n) for n in names}, ""
            return display.summaries_html(question, rows) + paragraph("label", why)

        yield from _result(question, summaries, also_when_urgent=True)

    def compare(self, question: str, compare: bool, request: gr.Request) -> Iterator[str]:
        """Ticking the box summarizes again, if there is anything to summarize."""
        yield from self.summarize(question, compare, request) if question else [""]

    def entail(self, chq: str, faq: str) -> Iterator[str]:
        def verdict() -> str:
            (row,) = self.service.entail([(chq or "", faq or "")])
            refuse_unread(row.note)
            return display.verdict_html(row)

        yield from _result(chq, verdict)

    def answer(
        self,
        question: str,
        request: gr.Request,
        progress: gr.Progress = gr.Progress(),  # noqa: B008 (how Gradio asks for one)
    ) -> Iterator[str]:
        indexed = 0.0

        def advance(share: float) -> None:
            nonlocal indexed
            indexed += share
            progress(indexed, "Indexing the FAQs (first use only)")

        def answers() -> str:
            self.service.faqs(advance)
            if self._is_blinded(request):
                found = self.service.blind_answer(
                    question, self.service.blind_summary(question or "")
                )
                return display.answer_html(found) + paragraph("label", display.BLINDED)
            (row,) = self.service.answer(connection(request), [question or ""])
            refuse_unread(row.note)
            return display.answer_html(row)

        yield from _result(question, answers)

    def status(self, request: gr.Request) -> tuple[str, Any, Any]:
        """The status line, the baseline's tick box, and the timer that asks until all is loaded."""
        blinded, health = True, self.service.registry.health()
        with suppress(StorageError):
            blinded = self.service.is_blinded(connection(request))
        line = self.service.registry.status()
        if blinded:
            line = _UNNAMED_STATUS.get(health, "A model is not available.")
        return (
            paragraph("label", line),
            gr.update(visible="hidden" if blinded else True),
            gr.Timer(active=health == "loading"),
        )

    def _is_blinded(self, request: gr.Request) -> bool:
        self.service.registry.get(MAIN_MODEL)  # a study is also recognised by a model's output
        return self.service.is_blinded(connection(request))

    def _summary(self, request: gr.Request, question: str, model: str) -> SummaryRow:
        (row,) = self.service.summarize(connection(request), [question or ""], model)
        refuse_unread(row.note)
        return row


def _result(message: str, work: Callable[[], str], also_when_urgent: bool = False) -> Iterator[str]:
    """An urgent message's line comes first, without waiting for a model or depending on one."""
    line = ""
    try:
        (found,) = urgency([message or ""])
        line = paragraph("urgent", found.advice)
        if found.urgent and not also_when_urgent:
            yield line
            return
        checked_text(message or "")
        if found.urgent:
            yield line + WORKING
        yield line + work()
    except InputError as error:
        yield line + paragraph("error", str(error))
    except StorageError:
        yield line + paragraph("error", DATABASE_DOWN)
