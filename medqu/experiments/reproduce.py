"""Running one experiment on its data sets, and writing its files."""

from collections.abc import Sequence

import pandas as pd

from medqu.data.brought import MissingCorpus
from medqu.data.splitting import question_key
from medqu.experiments import layout, plots, results
from medqu.experiments.designs import EXPERIMENTS, Experiment
from medqu.experiments.results import Record
from medqu.experiments.runs import Runner
from medqu.experiments.subjects import Subject, open_subject
from medqu.metrics import ROUGE_TYPES
from medqu.progress import console
from storage.errors import InputError
from storage.files import replacing
from storage.latex import latex
from storage.markup import markdown
from storage.write_table import write_table

_MOST_SCORED = {"cpu": 500, "paper": None}


def reproduce(name: str, runner: Runner, datasets: Sequence[str] = ()) -> str:
    """The experiment's Markdown. Of the paper's data sets, those not at hand are passed over."""
    experiment, subjects = EXPERIMENTS[name], []
    absent: list[Record] = []
    for source in dict.fromkeys(datasets or experiment.datasets):
        try:
            subjects.append(open_subject(source, runner.output))
        except MissingCorpus as missing:
            if datasets:
                raise
            console.print(missing)
            absent.append({"dataset": source, "note": f"Not run: needs {missing.name}"})
    _check(name, subjects, runner)
    ran = [_run(experiment, subject, runner) for subject in subjects]
    scores = pd.DataFrame(
        [r for own, _ in ran for r in own] + absent, columns=results.SCORE_COLUMNS
    )
    claims = pd.DataFrame([r for _, own in ran for r in own], columns=results.CLAIM_COLUMNS)
    return _write(name, runner, scores, claims)


def _check(name: str, subjects: list[Subject], runner: Runner) -> None:
    """A mistake should not wait hours for its row's turn."""
    experiment = EXPERIMENTS[name]
    if len({subject.name for subject in subjects}) < len(subjects):
        raise InputError("Two data sets have the same name; rename one.")
    for subject in subjects:
        if not experiment.takes(subject):
            raise InputError(f"{subject.name} is for {subject.corpus.task}, and {name} is not.")
        for row in experiment.design(subject, runner.scale).rows:
            runner.recipe(row, subject)


def _run(experiment: Experiment, subject: Subject, runner: Runner) -> tuple[list[Record], ...]:
    design, split = experiment.design(subject, runner.scale), experiment.split
    pairs = subject.scored_pairs(split, _MOST_SCORED[runner.scale])
    outcomes = {row: runner.outcome(row, subject, split, pairs) for row in design.rows}
    measures = ROUGE_TYPES if subject.corpus.task == "summarization" else ("accuracy",)
    questions, figures = list(map(question_key, pairs)), experiment.figures.get(subject.name, [])
    return tuple(
        [{"dataset": subject.name, **record} for record in records]
        for records in (
            results.score_records(outcomes, figures, measures, questions),
            results.claim_records(design, outcomes, measures[0], questions),
        )
    )


def _write(name: str, runner: Runner, scores: pd.DataFrame, claims: pd.DataFrame) -> str:
    experiment, stem = EXPERIMENTS[name], runner.output / name
    changed = [*runner.overrides, *filter(None, [runner.bart, runner.bert])]
    title = f"{experiment.title}, {runner.scale} scale" + f" with {', '.join(changed)}" * bool(
        changed
    )
    sections = list(layout.sections(scores, claims, experiment.split))
    write_table(scores, stem.with_suffix(".csv"))
    write_table(claims, stem.with_name(f"{name}-claims.csv"))
    documents = {".md": markdown(title, sections), ".tex": latex(title, sections)}
    for suffix, text in documents.items():
        with replacing(stem.with_suffix(suffix)) as scratch:
            scratch.write_text(text, "utf-8")
    with replacing(stem.with_suffix(".png")) as scratch:
        plots.plot(scores, experiment.axis, scratch)
    return documents[".md"]
