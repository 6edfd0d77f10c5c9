"""The owner's view of a study's annotators: links, live progress, changes and adjudication."""

import hashlib
import json
from typing import Any

import gradio as gr

from human_eval.pages.workspace import Workspace, panel, show_errors
from human_eval.study import adjudication, annotators, settings
from storage.database.studies import find_study
from storage.errors import InputError

_CHANGES: dict[str, annotators.Change] = {
    "Revoke link": "revoke",
    "New link": "renew",
    "Exclude from results": "exclude",
    "Include again": "include",
}
_MAKE_LINK, _END_LINK = "Make the open link", "End the open link"
_REFRESH_SECONDS = 3


def annotators_tab(workspace: Workspace, study: gr.Dropdown) -> None:
    """Add the tab to the page being built."""
    database, links = workspace.database, workspace.links

    @show_errors
    def show(name: str | None, shown_digest: str) -> Any:
        """An unchanged table is left alone, so that a link can be selected and copied."""
        page, names = _roster(workspace, name)
        digest = hashlib.sha256(f"{name} {page}".encode()).hexdigest()
        if digest == shown_digest:
            return gr.skip()
        # An option names its study too, so that a choice left over from another changes nobody.
        options = [(person, json.dumps([name, person])) for person in names]
        return page, digest, gr.update(choices=options)

    @show_errors
    def add(name: str | None, names: str) -> str:
        annotators.add_annotators(database, links, name or "", annotators.split_names(names))
        return ""

    @show_errors
    def change(name: str | None, options: list[str], label: str) -> list[str]:
        people = [person for of_study, person in map(json.loads, options) if of_study == name]
        annotators.change_annotators(database, links, name or "", people, _CHANGES[label])
        return []

    @show_errors
    def adjudicate(name: str | None, names: str) -> str:
        people = annotators.split_names(names)
        return panel(adjudication.adjudicate(database, links, name or "", people).notices)

    @show_errors
    def set_link(name: str | None, code: str, label: str) -> None:
        settings.set_open_link(database, links, name or "", label == _MAKE_LINK, code)

    with gr.Tab("Annotators") as tab:
        table, digest = gr.HTML(elem_id="roster"), gr.Textbox(visible=False)
        with gr.Row(equal_height=True):
            names = gr.Textbox(
                label="New annotators", placeholder="Names, separated by commas", scale=4
            )
            adding = gr.Button("Add", scale=0, elem_classes="compact")
        events = [gr.on([adding.click, names.submit], add, [study, names], names)]
        chosen = gr.Dropdown([], multiselect=True, label="Change annotators")
        with gr.Row():
            for button in map(gr.Button, _CHANGES):
                events.append(
                    button.click(change, [study, chosen, button], chosen, preprocess=False)
                )
        with gr.Accordion("Send disputed items to a third person", open=False):
            with gr.Row(equal_height=True):
                third = gr.Textbox(
                    label="Adjudicators",
                    info="They rate only the items on which annotators disagree. Their links "
                    "appear in the table above.",
                    scale=4,
                )
                sending = gr.Button("Adjudicate", scale=0, elem_classes="compact")
            sent = gr.HTML(elem_id="adjudicated")
            events.append(gr.on([sending.click, third.submit], adjudicate, [study, third], sent))
        with gr.Accordion("One open link for a crowd platform", open=False):
            code = gr.Textbox(
                label="Completion code",
                info="The platform adds each worker's id to the link. Empty: a random code.",
            )
            with gr.Row():
                for button in map(gr.Button, (_MAKE_LINK, _END_LINK)):
                    events.append(button.click(set_link, [study, code, button]))
    study.change(lambda: ([], "", ""), None, [chosen, code, sent], show_progress="hidden")
    refresh: dict[str, Any] = {"inputs": [study, digest], "outputs": [table, digest, chosen]}
    refresh |= {"fn": show, "show_progress": "hidden", "trigger_mode": "always_last"}
    refresh["preprocess"] = False  # or Gradio refuses a study that has just left the dropdown
    gr.on([study.change, tab.select, gr.Timer(_REFRESH_SECONDS).tick], **refresh)
    for event in events:
        event.success(**refresh)


def _roster(workspace: Workspace, name: str | None) -> tuple[str, list[str]]:
    """The tab's table as HTML, and the annotators' names."""
    if not name:
        return "", []
    try:
        people = annotators.roster(workspace.database, workspace.links, name)
        notes = annotators.pool_status(workspace.database, name)
        with workspace.database.reading() as session:
            found = find_study(session, name)
    except InputError as error:  # renamed or deleted elsewhere: no new pop-up at every refresh
        return panel([str(error)]), []
    if link := workspace.links.open_link(found):
        notes += [f"Open link: {link}", f"Completion code: {found.completion_code}"]
    return panel(notes, people.rename(columns=str.capitalize)), list(people["name"])
