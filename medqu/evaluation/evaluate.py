"""`medqu evaluate`: running a model on a data set and scoring it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from medqu.data.corpora.registry import read_split
from medqu.data.pairs import Pair, Task
from medqu.data.splitting import question_key
from medqu.evaluation import metrics, scorer
from medqu.evaluation.significance import estimates, paired_difference
from medqu.inference.loading import prompts_for
from medqu.inference.model import Model
from medqu.progress import progress_bar
from medqu.text.support import support


def evaluate(
    model: str,
    dataset: str,
    split: str | None = None,
    against: str | None = None,
    prompt: str | None = None,
) -> dict[str, Any]:
    """Scores from 0 to 100, with 95% intervals over questions and a signature."""
    task, split, pairs = read_split(dataset, split)
    names = [model, against] if against else [model]
    models = [
        Model(name, prompt=own) for name, own in zip(names, prompts_for(names, prompt), strict=True)
    ]
    for loaded in models:
        loaded.require(summaries=task == "summarization", entailment=task == "entailment")
    questions = list(map(question_key, pairs))
    references = [pair.faq for pair in pairs]
    of_references = _rates(pairs, references).add_suffix("_in_references")
    data = f"data:{dataset}|split:{split}|n:{len(pairs)}"
    results, measures = [], []
    for loaded in models:
        rows = _scored_rows(loaded, task, pairs)
        scores = rows[list(scorer.MEASURES[task])]
        if task == "summarization":
            scores = scores.join(_rates(pairs, rows["summary"].tolist()))
            result = estimates(scores.join(of_references), questions)
        else:
            result = estimates(scores, questions) | _calibration(pairs, rows)
        result |= {"n": len(pairs), "refused": int(rows["refused"].sum())}
        results.append(result | {"signature": f"{data}|{scorer.signature(task, loaded.signature)}"})
        measures.append(scores)
    if not against:
        return results[0]
    difference = paired_difference(measures[0], measures[1], questions)
    return results[0] | {"against": results[1], "difference": difference}


def describe(scores: dict[str, Any]) -> str:
    """The result of `evaluate`, for a terminal."""
    lines = []
    for name, (low, high) in scores["intervals"].items():
        test = f", p = {scores['p_values'][name]:.2g}" if "p_values" in scores else ""
        lines.append(f"{name}: {scores[name]:.1f} [{low:.1f}, {high:.1f}]{test}")
    if "calibration_error" in scores:
        lines.append(f"calibration error: {scores['calibration_error']:.3f}")
    if scores.get("refused"):
        lines.append(f"{scores['refused']:,} of {scores['n']:,} rows got no result and score 0")
    if "signature" in scores:
        lines.append(scores["signature"])
    lines += [
        f"\n{part}\n{describe(scores[part])}"
        for part in ("against", "difference")
        if part in scores
    ]
    return "\n".join(lines)


def _scored_rows(model: Model, task: Task, pairs: Sequence[Pair]) -> pd.DataFrame:
    with progress_bar() as bar:
        advance = partial(bar.advance, bar.add_task("Scoring", total=len(pairs)))
        return scorer.score_model(model, task, pairs, advance)


def _rates(pairs: Sequence[Pair], summaries: Sequence[str]) -> pd.DataFrame:
    """`unsupported` is 100 for a summary with a word that its question does not support."""
    checks = map(support, (pair.chq for pair in pairs), summaries)
    unsupported = [100.0 if check.unsupported else 0.0 for check in checks]
    return pd.DataFrame({"unsupported": unsupported}).join(metrics.template(summaries))


def _calibration(pairs: Sequence[Pair], rows: pd.DataFrame) -> dict[str, float]:
    judged = rows.assign(label=[pair.entails for pair in pairs])[~rows["refused"]]
    if judged.empty:
        return {}
    error = metrics.calibration_error(judged["label"].tolist(), judged["probability"])
    return {"calibration_error": error}
