"""Gradio Blocks that keep nothing of a call, and print none of its text.

By default Gradio holds each session's outputs for 10,000 sessions, holds a result until someone
collects it, and prints the inputs of a call that fails.
"""

import asyncio
import html
import logging
from contextvars import Context
from typing import Any

import gradio as gr
from starlette.requests import HTTPConnection

RESULT_SECONDS = 60  # how long a result waits to be collected


class StatelessBlocks(gr.Blocks):
    """For a page whose handlers take only texts and ticks, and use no `gr.State`."""

    def __init__(self, title: str) -> None:
        super().__init__(title=title, analytics_enabled=False)
        self.state_session_capacity = 1
        self._expiries: dict[str, asyncio.TimerHandle] = {}

    async def process_api(self, block_fn: Any, inputs: list[Any], *_: Any, **options: Any) -> Any:
        """Run a handler in a session of its own, which ends with the call."""
        try:
            if len(inputs) < len(block_fn.inputs):
                raise refusal(f"This call takes {len(block_fn.inputs)} inputs.")
            if any(isinstance(value, dict | list) for value in inputs):
                raise refusal("Each input must be text.")
            options["state"] = None
            return await super().process_api(block_fn, inputs, **options)
        except gr.Error:
            raise
        except Exception:
            logging.getLogger(__name__).exception("A call of %s failed.", block_fn.name)
            raise refusal("The call failed; the app's terminal says where.") from None
        finally:
            if session := options.get("session_hash"):
                self._expire_later(session)

    def _expire_later(self, session: str) -> None:
        if earlier := self._expiries.get(session):
            earlier.cancel()
        loop = asyncio.get_running_loop()
        # In an empty context, since the call's own holds its request.
        self._expiries[session] = loop.call_later(
            RESULT_SECONDS, self._expire, session, context=Context()
        )

    def _expire(self, session: str) -> None:
        del self._expiries[session]
        queue = self._queue
        if all(event.session_hash != session for event in queue.event_ids_to_events.values()):
            queue.pending_messages_per_session.pop(session, None)
            queue.pending_event_ids_session.pop(session, None)


def connection(request: gr.Request) -> HTTPConnection:
    """A handler's request, as the REST routes get theirs."""
    assert request.request is not None, "every call comes over HTTP"
    return request.request


def refusal(message: str) -> gr.Error:
    """An error for the caller alone. Gradio renders it as HTML, so it is escaped."""
    return gr.Error(html.escape(message, quote=False), print_exception=False)
