"""A user's own pairs: `question, summary` for summarization, `chq, faq, entails` for RQE."""

from pathlib import Path

from medqu.data.pairs import SPLITS, Corpus, Pair, Task
from storage.errors import InputError
from storage.tables.reading import read_table

UNSPLIT = "all"
_QUESTION = ("question", "chq")
_SHORT_QUESTION = ("summary", "faq", "reference")
_LABEL = ("entails", "label")
_SPLIT_SPELLINGS = {"training": "train", "validation": "dev", "valid": "dev", "val": "dev"}


def read(path: Path) -> Corpus:
    """The table's pairs by its `split` column, or all under the one name `all` if it has none."""
    table = read_table(path, [_QUESTION, _SHORT_QUESTION])
    chq, faq, label = (
        next((name for name in names if name in table), "")
        for names in (_QUESTION, _SHORT_QUESTION, _LABEL)
    )
    if faq == "faq" and not label:
        raise InputError(
            f"{path.name} has an 'faq' column but no 'entails' column; add the labels, or name "
            "the column 'summary' if it holds summaries."
        )
    task: Task = "entailment" if faq == "faq" else "summarization"
    labels = table.truths(label).tolist() if task == "entailment" else [True] * len(table.frame)
    pairs = list(map(Pair, table.filled(chq), table.filled(faq), labels))
    if "split" not in table:
        return Corpus(task, {UNSPLIT: pairs})
    names = table["split"].str.lower().replace(_SPLIT_SPELLINGS)
    table.refuse(~names.isin(SPLITS), "the split must be train, dev or test")
    splits: dict[str, list[Pair]] = {}
    for name, pair in zip(names, pairs, strict=True):
        splits.setdefault(name, []).append(pair)
    return Corpus(task, splits)
