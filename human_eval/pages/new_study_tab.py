"""Making a study in the browser: from systems' summaries, or from questions and models."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import gradio as gr
import pandas as pd

from human_eval.pages.previews import preview
from human_eval.pages.workspace import Workspace, panel, show_errors
from human_eval.statistics.power import power_statement
from human_eval.study import creation, outputs_table, protocols, settings
from human_eval.study.annotators import split_names
from human_eval.study.generation import study_from_models
from human_eval.study.plan import Plan, plan_like
from storage.database.studies import all_studies
from storage.errors import InputError
from storage.tables import system_outputs
from storage.tables.reading import read_pasted, read_table
from storage.tables.system_outputs import Columns
from storage.tables.table import MissingColumn, Table

SUMMARIES, TEXT_FILES, QUESTIONS, PASTED, DATASETS = SOURCES = (
    "A file of summaries",
    "Text files, one text a line",
    "A file of questions, summarized here",
    "Pasted questions, summarized here",
    "Public test questions, summarized here",
)
_PROTOCOLS = [
    ("Best of two", "best-worst"),
    ("How much better, on five points", "preference"),
    ("Grade each 0, 1 or 2", "grading"),
    ("Rate each from 1 to 5", "likert"),
]
_NONE = "(none)"


class NewStudyTab:
    """The form. `created` is the event after which `name` holds a new study's name."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        with gr.Tab("New study") as tab:
            self._source_fields()
            self._plan_fields()
            button = gr.Button("Create the study", variant="primary")
            outcome = gr.HTML(elem_id="created", min_height=60)
        fields: set[Any] = {
            field for field in vars(self).values() if isinstance(field, gr.components.Component)
        }
        tab.select(show_errors(self._earlier_studies), None, self.like, show_progress="hidden")
        self.created = button.click(
            show_errors(self._create), fields, outcome, concurrency_id="creating"
        )

    def _source_fields(self) -> None:
        access = self.workspace.models
        self.source = gr.Radio(list(SOURCES), value=SUMMARIES, label="Start from")
        with gr.Column() as from_table:
            self.file = gr.File(label="CSV, TSV, XLSX, JSON, Parquet or text", height=120)
            first_rows = gr.HTML(elem_id="preview")
            with gr.Row():
                self.question = gr.Dropdown([], label="Column of questions")
                self.dataset = gr.Dropdown([], label="Column of data sets")
                self.systems = gr.Dropdown([], multiselect=True, label="Systems", scale=2)
        with gr.Row(visible=False) as from_texts:
            self.questions_file = gr.File(label="Questions", height=160)
            self.system_files = gr.File(
                label="Summaries: a file for each system, named after it",
                file_count="multiple",
                height=160,
                min_width=320,
            )
            self.reference_file = gr.File(label="References (optional)", height=160)
        self.pasted = gr.Textbox(label="Questions, one a line", lines=6, visible=False)
        self.datasets = gr.CheckboxGroup(
            list(access.datasets), value=list(access.datasets[:1]), label="Data sets", visible=False
        )
        self.models = gr.CheckboxGroup(
            list(access.models), value=list(access.models), label="Models", visible=False
        )
        self.file.change(
            show_errors(_guess_columns),
            self.file,
            [first_rows, self.question, self.dataset, self.systems],
        )
        shown_for: dict[Any, tuple[str, ...]] = {
            from_table: (SUMMARIES, QUESTIONS),
            self.systems: (SUMMARIES,),
            from_texts: (TEXT_FILES,),
            self.pasted: (PASTED,),
            self.datasets: (DATASETS,),
            self.models: (QUESTIONS, PASTED, DATASETS),
        }
        self.source.change(
            lambda source: [gr.update(visible=source in sources) for sources in shown_for.values()],
            self.source,
            list(shown_for),
        )

    def _plan_fields(self) -> None:
        with gr.Row():
            self.name = gr.Textbox(label="Study name")
            self.annotators = gr.Textbox(
                ", ".join(Plan.annotators), label="Annotators' names", min_width=240
            )
            self.sample = gr.Textbox(label="Questions to sample", placeholder="all")
        self.like = gr.Dropdown(
            [_NONE],
            value=_NONE,
            label="Follow a pilot",
            info="Copies its design and leaves out its questions",
            filterable=False,
        )
        with gr.Accordion("Protocol, criteria, pool and checks", open=False):
            self.protocol = gr.Radio(_PROTOCOLS, value=Plan.protocol, label="Protocol")
            criteria, instructions = _default_wording(Plan.protocol)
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
            self.as_written = gr.Checkbox(
                label="Show tokenized and lower-cased summaries as written",
                info="Annotators may then recognise a system",
            )
        wording = [self.criteria, self.instructions]
        self.protocol.input(_default_wording, self.protocol, wording)
        copied = [self.annotators, self.protocol, *wording, self.ratings, self.cap, self.checks]
        self.like.input(show_errors(self._design), self.like, copied)

    def _earlier_studies(self) -> Any:
        with self.workspace.database.reading() as session:
            return gr.update(choices=[_NONE, *(study.name for study in all_studies(session))])

    def _starting_plan(self, like: str, name: str) -> Plan:
        return Plan(name) if like == _NONE else plan_like(self.workspace.database, like, name)

    def _design(self, like: str) -> list[str]:
        plan = self._starting_plan(like, "")
        criteria, instructions = _default_wording(plan.protocol)
        numbers = (plan.ratings_per_item, plan.items_per_annotator, plan.attention_checks)
        return [
            ", ".join(plan.annotators),
            plan.protocol,
            settings.criteria_lines(plan.wording.criteria or {}) or criteria,
            plan.wording.instructions or instructions,
            *(str(number or "") for number in numbers),
        ]

    def _create(self, form: dict[Any, Any], progress: gr.Progress = gr.Progress()) -> str:  # noqa: B008
        workspace, plan = self.workspace, self._plan(form)
        if form[self.source] in (SUMMARIES, TEXT_FILES):
            outputs = outputs_table.prepared(self._outputs(form), form[self.as_written])
            created = creation.create_study(workspace.database, workspace.links, plan, outputs)
        else:
            created = study_from_models(
                workspace.database, workspace.links, plan, *self._table(form), form[self.models],
                workspace.models.summarize, lambda share: progress(share, "Summarizing"),
            )  # fmt: skip
        compared = created.compared_questions
        power = [] if compared is None else [power_statement(compared)]
        links = pd.DataFrame(created.links.items(), columns=["Annotator", "Personal link"])
        return panel([*created.notices, *power], links)

    def _plan(self, form: dict[Any, Any]) -> Plan:
        def number(field: gr.Textbox) -> int | None:
            text = (form[field] or "").strip()
            if text and not (text.isdecimal() and len(text) < 20):
                raise InputError(f"'{field.label}' must be a whole number, or empty.")
            return int(text) if text else None

        plan = self._starting_plan(form[self.like], form[self.name] or "")
        criteria = settings.parse_criteria(form[self.criteria].splitlines())
        return replace(
            plan,
            annotators=split_names(form[self.annotators]),
            protocol=form[self.protocol],
            sample=number(self.sample),
            seed=number(self.seed),
            ratings_per_item=number(self.ratings),
            items_per_annotator=number(self.cap),
            attention_checks=number(self.checks) or 0,
            wording=replace(plan.wording, criteria=criteria, instructions=form[self.instructions]),
        )

    def _outputs(self, form: dict[Any, Any]) -> system_outputs.SystemOutputs:
        if form[self.source] == SUMMARIES:
            table, columns = self._table(form)
            if not form[self.systems]:
                raise InputError("Choose the systems.")
            columns = replace(columns, systems=form[self.systems])
            return system_outputs.read_system_outputs(table, columns)
        if not (form[self.questions_file] and form[self.system_files]):
            raise InputError("Upload the questions, and a file of summaries for each system.")
        paths = [Path(file) for file in form[self.system_files]]
        stems_differ = len({path.stem for path in paths}) == len(paths)
        files = [f"{path.stem if stems_differ else path.name}={path}" for path in paths]
        reference = Path(form[self.reference_file]) if form[self.reference_file] else None
        return system_outputs.read_output_files(
            Path(form[self.questions_file]), system_outputs.named_files(files), reference, Columns()
        )

    def _table(self, form: dict[Any, Any]) -> tuple[Table, Columns]:
        if form[self.source] == PASTED:
            return read_pasted(form[self.pasted] or "", ["question"]), Columns()
        if form[self.source] == DATASETS:
            if not form[self.datasets]:
                raise InputError("Choose at least one data set.")
            frames = [
                self.workspace.models.read_dataset(name).frame for name in form[self.datasets]
            ]
            return Table("The data sets", pd.concat(frames, ignore_index=True)), Columns()
        if not (form[self.file] and form[self.question]):
            raise InputError("Upload a file and choose its column of questions.")
        columns = Columns(form[self.question], form[self.dataset] or _NONE)
        return _uploaded(form[self.file]), columns


def _default_wording(name: str) -> tuple[str, str]:
    protocol = protocols.protocol_named(name)
    return settings.criteria_lines(protocol.criteria), protocol.instructions


def _uploaded(file: str) -> Table:
    try:
        return read_table(Path(file), [Columns().question_names])
    except MissingColumn:  # the questions may be under any header
        return read_table(Path(file))


def _guess_columns(file: str | None) -> list[Any]:
    """The first rows, and a guess at what each column holds."""
    if not file:
        return ["", *(gr.update(choices=[], value=None) for _ in range(3))]
    table = _uploaded(file)
    headers = list(table.frame.columns)
    longest = max(headers, key=lambda header: table.frame[header].head(100).str.len().sum())
    question = table.header(*Columns().question_names) or longest
    possible, likely = system_outputs.system_choices(table, Columns(question))
    return [
        preview(table),
        gr.update(choices=headers, value=question),
        gr.update(choices=[_NONE, *headers], value=table.header("dataset") or _NONE),
        gr.update(choices=possible, value=likely),
    ]
