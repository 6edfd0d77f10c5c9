"""`medqu bench`: the default path beside its peers, with the same weights, threads and inputs."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from medqu.evaluation import scorer
from medqu.experiments.bench.inputs import bench_pairs
from medqu.inference.device import choose_device
from medqu.inference.onnx import conversion
from medqu.models.config import model_folder, read_config
from medqu.progress import console
from storage.errors import InputError


@contextmanager
def timed_model(model: str | None) -> Iterator[Path]:
    """The model's folder. For None, a temporary model with random weights."""
    if model is not None:
        yield model_folder(model)
        return
    from medqu.experiments.bench.random_model import save_random_model

    with tempfile.TemporaryDirectory() as scratch:
        folder = save_random_model(Path(scratch))
        try:
            yield folder
        finally:
            conversion.forget(folder)


def run_training(folder: Path) -> pd.DataFrame:
    """One row, for an epoch of training on the model's base."""
    from medqu.experiments.bench import training

    return training.run(read_config(folder).model.base)


def run(folder: Path, questions: int) -> pd.DataFrame:
    """One row for each kind of work and peer. `ratio` is the peer's time over ours."""
    architecture = read_config(folder).model
    if not (architecture.family == "bart" and architecture.summarizes):
        raise InputError("The peers run only a BART that summarizes; time one of those.")
    peers = ["transformers"]
    if choose_device() == "cpu" and find_spec("ctranslate2"):
        peers.append("ctranslate2")
    measured = {}
    with tempfile.TemporaryDirectory() as scratch:
        for side in ("prepare", "medqu", *peers):
            console.print(f"Running: {side}")
            # Each side has a process to itself, so that its peak memory is its own.
            command = [sys.executable, "-P", "-m", "medqu.experiments.bench.worker", side]
            printed = subprocess.check_output([*command, str(folder), str(questions), scratch])
            measured[side] = json.loads(printed)
    rows = []
    for peer in peers:
        for task, ours in measured["medqu"]["tasks"].items():
            if theirs := measured[peer]["tasks"].get(task):
                rows += [
                    {"work": f"{task}, {name}", "peer": peer}
                    | {"seconds": statistic(ours), "peer_seconds": statistic(theirs)}
                    | {"ratio": statistic(theirs) / statistic(ours)}
                    | {"quality": _quality(task, ours), "peer_quality": _quality(task, theirs)}
                    | {"peak_mb": measured["medqu"]["peak_mb"]}
                    | {"peer_peak_mb": measured[peer]["peak_mb"]}
                    for name, statistic in _TIMES.items()
                ]
    return pd.DataFrame(rows)


_TIMES: dict[str, Callable[[dict[str, Any]], float]] = {
    "one (median)": lambda side: float(np.median(side["each"])),
    "one (p95)": lambda side: float(np.percentile(side["each"], 95)),
    "file": lambda side: side["file"],
}


def _quality(task: str, side: dict[str, Any]) -> float:
    """ROUGE-L or accuracy on the timed inputs."""
    pairs = bench_pairs(task, len(side["outputs"]))
    if task == "summary":
        return float(scorer.score_summaries(pairs, side["outputs"])["rougeL"].mean())
    return float(scorer.score_verdicts(pairs, side["outputs"])["accuracy"].mean())
