"""Making a study from questions alone, with models that the caller supplies."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from human_eval.study import creation, design, protocols, settings
from human_eval.study.access import Links
from human_eval.study.changes import left_out
from human_eval.study.outputs_table import named_questions, rateable, respaced
from human_eval.study.plan import Plan
from storage.database import studies
from storage.database.connection import Database
from storage.errors import InputError
from storage.tables.system_outputs import Columns, read_questions
from storage.tables.table import Table

# (model, questions, called with the number just done) -> each question's summary, and for each
# that has none, why not
Summarize = Callable[[str, Sequence[str], Callable[[int], None]], tuple[list[str], list[str]]]


def study_from_models(
    database: Database,
    links: Links,
    plan: Plan,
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
    rows = named_questions(table.name, read_questions(table, columns))
    blank = rows["question"] == ""
    if blank.all():
        raise InputError(f"{table.name} has no question; add some.")
    repeated = respaced(rows["question"]).duplicated() & ~blank
    candidates, used_before = plan.new_questions(rows[~blank & ~repeated])
    questions = design.stratified_sample(candidates, plan.sample, plan.seed)
    summaries, reasons = _summarized(questions["question"], models, summarize, report)
    failed = (summaries == "").all(axis="columns")
    if failed.all():
        raise InputError(f"The models summarized none of the questions: {reasons.iloc[0]}")
    changes = [
        *left_out(rows.index[blank], "for lack of a question", "row"),
        *left_out(rows.index[repeated], "for repeating an earlier one"),
        *used_before,
    ]
    for reason, same in reasons[failed].groupby(reasons[failed], sort=False):
        changes += left_out(
            same.index, f"because no model wrote a summary: “{str(reason).rstrip('.')}”"
        )
    outputs = rateable(table.name, questions[~failed], summaries[~failed])
    outputs = replace(outputs, changes=[*changes, *outputs.changes])
    whole = replace(plan, sample=None)
    return creation.create_study(database, links, whole, outputs, sampled_from=len(candidates))


def _summarized(
    questions: "pd.Series[str]",
    models: Sequence[str],
    summarize: Summarize,
    report: Callable[[float], object],
) -> tuple[pd.DataFrame, "pd.Series[str]"]:
    """A column of summaries for each model, and the first reason given for a missing one."""
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        report(done / (len(questions) * len(models)))

    report(0)
    results = {model: summarize(model, questions.tolist(), advance) for model in models}
    summaries = {model: texts for model, (texts, _) in results.items()}
    by_question = zip(*(notes for _, notes in results.values()), strict=True)
    reasons = [next(filter(None, notes), "The summary was empty.") for notes in by_question]
    return pd.DataFrame(summaries, index=questions.index), pd.Series(reasons, questions.index)
