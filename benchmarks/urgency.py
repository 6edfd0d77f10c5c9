"""How many urgent messages the safety net catches, and how many others it marks.

    python -m benchmarks.urgency dev|test [WEIGHTS]

The labelled messages are model-written, independently of the training data.
"""

import sys
from pathlib import Path

import numpy as np

from medqu.data.corpora import forums, k_qa
from medqu.data.corpora.registry import read_split
from medqu.inference.urgency import SHIPPED_WEIGHTS, UrgencyClassifier
from storage.tables.reading import read_table


def message_sets(split: str) -> dict[str, list[str]]:
    cases = read_table(Path(__file__).with_name("cases") / f"urgency_{split}.tsv", ["label"])
    routine = cases["label"] == "routine"
    sets = {
        "urgent": cases["message"][~routine].tolist(),
        "look-alikes": cases["message"][routine].tolist(),
        "K-QA": k_qa.read_questions(split),
        "MeQSum": [pair.chq for pair in read_split("meqsum", split)[2]],
    }
    if split == "dev":
        return sets | {"iCliniq": [pair.chq for pair in read_split("icliniq-sample")[2]][:150]}
    return sets | {"eHealth Forum": forums.read_ehealth_messages()}


def main(split: str, weights: str | Path = SHIPPED_WEIGHTS) -> None:
    """On dev, also at other thresholds and with the mistakes."""
    classifier = UrgencyClassifier(Path(weights))
    for name, messages in message_sets(split).items():
        scores = np.array([1 - classifier.probabilities(message)[0] for message in messages])
        marked = scores >= classifier.threshold
        print(f"{name}: {marked.sum()} of {len(marked)} marked ({marked.mean():.1%})")
        if split == "dev":
            print("  ", *(f"{t}: {np.mean(scores >= t):.1%}" for t in (0.1, 0.2, 0.3, 0.5, 0.7)))
            for row in np.flatnonzero(marked != (name == "urgent"))[:12]:
                print(f"   {scores[row]:.2f} {messages[row][:150]!r}")


if __name__ == "__main__":
    main(*sys.argv[1:])
