"""Reading a file of ratings into one checked row for each judgement."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from human_eval.study.changes import Change, left_out
from human_eval.study.importing import answers
from human_eval.study.importing.columns import HEADERS, Layout, Mappings, bare, find_layout
from human_eval.study.importing.tool_exports import flattened
from human_eval.study.labels import IDENTICAL, QUESTION
from human_eval.study.outputs_table import dataset_names, respaced
from human_eval.study.protocols import BEST_WORST, PREFERENCE, PROTOCOLS, Protocol
from storage.database.schema import MODEL_JUDGE
from storage.errors import InputError, listing
from storage.tables.headers import column_key
from storage.tables.names import identifiers, is_missing, name_key, name_keys, numbers, one_spelling
from storage.tables.reading import read_table
from storage.tables.rows import check_size
from storage.tables.table import MissingColumn, Table

DEFAULT_CRITERION = "overall"
MAX_NAMES = 100  # of criteria, and of systems
_KNOWN_CRITERIA = [name for protocol in PROTOCOLS.values() for name in protocol.criteria]
_MODEL_SOURCES = [MODEL_JUDGE, "llm", "model judge", "model_judge", "llm judge", "llm_judge"]
_MODEL_NAME = re.compile(
    r"(?:chat)?gpt|(?:^|[^a-z])llm|llama|qwen|deepseek|prometheus|g-?eval"
    r"|(?:claude|gemini|gemma|mi[sx]tral)[ _-]?(?:\d|opus|sonnet|haiku|pro|large)"
)


@dataclass(frozen=True)
class Options:
    """What the owner says about a file of ratings."""

    mappings: Mappings = ()
    systems: Sequence[str] = ()  # those on side A and B, or the only one, if no column names them
    judges: Sequence[str] = ()  # the raters that are models


@dataclass(frozen=True)
class Ratings:
    """A file's judgements, with `row` as the row number in the file and `value` as stored."""

    source: str
    protocol: Protocol
    frame: pd.DataFrame
    changes: Sequence[Change]
    notices: Sequence[str]


def read_export(path: Path, mapped: Sequence[str] = ()) -> Table:
    """A file of ratings as a flat table, under its own headers."""
    known = (*(name for names in HEADERS.values() for name in names), *mapped)
    try:
        return flattened(read_table(path, [known]))
    except MissingColumn:  # nothing tells the header from a title, so take the widest row
        return flattened(read_table(path))


def read_ratings(path: Path, options: Options, skip_invalid: bool) -> Ratings:
    """Read and check the file. A rater's last row on an item and criterion counts."""
    file = read_export(path, [header for _, header in options.mappings])
    layout = find_layout(file, options.mappings, needs_rater=len(options.judges) != 1)
    protocol = answers.ANSWER_COLUMNS[layout.answer]
    table = _one_answer_a_row(file, layout)
    rejected = table.optional("status").str.lower() == "rejected"
    table.refuse(rejected & bool(rejected.all()), "every rating was rejected; approve some first")
    changes = left_out(table.frame.index[rejected], "because the work was rejected", "rating")
    table = Table(table.name, table.frame[~rejected.to_numpy()])
    guesses = layout.guesses(options.mappings)
    notices = [f"Columns read as {listing(guesses, 30)}; --map changes them."] if guesses else []
    table, assumed = _with_systems(table, layout, protocol, options.systems)
    frame = _judgements(table, layout, protocol, options.judges)
    invalid = frame["value"].isna()
    if not skip_invalid or invalid.all():
        expected = answers.EXPECTED[protocol.name]
        table.refuse(invalid, f"{expected}; correct it, or skip invalid rows (--skip-invalid)")
    changes += left_out(frame.index[invalid], "for having no valid answer", "rating")
    frame = frame[~invalid.to_numpy()].rename_axis("row").reset_index()
    replaced = _replaced(frame)
    reason = "because the same rater rated the item again in a later row"
    changes += left_out(frame.loc[replaced, "row"], reason, "rating")
    notices += [*assumed, *_scale_warning(frame, protocol)]
    return Ratings(table.name, protocol, frame[~replaced], changes, notices)


