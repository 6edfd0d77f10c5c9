"""Running one experiment on its data sets, and writing its files."""

from collections.abc import Sequence

import pandas as pd

from medqu.data.corpora.local_corpora import MissingCorpus
from medqu.data.splitting import question_key
from medqu.evaluation.scorer import MEASURES
from medqu.experiments import layout, plots, published, results
from medqu.experiments.datasets import SAMPLE_OF, Dataset, open_dataset
from medqu.experiments.designs import EXPERIMENTS, Experiment
from medqu.experiments.results import Record
from medqu.experiments.runs import Runner
from medqu.progress import console
from storage.documents.latex import latex
from storage.documents.markup import markdown
from storage.documents.sections import Section
from storage.errors import InputError
from storage.files import replacing
from storage.tables.writing import write_table

_MAX_PAIRS_SCORED = {"cpu": 500, "paper": None}


def reproduce(name: str, runner: Runner, sources: Sequence[str] = ()) -> str:
    """Run an experiment and return its Markdown. A missing default set falls back to its sample."""
    experiment, datasets = EXPERIMENTS[name], []
    absent: list[Record] = []
    samples = {whole: sample for sample, whole in SAMPLE_OF.items()}
    for source in dict.fromkeys(sources or experiment.datasets):
        try:
            datasets.append(open_dataset(source, runner.output))
        except MissingCorpus as missing:
            if sources:
                raise
            console.print(missing)
            if source in samples:
                datasets.append(open_dataset(samples[source], runner.output))
            else:
                absent.append({"dataset": source, "note": f"Not run: needs {missing.name}"})
    _check(name, datasets, runner)
    records_by_dataset = [_run(experiment, dataset, runner) for dataset in datasets]
    scores = pd.DataFrame(
        [r for records, _ in records_by_dataset for r in records] + absent,
        columns=results.SCORE_COLUMNS,
    )
    claims = pd.DataFrame(
        [r for _, records in records_by_dataset for r in records], columns=results.CLAIM_COLUMNS
    )
    remarks = {dataset.name: _remarks(experiment, dataset) for dataset in datasets}
    sections = list(layout.sections(scores, claims, experiment.split, remarks))
    return _write(name, runner, scores, claims, sections)


def _check(name: str, datasets: list[Dataset], runner: Runner) -> None:
    """Find any mistake before the first run, which may take hours."""
    experiment = EXPERIMENTS[name]
    if len({dataset.name for dataset in datasets}) < len(datasets):
        raise InputError("Two data sets have the same name; rename one.")
    for dataset in datasets:
        if not experiment.supports(dataset):
            raise InputError(f"{dataset.name} is for {dataset.corpus.task}, and {name} is not.")
        for row in experiment.design(dataset, runner.scale).rows:
            runner.recipe(row, dataset)


def _run(experiment: Experiment, dataset: Dataset, runner: Runner) -> tuple[list[Record], ...]:
    design, split = experiment.design(dataset, runner.scale), experiment.split
    pairs = dataset.scored_pairs(split, _MAX_PAIRS_SCORED[runner.scale])
    outcomes = {row: runner.outcome(row, dataset, split, pairs) for row in design.rows}
    measures = MEASURES[dataset.corpus.task]
    questions = list(map(question_key, pairs))
    figures = experiment.figures.get(dataset.paper_name, [])
    return tuple(
        [{"dataset": dataset.name, **record} for record in records]
        for records in (
            results.score_records(outcomes, figures, measures, questions),
            results.claim_records(design, outcomes, measures[0], questions),
        )
    )


def _remarks(experiment: Experiment, dataset: Dataset) -> list[str]:
    if dataset.name in SAMPLE_OF:
        size = sum(map(len, dataset.corpus.splits.values()))
        return [
            f"This is a sample of {size:,} pairs from the same site as the paper's "
            f"{dataset.paper_name}. The paper's figures are for its own, far larger set."
        ]
    on_rqe_test = (dataset.name, experiment.split) == ("mediqa-rqe", "test")
    return [published.UNTRAINED_RQE] if on_rqe_test else []


def _write(
    name: str, runner: Runner, scores: pd.DataFrame, claims: pd.DataFrame, sections: list[Section]
) -> str:
    experiment, stem = EXPERIMENTS[name], runner.output / name
    title = f"{experiment.title}, {runner.scale} scale"
    if changed := [*runner.overrides, *filter(None, [runner.bart, runner.bert])]:
        title += f" with {', '.join(changed)}"
    write_table(scores, stem.with_suffix(".csv"))
    write_table(claims, stem.with_name(f"{name}-claims.csv"))
    documents = {".md": markdown(title, sections), ".tex": latex(title, sections)}
    for suffix, text in documents.items():
        with replacing(stem.with_suffix(suffix)) as scratch:
            scratch.write_text(text, "utf-8")
    with replacing(stem.with_suffix(".png")) as scratch:
        plots.plot(scores, experiment.axis, scratch)
    return documents[".md"]
