"""From each pair's scores to an experiment's table and the verdicts on its paper's claims."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

import pandas as pd

from medqu.evaluation.metrics import bootstrap_interval
from medqu.experiments.designs import Design, Row
from medqu.experiments.published import Figures
from medqu.experiments.runs import Outcome

SCORE_COLUMNS = [
    "dataset", "system", "measure", "score", "ci_low", "ci_high", "paper", "n", "seeds",
    "lowest_run", "highest_run", "curve", "x", "note", "runs", "signature",
]  # fmt: skip
CLAIM_COLUMNS = [
    "dataset", "better", "worse", "measure", "difference", "ci_low", "ci_high", "verdict",
]  # fmt: skip
Record = dict[str, object]


def score_records(
    outcomes: Mapping[Row, Outcome],
    figures: Sequence[Figures],
    measures: Sequence[str],
    questions: Sequence[str],
) -> Iterator[Record]:
    """A record for each row and measure. Intervals resample questions, not training runs."""
    for (row, outcome), paper in zip(
        outcomes.items(), figures or [()] * len(outcomes), strict=True
    ):
        for measure, figure in zip_longest(measures, paper):
            record: Record = {"system": row.label, "measure": measure, "paper": figure}
            record |= {"curve": row.curve, "x": row.x, "note": outcome.note}
            if outcome.scores:
                runs = _by_run(outcome, measure)
                record |= _estimate("score", runs.mean(axis="columns"), questions)
                record |= {"n": len(runs), "seeds": len(outcome.scores)}
                record |= {"lowest_run": runs.mean().min(), "highest_run": runs.mean().max()}
                record |= {
                    "runs": " ".join(outcome.runs),
                    "signature": " ".join(outcome.signatures),
                }
            yield record


def claim_records(
    design: Design, outcomes: Mapping[Row, Outcome], measure: str, questions: Sequence[str]
) -> Iterator[Record]:
    """Each claim with the paired interval of its difference."""
    for better, worse in design.claims:
        record: Record = {"better": better.label, "worse": worse.label, "measure": measure}
        if not (outcomes[better].scores and outcomes[worse].scores):
            yield record | {"verdict": "not run"}
            continue
        first, second = (
            _by_run(outcomes[row], measure).mean(axis="columns") for row in (better, worse)
        )
        difference = _estimate("difference", first - second, questions)
        yield (
            record | difference | {"verdict": verdict(difference["ci_low"], difference["ci_high"])}
        )


def verdict(low: float, high: float) -> str:
    return "held" if low > 0 else "contradicted" if high < 0 else "inconclusive"


def _by_run(outcome: Outcome, measure: str) -> pd.DataFrame:
    return pd.concat([scores[measure] for scores in outcome.scores], axis="columns")


def _estimate(name: str, scores: "pd.Series[float]", questions: Sequence[str]) -> dict[str, float]:
    low, high = bootstrap_interval(scores, questions)
    return {name: float(scores.mean()), "ci_low": low, "ci_high": high}
