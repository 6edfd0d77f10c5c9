"""The owner's view of a study's results, with the downloads."""

import html
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import gradio as gr

from human_eval.pages.workspace import Workspace, show_errors
from human_eval.reports import sections
from human_eval.reports.archive import NOTICE
from human_eval.reports.exports import SECTION
from human_eval.reports.report import Report, study_report
from storage.documents.markup import html_sections

_DOWNLOADS = (
    ("Percentage table", "percentages", ("csv", "xlsx")),
    ("Counts and intervals", "scores", ("csv", "xlsx")),
    ("Agreement", "agreement", ("csv", "xlsx")),
    ("Raw ratings", "ratings", ("csv", "xlsx")),
    ("Flags and comments", "comments", ("csv", "xlsx")),
    ("Better summaries", "better_summaries", ("csv", "xlsx")),
    ("Evaluation section", SECTION, ("tex",)),
    ("Whole report", None, ("xlsx", "tex", "md", "json")),
    ("Charts", None, ("png", "pdf")),
    ("Anonymous archive", None, ("zip",)),
)


def results_tab(workspace: Workspace, study: gr.Dropdown) -> None:
    """Add the tab to the page being built."""

    @show_errors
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
    chart = ""
    if report.rated:
        # A browser reuses a picture whose address it has seen in the page.
        picture = f"{_address(report, 'png')}&amp;at={time.time_ns()}"
        alt = "Charts of the counts and intervals"
        chart = f'<div class="report"><img src="{picture}" alt="{alt}"></div>'
    rest = [*sections.detail_sections(report), *sections.method_sections(report)]
    return (
        f"<style>{Path(__file__).with_name('results.css').read_text('utf-8')}</style>"
        f'<div class="downloads">{_downloads(report)}</div>'
        f"{html_sections(sections.headline_sections(report))}{chart}{html_sections(rest)}"
    )


def _downloads(report: Report) -> str:
    """With `download`, a click is no navigation, which would cut off the page's open requests."""
    available = {
        "Percentage table": report.rated,
        "Charts": report.rated,
        "Flags and comments": len(report.tables["comments"]) > 0,
        "Better summaries": len(report.tables["better_summaries"]) > 0,
    }
    groups = []
    for title, table, formats in _DOWNLOADS:
        links = (
            f'<a href="{_address(report, kind, table)}" download aria-label="{title} as {kind}">'
            f"{kind.upper()}</a>"
            for kind in formats
        )
        if available.get(title, True):
            groups.append(f"<span>{title}:{''.join(links)}</span>")
    return f"{''.join(groups)}<small>{html.escape(NOTICE)}</small>"


def _address(report: Report, file_format: str, table: str | None = None) -> str:
    query = {"study": report.data.study.name, "format": file_format, "table": table}
    query["system"] = report.shown[0]
    return html.escape("export?" + urlencode({k: v for k, v in query.items() if v}))
