"""A file job's finished rows, kept on disk so that a stopped job goes on when it is run again."""

import hashlib
import json
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from rich.markup import escape

from medqu.progress import console, progress_bar

Row = TypeVar("Row", bound=Hashable)
Result = dict[str, Any]
_SAVE_SECONDS = 2  # steps grow until one takes this long, so a stop loses about that much


class Journal:
    """JSON Lines of results, each under a hash of its row and of all else that it depends on."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._results: dict[str, Result] = {}
        with suppress(FileNotFoundError), path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError):  # a line that a crash cut short
                    self._results.update(json.loads(line))

    def run(
        self,
        title: str,
        settings: object,
        rows: Sequence[Row],
        work: Callable[[list[Row]], Sequence[Any]],
    ) -> list[Result]:
        """Each row's result, a dataclass from `work`, as a dictionary. Kept ones are not redone."""
        keys = {
            row: hashlib.sha256(json.dumps([settings, row]).encode()).hexdigest() for row in rows
        }
        todo = [row for row, key in keys.items() if key not in self._results]
        todo.sort(key=lambda row: -len(str(row)))  # rows of like length batch best
        kept = len(keys) - len(todo)
        if kept:
            console.print(f"{title}: resuming, with {kept:,} of {len(keys):,} rows done.")
        with progress_bar() as bar:
            task = bar.add_task(escape(title), total=len(keys), completed=kept)
            for step in _growing_steps(todo):
                results = zip(step, work(step), strict=True)
                self._save({keys[row]: asdict(result) for row, result in results})
                bar.advance(task, len(step))
        return [self._results[keys[row]] for row in rows]

    def _save(self, results: dict[str, Result]) -> None:
        with self.path.open("a", encoding="ascii") as file:
            file.write(f"\n{json.dumps(results)}")  # the line before may have been cut short
        self._results.update(results)


@contextmanager
def journal_for(output: Path) -> Iterator[Journal]:
    """A journal beside the output, deleted once that is written. Any format may resume from it."""
    journal = Journal(output.with_suffix(".medqu-partial"))
    try:
        yield journal
    except BaseException:
        if journal.path.exists():
            console.print(f"Finished rows are kept in {journal.path}; run this again to go on.")
        raise
    journal.path.unlink(missing_ok=True)


def _growing_steps(rows: list[Row]) -> Iterator[list[Row]]:
    start, size = 0, 4
    while start < len(rows):
        began = time.monotonic()
        yield rows[start : start + size]
        start += size
        if time.monotonic() - began < _SAVE_SECONDS:
            size *= 2
