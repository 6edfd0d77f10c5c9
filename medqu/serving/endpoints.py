"""The Gradio endpoints, for gradio_client. Each takes one text, where the REST routes take many."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import gradio as gr

from medqu.inference.row_notes import refuse_unread
from medqu.serving.service import DATABASE_DOWN, MAIN_MODEL, Service
from medqu.serving.stateless_blocks import connection, refusal
from storage.errors import InputError, StorageError


def add_endpoints(service: Service, **queueing: Any) -> None:
    """Add /summarize, /entail and /answer to the Blocks being built."""

    @contextmanager
    def checked(request: gr.Request, *inputs: object) -> Iterator[None]:
        try:
            service.check_key(connection(request))
            if not all(isinstance(value, str) for value in inputs):
                raise InputError("Each input must be text.")
            yield
        except InputError as error:
            raise refusal(str(error)) from None
        except StorageError:
            raise refusal(DATABASE_DOWN) from None

    def summarize(request: gr.Request, question: str, model: str = MAIN_MODEL) -> str:
        """The short question that a doctor would ask. /api/v1/summarize also tells urgency."""
        with checked(request, question, model):
            (row,) = service.summarize(connection(request), [question], model)
            refuse_unread(row.note, row.advice)
            return row.summary or row.note

    def entail(request: gr.Request, chq: str, faq: str) -> dict[str, Any]:
        """Whether the FAQ's answer would answer the question: entails and probability."""
        with checked(request, chq, faq):
            (row,) = service.entail([(chq, faq)])
            refuse_unread(row.note, row.advice)
            return asdict(row)

    def answer(request: gr.Request, question: str) -> dict[str, Any]:
        """The question's summary, whether it is urgent, and experts' answers if it is not."""
        with checked(request, question):
            (row,) = service.answer(connection(request), [question])
            refuse_unread(row.note, row.advice)
            return asdict(row)

    for endpoint in (summarize, entail, answer):
        gr.api(endpoint, api_name=endpoint.__name__, **queueing)
