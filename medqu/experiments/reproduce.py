"""Running one experiment on its data sets, and writing its files."""

from collections.abc import Sequence

import pandas as pd

from medqu.data.corpora.local_corpora import MissingCorpus
from medqu.data.splitting import question_key
from medqu.evaluation.metrics import ROUGE_TYPES
from medqu.experiments import layout, plots, results
from medqu.experiments.datasets import Dataset, open_dataset
from medqu.experiments.designs import EXPERIMENTS, Experiment
from medqu.experiments.results import Record
from medqu.experiments.runs import Runner
from medqu.progress import console
from storage.documents.latex import latex
from storage.documents.markup import markdown
from storage.errors import InputError
from storage.files import replacing
from storage.tables.writing import write_table

_MOST_SCORED = {"cpu": 500, "paper": None}


def reproduce(name: str, runner: Runner, sources: Sequence[str] = ()) -> str:
    """The experiment's Markdown. Of the paper's data sets, those not at hand are passed over."""
    experiment, datasets = EXPERIMENTS[name], []
    absent: list[Record] = []
    for source in dict.fromkeys(sources or experiment.datasets):
        try:
            datasets.append(open_dataset(source, runner.output))
        except MissingCorpus as missing:
            if sources:
                raise
            console.print(missing)
            absent.append({"dataset": source, "note": f"Not run: needs {missing.name}"})
    _check(name, datasets, runner)
    ran = [_run(experiment, dataset, runner) for dataset in datasets]
    scores = pd.DataFrame(
        [r for own, _ in ran for r in own] + absent, columns=results.SCORE_COLUMNS
    )
    claims = pd.DataFrame([r for _, own in ran for r in own], columns=results.CLAIM_COLUMNS)
    return _write(name, runner, scores, claims)


def _check(name: str, datasets: list[Dataset], runner: Runner) -> None:
    """A mistake should not wait hours for its row's turn."""
    experiment = EXPERIMENTS[name]
    if len({dataset.name for dataset in datasets}) < len(datasets):
        raise InputError("Two data sets have the same name; rename one.")
    for dataset in datasets:
        if not experiment.takes(dataset):
            raise InputError(f"{dataset.name} is for {dataset.corpus.task}, and {name} is not.")
        for row in experiment.design(dataset, runner.scale).rows:
            runner.recipe(row, dataset)


def _run(experiment: Experiment, dataset: Dataset, runner: Runner) -> tuple[list[Record], ...]:
    design, split = experiment.design(dataset, runner.scale), experiment.split
    pairs = dataset.scored_pairs(split, _MOST_SCORED[runner.scale])
    outcomes = {row: runner.outcome(row, dataset, split, pairs) for row in design.rows}
    measures = ROUGE_TYPES if dataset.corpus.task == "summarization" else ("accuracy",)
    questions, figures = list(map(question_key, pairs)), experiment.figures.get(dataset.name, [])
    return tuple(
        [{"dataset": dataset.name, **record} for record in records]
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
