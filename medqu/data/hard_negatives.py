"""Hard negatives: entailment pairs, derived from summaries, that word overlap cannot classify.

Real negatives name the right disease and ask something else about it. Positives are worded from
the same templates as negatives, so that the wording does not give the label away.
"""

from collections.abc import Sequence
from random import Random

from medqu.data.augmentation import random_negative
from medqu.data.pairs import Pair
from medqu.text.question_types import CONDITION_TYPES, DRUG_TYPES, GENERAL, focus_of

_TEMPLATE_POSITIVE_RATE = 0.75  # of positives; the rest are the summary itself
_OTHER_TYPE_RATE = 0.85  # of negatives; the rest ask the same about another focus
_EASY_PAIR_RATE = 0.35  # of summaries with no known focus or type; the rest are dropped


def hard_entailment_from_summaries(pairs: Sequence[Pair], rng: Random) -> list[Pair]:
    """At most one entailment pair for each summary, entailed with probability one half."""
    return [derived for pair in pairs if (derived := _derive(pair, pairs, rng))] or list(pairs)


def _derive(pair: Pair, pairs: Sequence[Pair], rng: Random) -> Pair | None:
    entails = rng.random() < 0.5
    focus = focus_of(pair.faq)
    without_focus = pair.faq.replace(focus, "") if focus else ""
    family = (
        DRUG_TYPES if any(kind.occurs_in(without_focus) for kind in DRUG_TYPES) else CONDITION_TYPES
    )
    asked = [kind for kind in family if kind.occurs_in(without_focus)]
    matching = [*asked, GENERAL] if GENERAL.occurs_in(without_focus) else asked
    if focus is None or not matching:
        if rng.random() >= _EASY_PAIR_RATE:
            return None
        return pair if entails else random_negative(pair, pairs, rng)
    template = rng.choice(rng.choice(matching).templates)
    if entails:
        return (
            Pair(pair.chq, template.format(focus))
            if rng.random() < _TEMPLATE_POSITIVE_RATE
            else pair
        )
    # Almost any fact partly answers a request for general information, so no type is wrong there.
    unasked = [kind for kind in family if asked and not kind.occurs_in(f"{pair.chq} {pair.faq}")]
    if unasked and rng.random() < _OTHER_TYPE_RATE:
        return Pair(pair.chq, rng.choice(rng.choice(unasked).templates).format(focus), False)
    other = random_negative(pair, pairs, rng)
    other_focus = focus_of(other.faq)
    if other_focus is None or other_focus.lower() in pair.chq.lower():
        return other
    return Pair(pair.chq, template.format(other_focus), False)
