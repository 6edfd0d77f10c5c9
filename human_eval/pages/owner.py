"""The owner's page. It is its own Gradio app, so one check at its door covers every handler."""

from typing import Any

import gradio as gr

from human_eval.pages.annotators_tab import annotators_tab
from human_eval.pages.import_tab import ImportTab
from human_eval.pages.new_study_tab import NewStudyTab
from human_eval.pages.results_tab import results_tab
from human_eval.pages.settings_tab import settings_tab
from human_eval.pages.workspace import Workspace, show_errors, study_choices

# The study's name is kept in the address, so that a reload comes back to it.
_RECALL_STUDY = "() => new URLSearchParams(location.hash.slice(1)).get('study')"
_REMEMBER_STUDY = (
    "(study) => { history.replaceState(null, '', `#${new URLSearchParams(study ? {study} : {})}`) }"
)


def owner_page(workspace: Workspace, header: str) -> gr.Blocks:
    """No study's data is in an initial value: all of it arrives by events."""

    @show_errors
    def choose(name: str | None = None) -> Any:
        return study_choices(workspace, name)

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
        remembered = gr.Textbox(visible=False)
        page.load(choose, remembered, study, js=_RECALL_STUDY)
        study.change(None, study, None, js=_REMEMBER_STUDY)
    return page
