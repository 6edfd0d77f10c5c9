"""How long a study will take each annotator."""

import math

import pandas as pd

from human_eval.study.plan import Plan
from storage.errors import counted

WORDS_PER_MINUTE = 200
SECONDS_PER_CRITERION = 4
MINUTES_TO_START = 2  # instructions, consent and the practice item


def estimated_seconds(
    questions: "pd.Series[str]", summaries: pd.DataFrame, shown_at_once: int, criteria: int
) -> float:
    """The time to read an average item and answer its criteria."""
    words = questions.map(_word_count).mean()
    words += shown_at_once * summaries.map(_word_count).to_numpy().mean()
    return float(60 * words / WORDS_PER_MINUTE + criteria * SECONDS_PER_CRITERION)


def workload_statement(plan: Plan, items: int, estimate: float) -> str:
    """A sentence for the owner. A pilot's measured pace takes the place of the estimate."""
    share = items
    if plan.ratings_per_item and plan.items_per_annotator:
        share = min(items, plan.items_per_annotator)
    elif plan.ratings_per_item and plan.annotators:
        share = min(items, math.ceil(items * plan.ratings_per_item / len(plan.annotators)))
    share += plan.attention_checks
    if plan.pilot and plan.pilot.seconds_per_item:
        seconds, basis = plan.pilot.seconds_per_item, f"the median in '{plan.pilot.name}'"
    else:
        seconds, basis = estimate, "estimated from the texts' length"
    minutes = math.ceil(MINUTES_TO_START + share * seconds / 60)
    return (
        f"Each annotator will need about {counted(minutes, 'minute')}: {counted(share, 'item')} at "
        f"{counted(round(seconds), 'second')} each ({basis}), and the instructions."
    )


def _word_count(text: str) -> int:
    return len(text.split())
