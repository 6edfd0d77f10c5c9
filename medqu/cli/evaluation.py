"""The commands that score and time models."""

import json
from typing import Annotated

import typer

from medqu.cli.options import Json, Model


def evaluate(
    dataset: Annotated[str, typer.Option(help="meqsum, mediqa-rqe, liveqa, or a file.")],
    model: Model = "mtl",
    split: Annotated[str | None, typer.Option(help="train, dev or test (default).")] = None,
    against: Annotated[
        str | None, typer.Option(help="Another model, to report the difference from it.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Score a model: ROUGE on summaries, accuracy on entailment pairs."""
    from medqu.evaluation import evaluate as evaluation

    scores = evaluation.evaluate(model, dataset, split, against)
    print(json.dumps(scores) if as_json else evaluation.describe(scores))


def bench(
    model: Model = "mtl",
    questions: Annotated[int, typer.Option(min=2, max=100, help="How many to time.")] = 20,
    training: Annotated[
        bool, typer.Option("--training", help="Time an epoch on the model's base instead.")
    ] = False,
    random: Annotated[
        bool, typer.Option("--random", help="Time a BART-large of random weights; no download.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Time the default path beside its peers, on LiveQA questions. It takes some minutes."""
    from medqu.experiments import bench as benchmark

    with benchmark.timed_model(None if random else model) as folder:
        rows = benchmark.run_training(folder) if training else benchmark.run(folder, questions)
    print(rows.to_json(orient="records") if as_json else rows.round(2).to_string(index=False))