def _one_answer_a_row(file: Table, layout: Layout) -> Table:
    """The file under this package's column names, with the answers in `answer`."""
    shared = pd.DataFrame({column: file[header] for column, header in layout.headers.items()})
    check_size(file.name, len(shared) * len(layout.answer_headers), 0)
    several = len(layout.answer_headers) > 1
    parts = []
    for header in layout.answer_headers:
        part = shared.assign(answer=file[header])
        if several or "criterion" not in shared:
            named = several or bare(header).lower() in _KNOWN_CRITERIA
            part["criterion"] = bare(header) if named else DEFAULT_CRITERION
        parts.append(part)
    return Table(file.name, pd.concat(parts).sort_index(kind="stable"))


def _with_systems(
    table: Table, layout: Layout, protocol: Protocol, given: Sequence[str]
) -> tuple[Table, list[str]]:
    """The table with system_a, system_b and their summaries, and a notice of what was assumed."""
    frame = table.frame.rename(columns={"system": "system_a", "summary": "summary_a"})
    headers = {f"{c}_a" if c in ("system", "summary") else c: h for c, h in layout.headers.items()}
    sides = ["a", "b"] if protocol.paired else ["a"]
    if "system_a" in frame and all(_holds_texts(frame[f"system_{side}"]) for side in sides):
        for side in sides:  # the columns are each system's summaries, named by their headers
            frame[f"summary_{side}"] = frame.pop(f"system_{side}")
            headers[f"summary_{side}"] = headers[f"system_{side}"]
    if "system_a" in frame:
        if given:
            raise InputError(f"{table.name} names its systems in each row; leave out --systems.")
        return Table(table.name, frame), []
    if given and len(set(map(name_key, given))) != len(sides):
        raise InputError(f"Give {len(sides)} with --systems: one name for each summary shown.")
    names = given or [bare(headers.get(f"summary_{side}", side.upper())) for side in sides]
    frame = frame.assign(
        **{f"system_{side}": name for side, name in zip(sides, names, strict=True)}
    )
    notice = (
        f"No column names the systems, so each side is taken to be one system throughout: "
        f"{listing(names)}. Name them with --systems, or their columns with --map."
    )
    return Table(table.name, frame), [] if given else [notice]


def _holds_texts(cells: "pd.Series[str]") -> bool:
    texts = [cell.endswith((".", "?", "!")) or len(cell.split()) > 6 for cell in cells.head(100)]
    return 2 * sum(texts) > len(texts)


def _judgements(
    table: Table, layout: Layout, protocol: Protocol, judges: Sequence[str]
) -> pd.DataFrame:
    system_a, system_b = _system_names(table, protocol)
    cells, tags = table["answer"], table.optional("tags")
    if protocol is BEST_WORST:
        by_name = column_key(layout.answer_headers[0]) == "winner"
        value = answers.choices(cells, system_a, system_b, by_name)
        tags = tags.mask(answers.says_both_wrong(cells) & (tags == ""), protocol.tags[0])
    else:
        value = answers.scale_values(cells, protocol)
    criterion = one_spelling(table.filled("criterion"))
    source = table.optional("source", "imported").str.lower()
    if protocol.paired:
        is_tie = value.isin(["tie", "0"])
        table.refuse((source == IDENTICAL) & ~is_tie, "identical summaries must be a tie")
    rater = one_spelling(table.filled("rater") if "rater" in table else table.optional("rater"))
    if len(judges) == rater.nunique() == 1:
        rater = pd.Series(judges[0], rater.index)
    by_model = _by_models(table, rater, source, judges)
    frame = pd.DataFrame(
        {
            "criterion": criterion.mask(
                criterion.str.lower().isin(_KNOWN_CRITERIA), criterion.str.lower()
            ),
            "rater": rater,
            "by_model": by_model,
            "dataset": dataset_names(table.name, table.optional("dataset")),
            "item": _items(table),
            "system_a": system_a,
            "system_b": system_b,
            "value": value,
            "source": source.mask(by_model, MODEL_JUDGE),
            "excluded": table.truths("excluded", "false"),
            "seconds": _number(table, "seconds", 1e9, "seconds must be a number, 0 or more"),
            "weight": _number(
                table, "weight", 1, "the weight must be from 0 to 1", source == IDENTICAL
            ),
            "tags": tags,
            "row_id": table.optional("row_id"),
            "numbered_here": "item" not in table,
            **{name: table.optional(name) for name in _TEXTS},
        }
    )
    mixed = frame.groupby("rater")["excluded"].transform("nunique") > 1
    table.refuse(mixed & frame["excluded"], "exclude all of a rater's rows or none of them")
    systems = {*system_a.unique(), *system_b.unique()} - {""}
    if max(criterion.nunique(), len(systems)) > MAX_NAMES:
        raise InputError(
            f"{table.name} has over {MAX_NAMES} criteria or systems; check its columns."
        )
    return frame


