"""Running rows of tokens in batches of similar length."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from itertools import islice
from typing import Generic, TypeVar

from medqu.text.tokens import Tokens

Output = TypeVar("Output")


def token_batches(lengths: Sequence[int], max_tokens: int) -> Iterator[list[int]]:
    """Row numbers in batches, longest rows first, each within `max_tokens` once padded."""
    order = sorted(range(len(lengths)), key=lambda row: -lengths[row])
    start = 0
    while start < len(order):
        size = max(1, max_tokens // lengths[order[start]])
        yield order[start : start + size]
        start += size


def map_batches(
    run: Callable[[Tokens], Sequence[Output]],
    rows: Tokens,
    max_tokens: int,
    advance: Callable[[int], None] | None = None,
) -> list[Output]:
    """Apply `run` batch by batch and return its outputs in the rows' order."""
    outputs: dict[int, Output] = {}
    for batch in token_batches([len(row) for row in rows], max_tokens):
        outputs.update(zip(batch, run([rows[row] for row in batch]), strict=True))
        if advance:
            advance(len(batch))
    return [outputs[row] for row in range(len(rows))]


class Pooled(Generic[Output]):
    """Runs one batch at a time for many threads. Batches that wait together run as one.

    A file comes batch by batch, so one question never waits for the whole of it.
    """

    def __init__(
        self, run: Callable[[Tokens], Sequence[Output]], lock: threading.Lock, max_tokens: int
    ) -> None:
        self._run, self._lock, self._max_tokens = run, lock, max_tokens
        self._waiting: deque[tuple[Tokens, Future[list[Output]]]] = deque()

    def __call__(self, rows: Tokens) -> list[Output]:
        result: Future[list[Output]] = Future()
        self._waiting.append((rows, result))
        with self._lock:
            if not result.done():
                self._serve([self._waiting.popleft() for _ in range(len(self._waiting))])
        return result.result()

    def _serve(self, calls: list[tuple[Tokens, Future[list[Output]]]]) -> None:
        try:
            together = [row for rows, _ in calls for row in rows]
            outputs = iter(map_batches(self._run, together, self._max_tokens))
            for rows, result in calls:
                result.set_result(list(islice(outputs, len(rows))))
        except BaseException as error:  # each caller raises it, this one too
            for _, result in calls:
                if not result.done():
                    result.set_exception(error)
