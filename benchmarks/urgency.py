"""How many urgent messages the safety net catches, and how many others it marks.

    python -m benchmarks.urgency dev|test

The labelled messages are model-written, independently of the training data.
"""

import sys
from pathlib import Path
from random import Random

from medqu.data.corpora import forums, k_qa
from medqu.data.corpora.registry import read_split
from medqu.inference.urgency import urgency
from medqu.text.cleaning import prepare, sentences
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
    sets["urgent, inside a long message"] = buried(sets["urgent"], split)
    if split == "dev":
        return sets | {"iCliniq": [pair.chq for pair in read_split("icliniq-sample")[2]][:150]}
    return sets | {"eHealth Forum": forums.read_ehealth_messages()}


def buried(urgent: list[str], split: str) -> list[str]:
    """Each urgent message between the sentences of a long MeQSum question that is not marked."""
    rng, questions = Random(0), [prepare(pair.chq) for pair in read_split("meqsum", split)[2]]
    long = [question for question in questions if len(question.split()) > 100][:30]
    hosts = [text for text, found in zip(long, urgency(long), strict=True) if not found.urgent]
    messages = []
    for message in urgent:
        parts = sentences(rng.choice(hosts))
        parts.insert(rng.randint(0, len(parts)), f"{message.rstrip('.')}.")
        messages.append(" ".join(parts))
    return messages


def main(split: str) -> None:
    for name, messages in message_sets(split).items():
        marked = sum(found.urgent for found in urgency(messages))
        print(f"{name}: {marked} of {len(messages)} marked ({marked / len(messages):.1%})")


if __name__ == "__main__":
    main(*sys.argv[1:])
