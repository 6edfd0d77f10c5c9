"""One anonymous zip file from which anyone gets the same report, and the way back in."""

import io
import json
import platform
import zipfile
import zlib
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from human_eval.reports.report import Report, snapshot_report
from human_eval.study.settings import checked_name
from storage.database import snapshots
from storage.database.connection import Database
from storage.database.snapshots import Snapshot
from storage.database.studies import records
from storage.errors import InputError

FORMAT = 1
MAX_BYTES = 2 * 1024**3  # of the data, unpacked
NOTICE = (
    "The archive has no annotator's name, worker id, background or link. It has the questions and "
    "the annotators' comments as written: read them before you publish it."
)
_LIBRARIES = ("medqu", "numpy", "pandas", "scipy", "krippendorff", "rouge-score")
_README = """\
# A human evaluation made with MedQU

To compute its report again:

    human-eval import-ratings NAME THIS_FILE.zip
    human-eval report NAME

| File | Holds |
|---|---|
| `report.md`, `report.tex`, `report.json` | The report, with instructions and consent as shown |
| `datasheet.md` | The answers to the Human Evaluation Datasheet that the study records |
| `tables/*.csv` | Each table of the report: outputs, ratings, checks, skips and more |
| `data/*.jsonl` | The study itself, which alone is read on import |
| `manifest.json` | The archive's format, and the versions that computed the report |

Annotators appear as R1, R2 and so on. In `data/`, a unit is a question with one or two outputs;
an assignment is a unit as shown to one annotator (if `flipped`, its second output was side A); and
a judgement is that annotator's last answer on one criterion.
"""


class _Manifest(BaseModel):
    format: int
    versions: dict[str, str]


def write_archive(report: Report, readable: Mapping[str, bytes]) -> bytes:
    """The report's snapshot, with these files for people to read. The bytes hold no date."""
    versions = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
    manifest = _Manifest(format=FORMAT, versions=versions).model_dump_json(indent=1)
    files = {"README.md": _README.encode(), "manifest.json": f"{manifest}\n".encode(), **readable}
    for name, table in report.data.snapshot.items():
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in records(table))
        files[f"data/{name}.jsonl"] = "".join(lines).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def restore_archive(database: Database, name: str, path: Path) -> list[str]:
    """Store an archive as a new, closed study. Returns what the owner should know."""
    name = checked_name(name, "study")
    snapshot, versions = _read(path)
    try:
        report = snapshot_report(snapshot)
    except (KeyError, ValueError) as error:
        raise _damaged(path, f"its data give no report ({str(error).rstrip('.')})") from None
    with database.writing() as session:
        snapshots.store_snapshot(session, name, snapshot)
    notices = [f"Imported the archive of '{report.data.study.name}' as '{name}', which is closed."]
    if other := [f"{n} {v}" for n in _LIBRARIES if (v := versions.get(n)) and v != version(n)]:
        notices.append(f"It was made with {', '.join(other)}, so intervals may differ slightly.")
    return notices


def _damaged(path: Path, fault: str) -> InputError:
    return InputError(f"{path.name} is damaged: {fault}; get the archive again.")


def _read(path: Path) -> tuple[Snapshot, dict[str, str]]:
    if not path.is_file():
        raise InputError(f"There is no file {path}; check its name.")
    try:
        with zipfile.ZipFile(path) as archive:
            # An archive that was unpacked and packed again has its files in a folder.
            manifests = [n for n in archive.namelist() if n.rpartition("/")[2] == "manifest.json"]
            folder = manifests[0].removesuffix("manifest.json") if manifests else ""
            data = {name: f"{folder}data/{name}.jsonl" for name in snapshots.COLUMNS}
            entries = [archive.getinfo(n) for n in (f"{folder}manifest.json", *data.values())]
            if sum(entry.file_size for entry in entries) > MAX_BYTES:
                raise InputError(f"{path.name} unpacks to over 2 GB, which is more than a study.")
            manifest = _Manifest.model_validate_json(archive.read(entries[0]))
            if manifest.format != FORMAT:
                raise InputError(f"{path.name} is from a newer MedQU; upgrade to open it.")
            snapshot = {n: _table(path, n, archive.read(file)) for n, file in data.items()}
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, ValidationError):
        raise InputError(
            f"{path.name} is not a whole study archive; give one that `human-eval archive` wrote."
        ) from None
    _check_ids(path, snapshot)
    return snapshot, manifest.versions


def _table(path: Path, name: str, content: bytes) -> pd.DataFrame:
    fields: dict[str, Any] = {}
    for column in snapshots.COLUMNS[name]:
        kind: Any = column.type.python_type
        kind = Annotated[int, Field(ge=0, lt=2**31)] if kind is int else kind
        fields[column.name] = (kind | None if column.nullable else kind, ...)
    row_type = create_model(name, __config__=ConfigDict(allow_inf_nan=False), **fields)
    rows = []
    for number, line in enumerate(content.splitlines(), start=1):
        try:
            rows.append(tuple(row_type.model_validate_json(line).model_dump().values()))
        except ValidationError:
            raise _damaged(path, f"line {number:,} of data/{name}.jsonl is not valid") from None
    return snapshots.as_frame(name, rows)


def _check_ids(path: Path, snapshot: Snapshot) -> None:
    for name, table in snapshot.items():
        if table["id"].duplicated().any():
            raise _damaged(path, f"data/{name}.jsonl repeats an id")
        for column, other in snapshots.references(name):
            if not table[column].dropna().isin(snapshot[other]["id"]).all():
                raise _damaged(path, f"data/{other}.jsonl lacks a row that data/{name}.jsonl needs")
