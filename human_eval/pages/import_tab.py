"""Importing ratings in the browser."""

from pathlib import Path
from typing import Any

import gradio as gr

from human_eval.pages.previews import preview
from human_eval.pages.workspace import Workspace, panel, show_errors
from human_eval.study import importing
from human_eval.study.annotators import split_names
from storage.errors import InputError

_HELP = (
    "Upload an export of Chatbot Arena, MTurk, Label Studio or Potato, a study's archive, or your "
    "own table with a row for each rating: rater, item, system_a, system_b, and choice (A, B or "
    "tie) or preference; or system, and grade or rating. Columns with other names can be chosen "
    "below."
)
_COLUMNS = {
    "rater": "Rater",
    "item": "Item",
    "criterion": "Criterion",
    "system_a": "System on side A",
    "system_b": "System on side B",
    "system": "System, if rated alone",
}
_ANSWERS = [
    ("A, B or tie", "choice"),
    ("A signed preference for A", "preference"),
    ("Grades from 0 to 2", "grade"),
    ("Ratings from 1 to 5", "rating"),
]
_AUTOMATIC = "(find it)"


class ImportTab:
    """The form. `imported` is the event after which `name` holds the study's name."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        with gr.Tab("Import ratings"):
            gr.HTML(panel([_HELP]))
            self.file = gr.File(label="Ratings", height=120)
            first_rows = gr.HTML(elem_id="ratings-preview")
            self.name = gr.Textbox(label="Name of the imported study")
            with gr.Accordion("Columns, systems and model judges", open=False):
                self._column_fields()
            self.skip_invalid = gr.Checkbox(label="Skip invalid rows")
            button, outcome = gr.Button("Import", variant="primary"), gr.HTML(elem_id="imported")
        choosers = [self.answers, *self.columns.values()]
        self.file.change(show_errors(_headers), self.file, [first_rows, *choosers])
        fields: set[Any] = {self.file, self.name, self.skip_invalid, *choosers}
        fields |= {self.answer_kind, self.systems, self.judges, self.other_columns}
        self.imported = button.click(show_errors(self._import), fields, outcome)

    def _column_fields(self) -> None:
        with gr.Row():
            self.columns = {
                column: gr.Dropdown([_AUTOMATIC], value=_AUTOMATIC, label=label, min_width=200)
                for column, label in _COLUMNS.items()
            }
        with gr.Row():
            self.answers = gr.Dropdown(
                [], multiselect=True, label="Answers", info="One column, or one for each criterion"
            )
            self.answer_kind = gr.Radio(_ANSWERS, value="choice", label="Those columns hold")
        with gr.Row():
            self.other_columns = gr.Textbox(
                label="Other columns",
                info="COLUMN=HEADER, one a line",
                placeholder="seconds=time",
                lines=2,
            )
            self.systems = gr.Textbox(
                label="Systems on side A and B", info="If no column names them"
            )
            self.judges = gr.Textbox(
                label="Raters that are models",
                info="To add their ratings to a study, give its name above",
            )

    def _import(self, form: dict[Any, Any]) -> str:
        if not form[self.file]:
            raise InputError("Upload a file of ratings.")
        database, name, path = self.workspace.database, form[self.name] or "", Path(form[self.file])
        if _is_archive(path):
            from human_eval.reports.archive import restore_archive

            return panel(restore_archive(database, name, path))
        chosen = {column: form[field] for column, field in self.columns.items()}
        mappings = [
            *((column, header) for column, header in chosen.items() if header != _AUTOMATIC),
            *((form[self.answer_kind], header) for header in form[self.answers] or []),
            *importing.parse_mappings((form[self.other_columns] or "").splitlines()),
        ]
        systems, judges = (split_names(form[field] or "") for field in (self.systems, self.judges))
        options = importing.Options(mappings, systems, judges)
        skip_invalid = form[self.skip_invalid]
        return panel(importing.import_ratings(database, name, path, skip_invalid, options))


def _is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def _headers(file: str | None) -> list[Any]:
    """The file's first rows, and its headers as the choices of each column."""
    table = importing.read_export(Path(file)) if file and not _is_archive(Path(file)) else None
    headers = list(table.frame.columns) if table else []
    return [
        preview(table) if table else "",
        gr.update(choices=headers, value=[]),
        *(gr.update(choices=[_AUTOMATIC, *headers], value=_AUTOMATIC) for _ in _COLUMNS),
    ]
