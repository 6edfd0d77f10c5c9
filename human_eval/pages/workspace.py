"""What the owner's tabs share."""

import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import gradio as gr
import pandas as pd

from human_eval.study.access import Links
from human_eval.study.generation import Summarize
from storage.database.connection import Database
from storage.database.studies import all_studies
from storage.documents.markup import html_sections
from storage.documents.sections import Section
from storage.errors import InputError, StorageError
from storage.tables.reading import Table

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass(frozen=True)
class ModelAccess:
    """The way to MedQU's models, which this package does not import."""

    models: Sequence[str]
    datasets: Sequence[str]
    read_dataset: Callable[[str], Table]
    summarize: Summarize


@dataclass(frozen=True)
class Workspace:
    """The owner's studies, and the models to make more from."""

    database: Database
    links: Links
    models: ModelAccess


def show_errors(handler: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Show a mistake as a message. Gradio renders messages as HTML, so they are escaped."""

    @wraps(handler)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return handler(*args, **kwargs)
        except (InputError, StorageError) as error:
            raise gr.Error(html.escape(str(error)), print_exception=False) from None

    return run


def study_choices(workspace: Workspace, name: str | None = None) -> Any:
    """An update of the Study dropdown that chooses this study, or else the owner's newest."""
    with workspace.database.reading() as session:
        example_last = sorted(all_studies(session), key=lambda study: study.origin == "example")
        names = [study.name for study in example_last]
    name = " ".join((name or "").split())
    return gr.update(choices=names, value=name if name in names else next(iter(names), None))


def panel(paragraphs: Sequence[str] = (), table: pd.DataFrame | None = None) -> str:
    """Text and a table as HTML, shown as typed."""
    frame = pd.DataFrame() if table is None else table
    return html_sections([Section("", paragraphs, frame, len(frame.columns))])
