"""The owner's view of a study's texts and ethics notes, and closing, renaming and deleting it."""

from typing import Any

import gradio as gr

from human_eval.pages.workspace import Workspace, panel, show_errors, study_choices
from human_eval.study import settings
from storage.database.studies import find_study, has_answers
from storage.errors import InputError

_LABELS = {
    "criteria": "Criteria",
    "instructions": "Instructions",
    "consent": "Consent text (annotators accept it before rating, and again if it changes)",
    "background_question": "Optional question about the annotator's background",
    "recruitment": "Recruitment (for the methods paragraph)",
    "pay": "Pay (for the methods paragraph)",
    "approval": "Ethical approval (for the methods paragraph)",
}
_LOCKED_ONCE_RATED = ("criteria", "instructions")
_CRITERIA_HELP = "One a line, as name: question. Criteria and instructions lock once rated."

# What the browser remembers: the `study` that the boxes show, its texts as `loaded`, and the
# unsaved `drafts` of other studies.
Memory = dict[str, Any]


def settings_tab(workspace: Workspace, study: gr.Dropdown) -> None:
    """Add the tab to the page being built."""
    with gr.Tab("Settings") as tab:
        _text_boxes(workspace, study, tab)
        _closing(workspace, study, tab)
        _renaming_and_deleting(workspace, study)


def _text_boxes(workspace: Workspace, study: gr.Dropdown, tab: gr.Tab) -> None:
    @show_errors
    def show(name: str | None, memory: Memory | None, *typed: str) -> Any:
        """Bring the boxes up to date, leaving alone those that the owner has edited."""
        if not name:
            return [None, *("" for _ in _LABELS)]
        with workspace.database.reading() as session:
            found = find_study(session, name)
            locked = _LOCKED_ONCE_RATED if has_answers(session, found) else ()
            stored = {field: getattr(found, field) for field in _LABELS}
            stored["criteria"] = settings.criteria_lines(settings.criteria_of(found))
        drafts = memory["drafts"] | {memory["study"]: _edits(memory, typed)} if memory else {}
        draft = {field: text for field, text in drafts.pop(name, {}).items() if field not in locked}
        updates = [gr.update(interactive=field not in locked) for field in _LABELS]
        for update, field, text in zip(updates, _LABELS, typed, strict=True):
            # An unchanged box gets no value, as the owner may have begun to type in it meanwhile.
            if (wanted := draft.get(field, stored[field])) != text:
                update["value"] = wanted
        return [{"study": name, "loaded": stored, "drafts": drafts}, *updates]

    @show_errors
    def save(memory: Memory | None, *typed: str) -> Memory:
        """Only edited boxes are saved, so that what another window saved meanwhile stays."""
        if not memory:
            raise InputError("Choose a study first.")
        edits = _edits(memory, typed)
        changes: dict[str, Any] = dict(edits)
        if "criteria" in edits:
            changes["criteria"] = settings.parse_criteria(edits["criteria"].splitlines())
        settings.edit_study(workspace.database, memory["study"], settings.Wording(**changes))
        gr.Info("Saved.")
        return memory | {"loaded": memory["loaded"] | edits}

    memory = gr.JSON(visible=False)  # gr.State would be lost when the server restarts
    boxes = [
        gr.Textbox(label=label, info=_CRITERIA_HELP, lines=4)
        if field == "criteria"
        else gr.Textbox(label=label, max_lines=12)
        for field, label in _LABELS.items()
    ]
    saved = gr.Button("Save", variant="primary").click(save, [memory, *boxes], memory)
    refresh: dict[str, Any] = {"inputs": [study, memory, *boxes], "outputs": [memory, *boxes]}
    refresh |= {"fn": show, "show_progress": "hidden", "trigger_mode": "always_last"}
    gr.on([study.change, tab.select], **refresh)
    saved.success(**refresh)


def _edits(memory: Memory, typed: tuple[str, ...]) -> dict[str, str]:
    texts = zip(_LABELS, typed, strict=True)
    return {field: text for field, text in texts if text != memory["loaded"][field]}


def _closing(workspace: Workspace, study: gr.Dropdown, tab: gr.Tab) -> None:
    """Two buttons, since the second click of a double click would undo one that toggles."""

    @show_errors
    def show(name: str | None) -> Any:
        if not name:
            return gr.skip()
        with workspace.database.reading() as session:
            found = find_study(session, name)
        return [
            gr.update(interactive=found.closed_at is None or found.adjudicating),
            gr.update(interactive=found.closed_at is not None and found.origin != "imported"),
        ]

    @show_errors
    def set_closed(name: str | None, closed: bool) -> Any:
        settings.set_closed(workspace.database, name or "", closed)
        gr.Info("The study is closed." if closed else "The study is open again.")
        return show(name)

    with gr.Row():
        buttons = [gr.Button("Close the study"), gr.Button("Reopen the study", interactive=False)]
    buttons[0].click(lambda name: set_closed(name, True), study, buttons)
    buttons[1].click(lambda name: set_closed(name, False), study, buttons)
    gr.on([study.change, tab.select], show, study, buttons, trigger_mode="always_last")


def _renaming_and_deleting(workspace: Workspace, study: gr.Dropdown) -> None:
    @show_errors
    def rename(name: str | None, new_name: str) -> Any:
        settings.rename_study(workspace.database, name or "", new_name)
        return study_choices(workspace, new_name), ""

    @show_errors
    def delete(name: str | None, typed: str) -> Any:
        if not name or typed.strip() != name:
            raise InputError("To delete the study, type its name exactly.")
        notices = settings.delete_study(workspace.database, name)
        return study_choices(workspace), "", panel(notices)

    with gr.Accordion("Rename or delete", open=False):
        with gr.Row(equal_height=True):
            new_name = gr.Textbox(label="New name", info="Links stay as they are.", scale=4)
            renaming = gr.Button("Rename", scale=0, elem_classes="compact")
        with gr.Row(equal_height=True):
            typed = gr.Textbox(
                label="Type the study's name to delete it",
                info="Its questions, summaries and ratings are erased. This cannot be undone.",
                scale=4,
            )
            deleting = gr.Button("Delete", variant="stop", scale=0, elem_classes="compact")
        outcome = gr.HTML(elem_id="deleted")
    gr.on([renaming.click, new_name.submit], rename, [study, new_name], [study, new_name])
    deleting.click(delete, [study, typed], [study, typed, outcome])
