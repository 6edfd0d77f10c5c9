"""Making a study in the browser: from a file of summaries, or from questions and two models."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import gradio as gr
import pandas as pd

from human_eval.pages.workspace import Workspace, panel, told
from human_eval.study import creation, outputs_table, protocols, settings
from human_eval.study.annotators import split_names
from human_eval.study.generation import study_from_models
from human_eval.study.outputs_table import Columns
from storage.errors import InputError
from storage.tables.formats import SUFFIXES
from storage.tables.reading import Table, read_table

SUMMARIES, QUESTIONS, DATASETS = SOURCES = (
    "A file of summaries",
    "A file of questions, summarized here",
    "Public test questions, summarized here",
)
_NONE = "(none)"


class NewStudyTab:
    """The form. `created` is the event after which `name` holds a new study's name."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        with gr.Tab("New study"):
            self._source_fields()
            self._plan_fields()
            button = gr.Button("Create the study", variant="primary")
            outcome = gr.HTML(elem_id="created", min_height=60)
        fields: set[Any] = {
            field for field in vars(self).values() if isinstance(field, gr.components.Component)
        }
        self.created = button.click(told(self._create), fields, outcome, concurrency_id="creating")

    def _source_fields(self) -> None:
        access = self.workspace.models
        self.source = gr.Radio(list(SOURCES), value=SUMMARIES, label="Start from")
        with gr.Column() as from_file:
            self.file = gr.File(
                label="CSV, TSV, XLSX or JSON Lines", file_types=list(SUFFIXES), height=120
            )
            preview = gr.HTML(elem_id="preview")
            with gr.Row():
                self.question = gr.Dropdown([], label="Column of questions")
                self.dataset = gr.Dropdown([], label="Column of data sets")
                self.systems = gr.Dropdown(
                    [], multiselect=True, label="Columns of summaries", scale=2
                )
        self.datasets = gr.CheckboxGroup(
            list(access.datasets), value=list(access.datasets[:1]), label="Data sets", visible=False
        )
        self.models = gr.CheckboxGroup(
            list(access.models), value=list(access.models), label="Models", visible=False
        )
        self.file.upload(
            told(_preview), self.file, [preview, self.question, self.dataset, self.systems]
        )
        self.source.change(
            _arrange, self.source, [from_file, self.systems, self.datasets, self.models]
        )

    def _plan_fields(self) -> None:
        with gr.Row():
            self.name = gr.Textbox(label="Study name")
            self.annotators = gr.Textbox("annotator-1, annotator-2", label="Annotators' names")
            self.sample = gr.Textbox(label="Questions to sample", placeholder="all")
        with gr.Accordion("Protocol, criteria, pool and checks", open=False):
            labels = [("Best of two", "best-worst"), ("Grade each 0, 1 or 2", "grading")]
            self.protocol = gr.Radio(labels, value="best-worst", label="Protocol")
            criteria, instructions = _wording("best-worst")
            self.criteria = gr.Textbox(criteria, label="Criteria, as name: question", lines=4)
            self.instructions = gr.Textbox(
                instructions, label="Instructions for annotators", lines=2
            )
            with gr.Row():
                self.ratings = gr.Textbox(
                    label="Ratings per item (a pool)", placeholder="everyone rates all"
                )
                self.cap = gr.Textbox(label="Items per annotator in a pool", placeholder="no limit")
                self.checks = gr.Textbox(label="Attention checks", placeholder="none")
                self.seed = gr.Textbox(label="Seed", placeholder="random")
        self.protocol.change(_wording, self.protocol, [self.criteria, self.instructions])

    def _create(self, form: dict[Any, Any], progress: gr.Progress = gr.Progress()) -> str:  # noqa: B008
        workspace = self.workspace

        def number(field: gr.Textbox) -> int | None:
            text = (form[field] or "").strip()
            if text and not text.isdecimal():
                raise InputError(f"'{field.label}' must be a whole number, or empty.")
            return int(text) if text else None

        plan = creation.Plan(
            name=form[self.name] or "",
            annotators=split_names(form[self.annotators]),
            protocol=form[self.protocol],
            sample=number(self.sample),
            seed=number(self.seed),
            ratings_per_item=number(self.ratings),
            items_per_annotator=number(self.cap),
            attention_checks=number(self.checks) or 0,
            wording=settings.Wording(
                settings.parse_criteria(form[self.criteria].splitlines()), form[self.instructions]
            ),
        )
        table, columns = self._table(form)
        if form[self.source] == SUMMARIES:
            if not form[self.systems]:
                raise InputError("Choose the columns of summaries.")
            outputs = outputs_table.read_outputs(
                table, replace(columns, systems=form[self.systems])
            )
            created = creation.create_study(workspace.database, workspace.links, plan, outputs)
        else:
            created = study_from_models(
                workspace.database, workspace.links, plan, table, columns, form[self.models],
                workspace.models.summarize, lambda share: progress(share, "Summarizing"),
            )  # fmt: skip
        links = pd.DataFrame(created.links.items(), columns=["Annotator", "Personal link"])
        return panel(created.notices, links)

    def _table(self, form: dict[Any, Any]) -> tuple[Table, Columns]:
        if form[self.source] == DATASETS:
            if not form[self.datasets]:
                raise InputError("Choose at least one data set.")
            frames = [
                self.workspace.models.read_dataset(name).frame for name in form[self.datasets]
            ]
            return Table("The data sets", pd.concat(frames, ignore_index=True)), Columns()
        if not (form[self.file] and form[self.question]):
            raise InputError("Upload a file and choose its column of questions.")
        table = read_table(Path(form[self.file]), [form[self.question]])
        return table, Columns(form[self.question], form[self.dataset] or _NONE)


def _wording(name: str) -> tuple[str, str]:
    protocol = protocols.protocol_named(name)
    return settings.criteria_lines(protocol.criteria), protocol.instructions


def _arrange(source: str) -> list[Any]:
    shown = (source != DATASETS, source == SUMMARIES, source == DATASETS, source != SUMMARIES)
    return [gr.update(visible=visible) for visible in shown]


def _preview(file: str) -> list[Any]:
    """The first rows, and a guess at what each column holds."""
    try:
        table = read_table(Path(file), ["question"])
    except InputError:  # the questions may be under any header
        table = read_table(Path(file))
    headers = list(table.frame.columns)
    longest = max(headers, key=lambda header: table.frame[header].head(100).str.len().sum())
    question = table.header("question") or longest
    first_rows = table.frame.head(3).map(lambda cell: cell if len(cell) < 160 else f"{cell[:150]}…")
    return [
        panel([f"{len(table.frame):,} rows. The first:"], first_rows),
        gr.update(choices=headers, value=question),
        gr.update(choices=[_NONE, *headers], value=table.header("dataset") or _NONE),
        gr.update(choices=headers, value=outputs_table.likely_systems(table, Columns(question))),
    ]
