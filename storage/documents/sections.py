"""A part of a report, before it is written as Markdown, HTML or LaTeX."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True)
class Section:
    """Paragraphs and a table, all plain text."""

    title: str
    paragraphs: Sequence[str] = ()
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    labels: int = 0  # how many leading columns are words, not numbers
    prose: bool = False  # the cells are long texts
