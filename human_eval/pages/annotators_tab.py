"""The owner's view of a study's annotators: links, live progress, and changes."""

from typing import Any

import gradio as gr

from human_eval.pages.workspace import Workspace, panel, told
from human_eval.study import annotators, settings
from storage.database.studies import find_study

_CHANGES: dict[str, annotators.Change] = {
    "Revoke link": "revoke",
    "New link": "renew",
    "Exclude from results": "exclude",
    "Include again": "include",
}


def annotators_tab(workspace: Workspace, study: gr.Dropdown) -> None:
    """Add the tab to the page being built."""
    database, links = workspace.database, workspace.links

    @told
    def show(name: str | None, shown: str) -> tuple[Any, Any]:
        """An unchanged table is left alone, so that a link can be selected and copied."""
        if not name:
            return gr.skip(), gr.skip()
        people = annotators.roster(database, links, name)
        with database.reading() as session:
            found = find_study(session, name)
        link = links.open_link(found)
        notes = [f"Open link: {link}", f"Completion code: {found.completion_code}"] if link else []
        page = panel(notes, people.rename(columns=str.capitalize))
        return (
            (gr.skip(), gr.skip())
            if page == shown
            else (page, gr.update(choices=list(people["name"])))
        )

    @told
    def add(name: str | None, names: str) -> str:
        annotators.add_annotators(database, links, name or "", annotators.split_names(names))
        return ""

    @told
    def change(name: str | None, people: list[str], label: str) -> list[str]:
        annotators.change_annotators(database, links, name or "", people, _CHANGES[label])
        return []

    @told
    def set_link(name: str | None, code: str, label: str) -> None:
        settings.set_open_link(database, links, name or "", label == "Make the open link", code)

    with gr.Tab("Annotators") as tab:
        table = gr.HTML(elem_id="roster")
        with gr.Row(equal_height=True):
            names = gr.Textbox(
                label="New annotators", placeholder="Names, separated by commas", scale=4
            )
            events = [
                gr.Button("Add", scale=0, elem_classes="compact").click(add, [study, names], names)
            ]
        chosen = gr.Dropdown([], multiselect=True, label="Change annotators")
        with gr.Row():
            for button in map(gr.Button, _CHANGES):
                events.append(button.click(change, [study, chosen, button], chosen))
        with gr.Accordion("One open link for a crowd platform", open=False):
            code = gr.Textbox(
                label="Completion code",
                info="The platform adds each worker's id to the link. Empty: a random code.",
            )
            with gr.Row():
                for button in map(gr.Button, ("Make the open link", "End the open link")):
                    events.append(button.click(set_link, [study, code, button]))
    refresh: dict[str, Any] = {"fn": show, "inputs": [study, table], "outputs": [table, chosen]}
    refresh |= {"show_progress": "hidden", "trigger_mode": "always_last"}
    gr.on([study.change, tab.select, gr.Timer(3).tick], **refresh)
    for event in events:
        event.success(**refresh)
