"""A run's log as TensorBoard events."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from torch.utils.tensorboard import SummaryWriter

FOLDER = "tensorboard"


class TensorBoardLog:
    """Mirrors the log. A resumed run rewrites all events, so that no step appears twice."""

    def __init__(self, run: Path) -> None:
        for stale in (run / FOLDER).glob("events.*"):
            stale.unlink()
        self._writer = SummaryWriter(run / FOLDER)
        self._written = self._step = 0

    def follow(self, log: Sequence[Mapping[str, Any]]) -> None:
        for line in log[self._written :]:
            self._step = line.get("step", self._step)
            for tag, value in _scalars(line).items():
                self._writer.add_scalar(tag, value, self._step)
        self._written = len(log)
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()


def _scalars(line: Mapping[str, Any]) -> dict[str, float]:
    if "step" in line:
        return {f"loss/{name}": value for name, value in line.items() if name != "step"}
    scores = {name.replace("_", "/", 1): v for name, v in line.items() if name.startswith("dev_")}
    layers = enumerate(line.get("decoder_distances", ()), start=1)
    return scores | {f"decoder_distance/{layer:02}": distance for layer, distance in layers}
