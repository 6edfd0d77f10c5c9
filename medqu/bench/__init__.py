"""`medqu bench`: the default path beside its peers, with the same weights, threads and inputs."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from medqu import metrics
from medqu.bench.inputs import bench_pairs
from medqu.device import choose_device
from medqu.models.config import model_folder
from medqu.progress import console


def run(model: str, questions: int) -> pd.DataFrame:
    """One row for each kind of work and peer. `ratio` is the peer's time over ours."""
    folder = model_folder(model)
    peers = ["transformers"]
    if choose_device() == "cpu" and find_spec("ctranslate2"):
        peers.append("ctranslate2")
    measured = {}
    with tempfile.TemporaryDirectory() as scratch:
        for side in ("prepare", "medqu", *peers):
            console.print(f"Running: {side}")
            # Each side has a process to itself, so that its peak memory is its own.
            command = [sys.executable, "-P", "-m", "medqu.bench.sides", side]
            printed = subprocess.check_output([*command, str(folder), str(questions), scratch])
            measured[side] = json.loads(printed)
    rows = []
    for peer in peers:
        for task, ours in measured["medqu"]["tasks"].items():
            if theirs := measured[peer]["tasks"].get(task):
                rows += [
                    {"work": f"{task}, {name}", "peer": peer}
                    | {"seconds": pick(ours), "peer_seconds": pick(theirs)}
                    | {"ratio": pick(theirs) / pick(ours)}
                    | {"quality": _quality(task, ours), "peer_quality": _quality(task, theirs)}
                    | {"peak_mb": measured["medqu"]["peak_mb"]}
                    | {"peer_peak_mb": measured[peer]["peak_mb"]}
                    for name, pick in _TIMES.items()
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
        return float(metrics.rouge([pair.faq for pair in pairs], side["outputs"])["rougeL"].mean())
    return float(metrics.accuracy([p.entails for p in pairs], side["outputs"])["accuracy"].mean())
