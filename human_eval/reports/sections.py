"""A report laid out for people. Markdown, HTML and LaTeX all render these same sections."""

from dataclasses import replace

from human_eval.reports import item_sections, methods, score_sections
from human_eval.reports.findings import findings
from human_eval.reports.report import Report
from storage.documents.sections import Section


def sections(report: Report) -> list[Section]:
    """Every section that has something to say."""
    return [*headline_sections(report), *detail_sections(report), *method_sections(report)]


def headline_sections(report: Report) -> list[Section]:
    """The status, and the results in brief."""
    status = Section("Status", [methods.status(report)])
    if not report.rated:
        return [status]
    return [status, score_sections.percentages(report), Section("Findings", [findings(report)])]


def detail_sections(report: Report) -> list[Section]:
    """The figures in full, then the annotators and the items."""
    figures = (
        score_sections.mean_preferences,
        score_sections.counts,
        score_sections.adjudicated,
        score_sections.pairs,
        score_sections.strengths,
        score_sections.errors,
        score_sections.agreement,
        score_sections.kappas,
        score_sections.metrics,
    )
    others = (
        score_sections.judges,
        score_sections.judge_agreement,
        item_sections.annotators,
        item_sections.comments,
        item_sections.skips,
        item_sections.short_items,
        item_sections.examples,
        item_sections.disagreement,
    )
    makers = [*figures, *others] if report.rated else [*others]
    return [section for make in makers if (section := make(report))]


def method_sections(report: Report) -> list[Section]:
    """The methods paragraph, and the instructions as shown."""
    signature = f"Signature: {methods.signature(report)}"
    return [
        Section("Methods", [methods.methods_paragraph(report), signature]),
        Section("Instructions as shown", methods.instructions_as_shown(report)),
    ]


def paper_section(report: Report) -> tuple[list[Section], list[Section]]:
    """The paragraphs and the tables of a paper's evaluation section."""
    paragraphs = [
        Section("Method", [methods.methods_paragraph(report)]),
        Section("Results", [findings(report)]),
    ]
    if not report.rated:
        return paragraphs, []
    tables = [
        replace(score_sections.percentages(report), title="Annotators' scores on each criterion"),
        score_sections.mean_preferences(report, overall=True),
        score_sections.counts(report, overall=True),
        score_sections.adjudicated(report, overall=True),
        score_sections.agreement(report, overall=True),
        score_sections.metrics(report),
        score_sections.judge_agreement(report),
    ]
    return paragraphs, [table for table in tables if table]
