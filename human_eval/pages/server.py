"""Listening on a port and telling the owner where everything is."""

import logging
import signal
import socket
import sys
import threading
import traceback
import webbrowser
from typing import Any

import uvicorn
from fastapi import FastAPI
from starlette.exceptions import HTTPException

from human_eval.study import annotators, example
from human_eval.study.access import Links
from storage.database.connection import Database
from storage.errors import InputError


class _WithoutErrorMessages(logging.Formatter):
    """Prints where an exception arose and its type. Its message may quote what someone typed."""

    def formatException(self, exc_info: Any) -> str:
        kind, _, frames = exc_info
        stack = "".join(traceback.format_tb(frames))
        return f"Traceback (most recent call last):\n{stack}{kind.__name__} (message withheld)"


def _is_a_server_fault(record: logging.LogRecord) -> bool:
    """Gradio ends the stream of an unknown or expired session with a 404, after its headers."""
    error = record.exc_info[1] if record.exc_info else None
    return not (error and isinstance(error.__cause__, HTTPException))


def keep_texts_out_of_the_log() -> None:
    """Send every library's warnings and errors through that formatter, to standard error."""
    handler = logging.StreamHandler()
    handler.setLevel(logging.WARNING)
    handler.addFilter(_is_a_server_fault)
    handler.setFormatter(_WithoutErrorMessages())
    logging.basicConfig(handlers=[handler], force=True)


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """A listening socket and its URL. Port 0 takes any free one."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=512)
    except (OSError, OverflowError):
        raise InputError(f"{host}:{port} is taken or invalid; choose another --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    name = socket.gethostname() if host in ("0.0.0.0", "::") else host
    return listener, f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"


def run(
    site: FastAPI, listener: socket.socket, database: Database, links: Links, open_browser: bool
) -> None:
    """Serve until stopped. There is no access log."""
    people = annotators.roster(database, links, example.NAME).head(2)
    print(f"MedQU is at {links.url}/")
    for name, link in zip(people["name"], people["link"], strict=True):
        print(f"Example study, {name}: {link or 'no link'}")
    print(f"Owner's link (keep it to yourself): {links.owner}", flush=True)
    if open_browser:
        signed_in_demo = links.owner.replace("#", "?demo#")
        threading.Thread(target=webbrowser.open, args=[signed_in_demo], daemon=True).start()
    # uvicorn raises the signal again after shutting down; an exception lets callers clean up.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit(0))
    config = uvicorn.Config(site, log_config=None, access_log=False, timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([listener])
