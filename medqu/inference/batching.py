"""Running rows of tokens in batches of similar length."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from medqu.tokens import Tokens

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
