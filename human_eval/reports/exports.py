"""A report as a file."""

import json

from human_eval.reports import methods, sections
from human_eval.reports.archive import write_archive
from human_eval.reports.datasheet import datasheet
from human_eval.reports.findings import findings
from human_eval.reports.report import TABLES, Report
from storage.database.studies import records
from storage.documents import latex, markup
from storage.errors import InputError, listing
from storage.tables.writing import delimited, workbook

MEDIA_TYPES = {
    "md": "text/markdown",
    "json": "application/json",
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "tex": "application/x-tex",
    "png": "image/png",
    "pdf": "application/pdf",
    "zip": "application/zip",
}
SECTION = "section"  # as the table: the evaluation section alone, to \input in a paper
_NOT_IN_JSON = ("percentages", "items", "outputs", "ratings", "adjudications", "judge_ratings")


def export(report: Report, file_format: str, table: str | None = None) -> bytes:
    """The whole report, or one table of it. A CSV file holds one table: by default the scores."""
    table = table.replace("-", "_") if table else None
    if table == SECTION:
        if file_format != "tex":
            raise InputError("The evaluation section is written as tex; give that format.")
        return _paper_section(report).encode()
    if table is not None and table not in TABLES:
        raise InputError(f"There is no table '{table}'; use {listing([*TABLES, SECTION], 30)}.")
    if table is not None and file_format not in ("csv", "xlsx"):
        raise InputError("A single table is written as csv or xlsx; give one of those formats.")
    title = f"Human evaluation: {report.data.study.name}"
    match file_format:
        case "md":
            return markup.markdown(title, sections.sections(report)).encode()
        case "tex":
            return latex.latex(title, sections.sections(report), _paper_section(report)).encode()
        case "json":
            return (json.dumps(as_json(report), indent=1, allow_nan=False) + "\n").encode()
        case "csv":
            return delimited(report.tables[table or "scores"])
        case "xlsx" if table:
            return workbook({table: report.tables[table]})
        case "xlsx":
            return workbook({name: frame for name, frame in report.tables.items() if len(frame)})
        case "png" | "pdf":
            from human_eval.reports.charts import chart  # matplotlib is slow to import

            return chart(report, file_format)
        case "zip":
            return write_archive(report, _readable_files(report))
    raise InputError(f"There is no format '{file_format}'; use {listing(MEDIA_TYPES)}.")


def as_json(report: Report) -> dict[str, object]:
    """Unrounded results. What is undefined is null, and the row's note says why."""
    data = report.data
    return {
        "study": data.study.name,
        "protocol": data.protocol.name,
        "signature": methods.signature(report),
        "systems": data.systems,
        "size": methods.study_size(report),
        **{name: records(report.tables[name]) for name in TABLES if name not in _NOT_IN_JSON},
        "notes": records(data.snapshot["note"][["kind", "text", "rows"]]),
        "findings": findings(report),
        "methods": methods.methods_paragraph(report),
    }


def _paper_section(report: Report) -> str:
    return latex.paper_section("Human evaluation", *sections.paper_section(report))


def _readable_files(report: Report) -> dict[str, bytes]:
    files = {f"report.{kind}": export(report, kind) for kind in ("md", "tex", "json")}
    title = f"Human Evaluation Datasheet: {report.data.study.name}"
    files["datasheet.md"] = markup.markdown(title, datasheet(report)).encode()
    tables = {name: frame for name, frame in report.tables.items() if len(frame)}
    return files | {f"tables/{name}.csv": delimited(frame) for name, frame in tables.items()}