_TEXTS = ("question", "summary_a", "summary_b", "comment", "better_summary")


def _system_names(table: Table, protocol: Protocol) -> tuple["pd.Series[str]", "pd.Series[str]"]:
    if not protocol.paired:
        table.refuse(table["system_a"] == "", "the system is empty; fill it in or remove the row")
        return one_spelling(table["system_a"]), table.optional("system_b")
    sides = pd.concat([table.filled("system_a"), table.filled("system_b")], axis="columns")
    both = one_spelling(pd.Series(sides.to_numpy().ravel())).to_numpy()
    system_a, system_b = (pd.Series(both[n::2], sides.index, str) for n in (0, 1))
    table.refuse(system_a == system_b, "system_a and system_b are the same; correct one")
    return system_a, system_b


def _items(table: Table) -> "pd.Series[str]":
    if "item" not in table:
        numbered = respaced(table.filled("question")).factorize()[0] + 1
        return pd.Series(numbered, table.frame.index).astype(str)
    items, turns = (
        one_spelling(identifiers(table.filled("item"))),
        one_spelling(table.optional("turn")),
    )
    return items + " turn " + turns if turns.nunique() > 1 else items


def _number(
    table: Table, column: str, most: float, fault: str, rows: "pd.Series[bool] | bool" = True
) -> "pd.Series[float]":
    cells = table.optional(column)
    values, given = numbers(cells), ~is_missing(cells) & rows
    table.refuse(given & ~values.between(0, most), fault)
    return values.where(given)


def _by_models(
    table: Table, raters: "pd.Series[str]", source: "pd.Series[str]", judges: Sequence[str]
) -> "pd.Series[bool]":
    """Which rows are by a rater that the owner, the source column or its own name calls a model."""
    keys = name_keys(raters)
    if unknown := [name for name in judges if not (keys == name_key(name)).any()]:
        raise InputError(
            f"{table.name} has no rater '{unknown[0]}'; give --judge one of "
            f"{listing(raters.unique())}."
        )
    people = set(keys[source == "human"])
    named_so = {key for key in keys.unique() if _MODEL_NAME.search(key) and "@" not in key} - people
    return keys.isin({*map(name_key, judges), *keys[source.isin(_MODEL_SOURCES)], *named_so})


def _replaced(frame: pd.DataFrame) -> "pd.Series[bool]":
    a, b = frame["system_a"], frame["system_b"]
    pairs = frame.assign(first=a.mask(a > b, b), second=b.mask(a > b, a))
    return pairs.duplicated(["criterion", "rater", *QUESTION, "first", "second"], keep="last")


def _scale_warning(frame: pd.DataFrame, protocol: Protocol) -> list[str]:
    if protocol is not PREFERENCE or (frame["value"].astype(float) <= 0).any():
        return []
    return [
        "Every preference is positive, so A always wins. If the scale runs from 1 to 5, centre it "
        "on 0 and import it again."
    ]
