"""Scoring a model on a data set, through the same path that users get."""

from functools import partial
from typing import Any

import pandas as pd

from medqu.data.corpora.registry import read_split
from medqu.data.pairs import Pair, Task
from medqu.data.splitting import question_key
from medqu.evaluation import metrics
from medqu.inference.model import Model
from medqu.models.config import weights_hash
from medqu.progress import progress_bar
from medqu.text.support import support

_MEASURES = (*metrics.ROUGE_TYPES, "accuracy", "unsupported", "unsupported_in_references")


def evaluate(
    model: str, dataset: str, split: str | None = None, against: str | None = None
) -> dict[str, Any]:
    """Scores from 0 to 100, with 95% intervals over questions and a signature."""
    task, split, pairs = read_split(dataset, split)
    models = [Model(name) for name in (model, against) if name]
    questions = list(map(question_key, pairs))

    def summary(scores: pd.DataFrame) -> dict[str, Any]:
        names = [name for name in _MEASURES if name in scores]
        intervals = {name: metrics.bootstrap_interval(scores[name], questions) for name in names}
        return {name: float(scores[name].mean()) for name in names} | {"intervals": intervals}

    def result(loaded: Model, scores: pd.DataFrame) -> dict[str, Any]:
        fields = summary(scores) | {"n": len(pairs)}
        if task == "entailment":
            labels = [pair.entails for pair in pairs]
            fields["calibration_error"] = metrics.calibration_error(labels, scores["probability"])
        data = f"data:{dataset}|split:{split}|n:{len(pairs)}"
        return fields | {"signature": f"{data}|{signature(loaded, task)}"}

    scored = [_score(loaded, task, pairs) for loaded in models]
    fields = result(models[0], scored[0])
    if against:
        fields["against"] = result(models[1], scored[1])
        fields["difference"] = summary(
            (scored[0] - scored[1]).drop(columns="unsupported_in_references", errors="ignore")
        )
    return fields


def describe(scores: dict[str, Any]) -> str:
    """The result of `evaluate`, for a terminal."""
    lines = [
        f"{name}: {scores[name]:.1f} [{low:.1f}, {high:.1f}]"
        for name, (low, high) in scores["intervals"].items()
    ]
    if "calibration_error" in scores:
        lines.append(f"calibration error: {scores['calibration_error']:.3f}")
    lines += [scores["signature"]] if "signature" in scores else []
    for part in ("against", "difference"):
        lines += [f"\n{part}\n{describe(scores[part])}"] if part in scores else []
    return "\n".join(lines)


def _score(model: Model, task: Task, pairs: list[Pair]) -> pd.DataFrame:
    with progress_bar() as bar:
        advance = partial(bar.advance, bar.add_task("Scoring", total=len(pairs)))
        if task == "summarization":
            summaries = model.summarize([pair.chq for pair in pairs], advance)
            references = [pair.faq for pair in pairs]
            return metrics.rouge(references, summaries).assign(
                unsupported=_unsupported(pairs, summaries),
                unsupported_in_references=_unsupported(pairs, references),
            )
        verdicts = model.entail([(pair.chq, pair.faq) for pair in pairs], advance)
    scores = metrics.accuracy([pair.entails for pair in pairs], [v.entails for v in verdicts])
    return scores.assign(probability=[verdict.probability for verdict in verdicts])


def _unsupported(pairs: list[Pair], summaries: list[str]) -> list[float]:
    """100 for each summary with a word that its question does not support."""
    checks = map(support, (pair.chq for pair in pairs), summaries)
    return [100.0 * bool(check.unsupported) for check in checks]


def signature(model: Model, task: Task) -> str:
    """How this model's scores are computed."""
    parts = [f"runtime:{model.device},{model.precision}", f"model:{weights_hash(model.folder)}"]
    if task == "summarization":
        decoding = ",".join(f"{key}={value}" for key, value in model.config.decoding)
        parts = [metrics.ROUGE_SIGNATURE, f"decoding:{decoding}", *parts]
    return "|".join(parts)
