"""What a study of a given size can detect."""

import numpy as np
from scipy.special import bdtr, bdtrc

from storage.errors import counted

LEVEL = 0.05
POWER = 0.8


def sign_test_power(untied: int, preference: float) -> float:
    """How often the sign test rejects when one system wins this share of untied questions."""
    critical = int((2 * bdtr(np.arange(untied + 1), untied, 0.5) <= LEVEL).sum()) - 1
    if critical < 0:
        return 0.0
    tails = bdtr(critical, untied, preference) + bdtrc(untied - critical - 1, untied, preference)
    return float(tails)


def detectable_preference(untied: int) -> int | None:
    """The smallest share, in percent, that is found with 80% power; none if no share is."""
    return next((n for n in range(51, 101) if sign_test_power(untied, n / 100) >= POWER), None)


def power_statement(questions: int) -> str:
    """A sentence for the owner, before rating starts."""
    best, halved = detectable_preference(questions), detectable_preference(questions // 2)
    size = counted(questions, "question")
    if best is None:
        return f"With {size} to rate, no difference can be significant."
    if_half = f"it must win {halved}% of the rest" if halved else "no difference can be significant"
    return (
        f"With {size} to rate and no ties, the sign test has 80% power if the better system wins "
        f"{best}% of questions in the long run. If half of the questions are ties, {if_half}."
    )
