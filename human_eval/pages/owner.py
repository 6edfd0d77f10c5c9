"""The owner's page. It is its own Gradio app, so one check at its door covers every handler."""

from typing import Any

import gradio as gr

from human_eval.pages.annotators_tab import annotators_tab
from human_eval.pages.import_tab import ImportTab
from human_eval.pages.new_study_tab import NewStudyTab
from human_eval.pages.results_tab import results_tab
from human_eval.pages.settings_tab import settings_tab
from human_eval.pages.workspace import Workspace, told
from storage.database.studies import all_studies, find_study


def owner_page(workspace: Workspace, header: str) -> gr.Blocks:
    """No study's data is in an initial value: all of it arrives by events."""

    @told
    def choose(name: str | None = None) -> Any:
        with workspace.database.reading() as session:
            names = [study.name for study in all_studies(session)]
            chosen = find_study(session, name).name if name else next(iter(names), None)
        return gr.update(choices=names, value=chosen)

    with gr.Blocks(title="MedQU studies", analytics_enabled=False) as page:
        gr.HTML(header)
        study = gr.Dropdown([], label="Study", filterable=False)
        results_tab(workspace, study)
        annotators_tab(workspace, study)
        settings_tab(workspace, study)
        new = NewStudyTab(workspace)
        imports = ImportTab(workspace)
        imports.imported.success(choose, imports.name, study)
        new.created.success(choose, new.name, study)
        page.load(choose, None, study)
    return page
