"""The owner's page. It is its own Gradio app, so one check at its door covers every handler."""

from pathlib import Path
from typing import Any

import gradio as gr

from human_eval.pages.annotators_tab import annotators_tab
from human_eval.pages.new_study_tab import NewStudyTab
from human_eval.pages.results_tab import results_tab
from human_eval.pages.settings_tab import settings_tab
from human_eval.pages.workspace import Workspace, panel, told
from human_eval.study.importing import import_ratings
from storage.database.studies import all_studies, find_study
from storage.errors import InputError
from storage.tables.formats import SUFFIXES


def owner_page(workspace: Workspace, header: str) -> gr.Blocks:
    """No study's data is in an initial value: all of it arrives by events."""

    @told
    def choose(name: str | None = None) -> Any:
        with workspace.database.reading() as session:
            names = [study.name for study in all_studies(session)]
            chosen = find_study(session, name).name if name else next(iter(names), None)
        return gr.update(choices=names, value=chosen)

    @told
    def import_file(name: str, file: str | None, skip_invalid: bool) -> str:
        if not file:
            raise InputError("Upload a file of ratings.")
        return panel(import_ratings(workspace.database, name or "", Path(file), skip_invalid))

    with gr.Blocks(title="MedQU studies", analytics_enabled=False) as page:
        gr.HTML(header)
        study = gr.Dropdown([], label="Study", filterable=False)
        results_tab(workspace, study)
        annotators_tab(workspace, study)
        settings_tab(workspace, study)
        new = NewStudyTab(workspace)
        with gr.Tab("Import ratings"):
            gr.HTML(panel([_IMPORT_HELP]))
            file = gr.File(label="Ratings", file_types=list(SUFFIXES), height=120)
            name = gr.Textbox(label="Name of the imported study")
            skip = gr.Checkbox(label="Skip invalid rows")
            button, outcome = gr.Button("Import", variant="primary"), gr.HTML(elem_id="imported")
        button.click(import_file, [name, file, skip], outcome).success(choose, name, study)
        new.created.success(choose, new.name, study)
        page.load(choose, None, study)
    return page


_IMPORT_HELP = (
    "One row for each judgement, with the columns criterion, rater, item, system_a, system_b and "
    "choice (A, B or tie); dataset, source, excluded and seconds are optional."
)
