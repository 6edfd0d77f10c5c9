"""Telling a table's systems from its ids, references, labels, remarks and metric scores."""

import re
from collections.abc import Mapping, Sequence
from statistics import median

import pandas as pd

from storage.tables.headers import column_key
from storage.tables.names import is_numeric
from storage.tables.table import Table

QUESTION_NAMES = ("question", "questions", "chq", "source", "input")
_ID_NAMES = (
    "id row_id question_id qid item_id item example_id sample_id instance_id doc_id file uid uuid "
    "index idx # no no. number"
).split()
_REFERENCE_WORDS = {"reference", "references", "ref", "target", "tgt", "gold", "truth"}
# A header's last word says what the column is: answer1_label is a label, label_smoothing is not.
_REMARK_WORDS = set(
    "id note notes comment comments remark remarks label labels tag tags split category topic "
    "type status url link date time timestamp urgent reason rationale explanation feedback "
    "advice warning unnamed".split()
)
_REMARK_NAMES = {"prompt", "instruction", "context", "subject", "title", "author", "language"}
_NOT_METRICS = _REMARK_WORDS | set("length len tokens words seconds latency rank cost seed".split())
_LOWER_IS_BETTER = {"ter", "wer", "cer", "perplexity", "ppl", "loss", "nll"}
_SAMPLE = 1000  # rows that a guess looks at


def _words(header: str) -> list[str]:
    """'answer1_Label' and 'answerLabel' give ['answer', 'label']."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold()) or [""]


def id_header(table: Table) -> str | None:
    """The column of the user's own row ids."""
    others = (header for header in table.frame.columns if _words(header)[-1] == "id")
    return table.header(*_ID_NAMES) or next((h for h in others if table[h].is_unique), None)


def reference_headers(table: Table) -> list[str]:
    """The columns that are named as references are, such as `target` and `gold_summary`."""
    return [
        header
        for header in table.frame.columns
        if _is_reference(_words(header)) and not is_numeric(table[header])
    ]


def _is_reference(words: list[str]) -> bool:
    fillers = {"summary", "summaries", "text", "question", "answer", "ground", "standard", "human"}
    rest = set(words) - fillers
    return bool(rest) and rest <= _REFERENCE_WORDS


def text_headers(table: Table, taken: Sequence[str | None]) -> list[str]:
    """The columns that, by name and content, may hold a system's summaries."""
    known = {column_key(name) for name in (*taken, *_ID_NAMES, *_REMARK_NAMES) if name}
    known |= {column_key(name) for name in (*QUESTION_NAMES, *reference_headers(table))}
    free = {
        header: _sample(table, header)
        for header in table.frame.columns
        if column_key(header) not in known and _words(header)[-1] not in _REMARK_WORDS
    }
    texts = {h: cells for h, cells in free.items() if len(cells) and not is_numeric(cells)}
    sentences = [header for header, cells in texts.items() if _has_sentences(cells)]
    return sentences or list(texts)


def doubtful_headers(table: Table, headers: Sequence[str]) -> list[str]:
    """Those of the text columns that are unlike the others, as labels and remarks are."""
    samples = {header: _sample(table, header) for header in headers}
    asking = [
        h for h, cells in samples.items() if cells.str.contains("?", regex=False).mean() > 0.5
    ]
    lengths = {header: cells.str.len().median() for header, cells in samples.items()}
    fullest = max(map(len, samples.values()), default=0)
    most_varied = max((cells.nunique() for cells in samples.values()), default=0)

    def is_doubtful(header: str) -> bool:
        cells = samples[header]
        sparse, repetitive = 2 * len(cells) < fullest, 2 * cells.nunique() < most_varied
        unlike_questions = len(asking) >= 2 and not cells.str.contains("?", regex=False).any()
        odd_length = len(headers) > 2 and not 1 / 3 < lengths[header] / median(lengths.values()) < 4
        return bool(sparse or repetitive or unlike_questions or odd_length)

    return [header for header in headers if header not in asking and is_doubtful(header)]


def metric_headers(table: Table, systems: Sequence[str]) -> Mapping[str, tuple[str, str]]:
    """Each column of scores with its system and metric: alpha_rouge1 or rouge1 (alpha).

    Where there is one system, the column need not name it.
    """
    found = {}
    for header in table.frame.columns:
        named = (
            (system, metric)
            for system in sorted(systems, key=len, reverse=True)  # bart_large before bart
            if (metric := _without(system, header))
        )
        system, metric = next(named, (systems[0], header) if len(systems) == 1 else ("", ""))
        is_id = column_key(metric) in map(column_key, _ID_NAMES)
        if system and header not in systems and not is_id and is_metric(table, header, metric):
            found[header] = (system, metric)
    return found


def is_metric(table: Table, header: str, metric: str) -> bool:
    """Whether a column holds scores, and not counts, times or labels."""
    return _words(metric)[-1] not in _NOT_METRICS and is_numeric(table[header])


def lower_is_better(metric: str) -> bool:
    """Whether a metric's name is that of an error rate or a loss."""
    return not _LOWER_IS_BETTER.isdisjoint(_words(metric))


def _without(system: str, header: str) -> str:
    name, gap = re.escape(system), r"[\s_.:/(-]+"
    match = re.fullmatch(rf"{name}{gap}(.+?)\)?|(.+?){gap}{name}\)?", header, re.IGNORECASE)
    return (match[1] or match[2]) if match else ""


def _sample(table: Table, header: str) -> "pd.Series[str]":
    cells = table[header]
    return cells[cells != ""].head(_SAMPLE)


def _has_sentences(cells: "pd.Series[str]") -> bool:
    """Ids and labels are mostly single words. Chinese and Japanese have no spaces."""
    return 3 * sum(bool(re.search(r"\s|\?$|[\u3000-\u9fff]", cell)) for cell in cells) >= len(cells)
