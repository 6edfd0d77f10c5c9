"""A report as a file."""

import json

from human_eval.reports import methods, sections
from human_eval.reports.report import TABLES, Report
from storage.database.studies import records
from storage.documents import markup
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
}


def export(report: Report, file_format: str, table: str | None = None) -> bytes:
    """The whole report, or one table of it. A CSV file holds one table: by default the scores."""
    if table is not None and (table not in TABLES or file_format not in ("csv", "xlsx")):
        raise InputError(f"A single table is written as csv or xlsx; use {listing(TABLES, 20)}.")
    title = f"Human evaluation: {report.data.study.name}"
    match file_format:
        case "md":
            return markup.markdown(title, sections.sections(report)).encode()
        case "tex":
            from storage.documents.latex import latex

            return latex(title, sections.sections(report)).encode()
        case "json":
            return (json.dumps(as_json(report), indent=1, allow_nan=False) + "\n").encode()
        case "csv":
            return delimited(report.tables[table or "scores"])
        case "xlsx" if table:
            return workbook({table: report.tables[table]})
        case "xlsx":
            return workbook({name: frame for name, frame in report.tables.items() if len(frame)})
        case "png" | "pdf":
            from human_eval.reports.charts import chart

            return chart(report, file_format)
    raise InputError(f"There is no format '{file_format}'; use {listing(MEDIA_TYPES)}.")


def as_json(report: Report) -> dict[str, object]:
    """Unrounded results. What is undefined is null, and the row's note says why."""
    data = report.data
    listed = [name for name in TABLES if name not in ("percentages", "items", "ratings")]
    return {
        "study": data.study.name,
        "protocol": data.protocol.name,
        "systems": data.systems,
        "size": methods.study_size(report),
        **{name: records(report.tables[name]) for name in listed},
        "methods": methods.methods_paragraph(report),
    }
