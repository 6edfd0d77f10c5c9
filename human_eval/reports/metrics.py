"""The automatic metrics of a study's outputs: those stored with them, and ROUGE."""

import re
from functools import lru_cache

import pandas as pd

from human_eval.reports.collect import Collected
from human_eval.study.labels import QUESTION

_ROUGE_TYPES = ("rouge1", "rouge2", "rougeL")
_OUTPUT = [*QUESTION, "system"]


def metric_values(data: Collected, ratings: pd.DataFrame) -> pd.DataFrame:
    """Rows of dataset, item, system, metric and value.

    ROUGE is computed for the rated questions that have a reference, unless the study stores it.
    """
    stored = data.snapshot["metric_score"].join(data.outputs, on="output_id")
    stored = stored[[*_OUTPUT, "metric", "value"]]
    given = {re.sub(r"[\W_]", "", name).casefold() for name in stored["metric"].unique()}
    missing = [name for name in _ROUGE_TYPES if name.casefold() not in given]
    outputs = data.outputs[data.outputs["reference"] != ""]
    outputs = outputs.merge(ratings[QUESTION].drop_duplicates())
    if outputs.empty or not missing:
        return stored
    scores = list(map(_rouge, outputs["reference"], outputs["summary"]))
    rouge = outputs[_OUTPUT].join(pd.DataFrame(scores, columns=_ROUGE_TYPES))
    return pd.concat([stored, rouge.melt(_OUTPUT, missing, var_name="metric")])


def outputs_table(data: Collected) -> pd.DataFrame:
    """Each system's summary of each question, with a column for each stored metric."""
    stored = data.snapshot["metric_score"].pivot(
        index="output_id", columns="metric", values="value"
    )
    stored = stored.rename(columns={name: f"{name} score" for name in data.outputs.columns})
    return data.outputs.join(stored).reset_index(drop=True)


@lru_cache(maxsize=20_000)  # the owner's page computes the report again for each download
def _rouge(reference: str, summary: str) -> tuple[float, ...]:
    from rouge_score.rouge_scorer import RougeScorer  # slow to import

    scores = RougeScorer(_ROUGE_TYPES, use_stemmer=True).score(reference, summary)
    return tuple(100 * scores[name].fmeasure for name in _ROUGE_TYPES)
