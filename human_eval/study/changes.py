"""What was done to a user's table on its way into a study."""

from collections.abc import Iterable
from dataclasses import dataclass

from storage.database.schema import Note
from storage.errors import counted
from storage.tables.table import row_numbers


@dataclass(frozen=True)
class Change:
    """A sentence for the methods paragraph, which names nobody, and the rows that it concerns."""

    kind: str  # dropped or normalised
    text: str
    rows: tuple[int, ...] = ()

    @property
    def notice(self) -> str:
        """The sentence for the owner, who has the file and so gets its row numbers."""
        if not self.rows:
            return self.text
        return f"{self.text.removesuffix('.')} ({row_numbers(dict.fromkeys(self.rows))})."

    def note(self) -> Note:
        """The change as the study stores it."""
        return Note(kind=self.kind, text=self.text, rows=len(self.rows) or None)


def left_out(rows: Iterable[int], reason: str, noun: str = "question") -> list[Change]:
    """The change of leaving these rows out, if there are any. The reason ends its sentence."""
    numbers = tuple(rows)
    verb = "was" if len(numbers) == 1 else "were"
    text = f"{counted(len(numbers), noun)} {verb} left out {reason}."
    return [Change("dropped", text, numbers)] if numbers else []
