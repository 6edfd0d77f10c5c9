"""Scoring predictions pair by pair. `evaluate`, `reproduce`, `bench` and training all score here.

Scores run from 0 to 100. A pair for which the model gives no prediction scores 0.
"""

from collections.abc import Sequence

import pandas as pd

from medqu.data.pairs import Pair, Task
from medqu.evaluation import metrics
from medqu.inference.model import Advance, Model
from medqu.inference.row_notes import summaries_or_notes, verdicts_or_notes

MEASURES: dict[Task, tuple[str, ...]] = {
    "summarization": metrics.ROUGE_TYPES,
    "entailment": ("accuracy",),
}


def score_summaries(pairs: Sequence[Pair], summaries: Sequence[str]) -> pd.DataFrame:
    """Each summary's ROUGE against its pair's reference."""
    return metrics.rouge([pair.faq for pair in pairs], summaries)


def score_verdicts(pairs: Sequence[Pair], verdicts: Sequence[bool | None]) -> pd.DataFrame:
    """Each verdict's accuracy against its pair's label."""
    right = [verdict == pair.entails for pair, verdict in zip(pairs, verdicts, strict=True)]
    return pd.DataFrame({"accuracy": [100.0 if is_right else 0.0 for is_right in right]})


def score_model(
    model: Model, task: Task, pairs: Sequence[Pair], advance: Advance = None
) -> pd.DataFrame:
    """Run the model as users do, and score it.

    Beside the task's measures, each row has its `summary` or `probability`, and `refused`.
    """
    model.require(summaries=task == "summarization", entailment=task == "entailment")
    if task == "summarization":
        summaries, notes = summaries_or_notes(model, [pair.chq for pair in pairs], advance)
        # Where the reference is itself a notice, that notice is the right output.
        summaries = [
            note if note == pair.faq else summary
            for pair, summary, note in zip(pairs, summaries, notes, strict=True)
        ]
        refused = [not summary for summary in summaries]
        return score_summaries(pairs, summaries).assign(summary=summaries, refused=refused)
    verdicts, notes = verdicts_or_notes(model, [(pair.chq, pair.faq) for pair in pairs], advance)
    judged = [None if note else verdict for verdict, note in zip(verdicts, notes, strict=True)]
    return score_verdicts(
        pairs, [verdict.entails if verdict else None for verdict in judged]
    ).assign(
        probability=[verdict.probability if verdict else float("nan") for verdict in judged],
        refused=[verdict is None for verdict in judged],
    )


def signature(task: Task, model_signature: str) -> str:
    """How a model's scores for this task are computed."""
    if task == "summarization":
        return f"{metrics.ROUGE_SIGNATURE}|{model_signature}"
    return model_signature
