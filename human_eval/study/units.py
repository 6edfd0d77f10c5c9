"""Turning a study's summaries into the units that annotators rate."""

from collections.abc import Mapping
from itertools import combinations
from random import Random

import pandas as pd
from sqlalchemy.orm import Session

from human_eval.study import design
from human_eval.study.protocols import protocol_named
from storage.database import studies
from storage.database.schema import Study, Unit

OutputKey = tuple[int, str]  # a question's id and a system's name


def store_units(
    session: Session,
    study: Study,
    texts: Mapping[OutputKey, str],
    output_ids: Mapping[OutputKey, int],
    attention_checks: int,
) -> pd.DataFrame:
    """Store and return the units of the study's outputs, of which each question has one a system.

    Identical summaries make a unit of kind `identical`, which is never shown.
    """

    def unit(kind: str, question: int, *sides: str, decoy: str | None = None) -> dict[str, object]:
        return {
            "study_id": study.id,
            "question_id": question,
            "first_id": output_ids[question, sides[0]],
            "second_id": output_ids[question, sides[1]] if len(sides) == 2 else None,
            "kind": kind,
            "decoy": decoy,
            "slot": None,
            "taken": None,
        }

    rng = Random(f"{study.seed}/units")
    first_writers: dict[tuple[int, str], str] = {}
    writer = {  # the first system that wrote the same words for the question
        (question, system): first_writers.setdefault((question, " ".join(text.split())), system)
        for (question, system), text in texts.items()
    }
    if protocol_named(study.protocol).paired:
        questions = dict.fromkeys(question for question, _ in texts)
        pairs = list(combinations((system.name for system in study.systems), 2))
        items = [(q, (a, b), writer[q, a] == writer[q, b]) for q in questions for a, b in pairs]
        sides = iter(design.balanced_sides([pair for _, pair, same in items if not same], rng))
        units = [
            unit("identical", question, *pair) if same else unit("rated", question, *next(sides))
            for question, pair, same in items
        ]
    else:
        units = [
            unit("rated", question, system)
            if first == system
            else unit("identical", question, system, first)
            for (question, system), first in writer.items()
        ]
    written = [key for key, text in texts.items() if text]
    all_texts = [texts[key] for key in written]
    for key in rng.sample(written, attention_checks):
        units.append(unit("check", *key, decoy=design.decoy(all_texts, rng)))
    if study.ratings_per_item:
        rated = [row for row in units if row["kind"] == "rated"]
        for slot, row in enumerate(rng.sample(rated, len(rated))):
            row.update(slot=slot, taken=0)
    studies.insert_rows(session, Unit, units)
    return pd.DataFrame(units)
