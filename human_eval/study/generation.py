"""Making a study from questions alone, with models that the caller supplies."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from human_eval.study import creation, design, protocols, settings
from human_eval.study.access import Links
from human_eval.study.outputs_table import Columns, rateable, read_questions, respaced
from storage.database import studies
from storage.database.connection import Database
from storage.errors import InputError
from storage.tables.reading import Table

# (model, questions, called with the number just done) -> summaries, empty where there is none
Summarize = Callable[[str, Sequence[str], Callable[[int], None]], list[str]]


def study_from_models(
    database: Database,
    links: Links,
    plan: creation.Plan,
    table: Table,
    columns: Columns,
    models: Sequence[str],
    summarize: Summarize,
    report: Callable[[float], object],
) -> creation.Created:
    """Sample first and summarize only the sample, reporting the share done."""
    fewest = 2 if protocols.protocol_named(plan.protocol).paired else 1
    if len(models) < fewest:
        raise InputError(f"This protocol needs at least {fewest} of the models; choose more.")
    with database.reading() as session:  # before the slow part
        studies.check_name_is_free(session, settings.checked_name(plan.name, "study"))
    plan = plan.seeded()
    every = read_questions(table, columns)
    every = every[~respaced(every["question"]).duplicated()]
    questions = design.stratified_sample(every, plan.sample, plan.seed)
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        report(done / (len(questions) * len(models)))

    report(0)
    texts = questions["question"].tolist()
    summaries = {model: summarize(model, texts, advance) for model in models}
    outputs = rateable(table.name, questions, pd.DataFrame(summaries, index=questions.index))
    whole = replace(plan, sample=None)
    return creation.create_study(database, links, whole, outputs, sampled_from=len(every))
