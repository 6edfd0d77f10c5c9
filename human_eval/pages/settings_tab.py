"""The owner's view of a study's texts, its ethics notes, and closing it."""

from typing import Any

import gradio as gr

from human_eval.pages.workspace import Workspace, told
from human_eval.study import settings
from storage.database.studies import find_study, has_answers

_FIELDS = {
    "instructions": "Instructions",
    "consent": "Consent text (annotators accept it before rating, and again if it changes)",
    "background_question": "Optional question about the annotator's background",
    "recruitment": "Recruitment (for the methods paragraph)",
    "pay": "Pay (for the methods paragraph)",
    "approval": "Ethical approval (for the methods paragraph)",
}


def settings_tab(workspace: Workspace, study: gr.Dropdown) -> None:
    """Add the tab to the page being built."""

    @told
    def show(name: str | None) -> Any:
        if not name:
            return gr.skip()
        with workspace.database.reading() as session:
            found = find_study(session, name)
            free = not has_answers(session, found)
            lines = settings.criteria_lines(settings.criteria_of(found))
        texts = [getattr(found, field) for field in _FIELDS]
        return [
            gr.update(value=lines, interactive=free),
            gr.update(value=texts[0], interactive=free),
            *texts[1:],
            _REOPEN if found.closed_at else _CLOSE,
        ]

    @told
    def save(name: str | None, lines: str, *texts: str) -> None:
        with workspace.database.reading() as session:
            locked = has_answers(session, found := find_study(session, name or ""))
            unchanged = lines == settings.criteria_lines(settings.criteria_of(found))
        criteria = None if locked and unchanged else settings.parse_criteria(lines.splitlines())
        wording = settings.Wording(criteria, **dict(zip(_FIELDS, texts, strict=True)))
        settings.edit_study(workspace.database, found.name, wording)
        gr.Info("Saved.")

    @told
    def close(name: str | None, label: str) -> str:
        settings.set_closed(workspace.database, name or "", label == _CLOSE)
        return _REOPEN if label == _CLOSE else _CLOSE

    with gr.Tab("Settings") as tab:
        criteria = gr.Textbox(
            label="Criteria",
            info="One a line, as name: question. Criteria and instructions lock once rated.",
            lines=4,
        )
        boxes = [gr.Textbox(label=label, max_lines=12) for label in _FIELDS.values()]
        with gr.Row():
            gr.Button("Save", variant="primary").click(save, [study, criteria, *boxes])
            closing = gr.Button(_CLOSE)
    closing.click(close, [study, closing], closing)
    gr.on(
        [study.change, tab.select],
        show,
        study,
        [criteria, *boxes, closing],
        trigger_mode="always_last",
    )


_CLOSE, _REOPEN = "Close the study", "Reopen the study"
