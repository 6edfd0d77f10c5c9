"""The owner's view of a study's results, with the downloads."""

import html
import time
from typing import Any
from urllib.parse import urlencode

import gradio as gr

from human_eval.pages.workspace import Workspace, told
from human_eval.reports.report import Report, study_report
from human_eval.reports.sections import sections
from storage.documents.markup import html_sections

_DOWNLOADS = (
    ("Percentage table", "percentages", ("csv", "xlsx")),
    ("Counts and intervals", "scores", ("csv", "xlsx")),
    ("Agreement", "agreement", ("csv", "xlsx")),
    ("Raw ratings", "ratings", ("csv", "xlsx")),
    ("Whole report", None, ("xlsx", "tex", "md", "json")),
    ("Charts", None, ("png", "pdf")),
)


def results_tab(workspace: Workspace, study: gr.Dropdown) -> None:
    """Add the tab to the page being built."""

    @told
    def show(name: str | None, system: str | None = None) -> tuple[str, Any]:
        if not name:
            return "<p>There is no study yet.</p>", gr.update(visible=False)
        report = study_report(workspace.database, name, system)
        two = len(report.shown) < len(report.data.systems)
        return _page(report), gr.update(
            choices=report.data.systems, value=report.shown[0], visible=two
        )

    with gr.Tab("Results") as tab:
        with gr.Row(equal_height=True):
            system = gr.Radio([], label="Show the scores of", visible=False, scale=4)
            refresh = gr.Button("Refresh", scale=0, elem_classes="compact")
        results = gr.HTML(elem_id="results")
    gr.on([study.change, tab.select], show, study, [results, system], trigger_mode="always_last")
    gr.on([system.input, refresh.click], show, [study, system], [results, system])


def _page(report: Report) -> str:
    def address(file_format: str, table: str | None = None) -> str:
        query = {"study": report.data.study.name, "format": file_format, "table": table}
        query["system"] = report.shown[0]
        return html.escape("export?" + urlencode({k: v for k, v in query.items() if v}))

    scored = not report.tables["percentages"].empty
    groups = [
        f"<span>{title}:"
        + "".join(
            f'<a href="{address(kind, table)}" aria-label="{title} as {kind}">{kind.upper()}</a>'
            for kind in formats
        )
        + "</span>"
        for title, table, formats in _DOWNLOADS
        if scored or title not in ("Charts", "Percentage table")
    ]
    # A browser reuses a picture whose address it has seen in the page.
    picture = f"{address('png')}&amp;at={time.time_ns()}"
    charts = (
        f'<div class="report"><img src="{picture}" alt="Charts of the counts and intervals"></div>'
    )
    parts = sections(report)
    return (
        f'<div class="downloads">{"".join(groups)}</div>'
        f"{html_sections(parts[:2])}{charts * scored}{html_sections(parts[2:])}"
    )
