"""Training and scoring a row's runs. A run's folder is named by its recipe, so tables share it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from medqu.data.corpora.local_corpora import MissingCorpus
from medqu.data.corpora.registry import read_corpus
from medqu.data.pairs import Pair, Task
from medqu.evaluation import evaluate, metrics
from medqu.experiments.datasets import Dataset
from medqu.experiments.designs import Row, best_lambda, sources_setting
from medqu.inference import row_notes
from medqu.inference.model import Model
from medqu.inference.onnx import conversion
from medqu.models.base import UnreachableBase
from medqu.progress import console
from medqu.training import loop
from medqu.training.recipe import Recipe, Scale
from storage.files import replacing

# What takes the place of a corpus or base that is not at hand, and what its row then says.
_STAND_INS = {
    "snli": ("mediqa-rqe", "entailed RQE pairs for SNLI"),
    "squad": ("xquad", "XQuAD for SQuAD"),
    "rte": ("mediqa-rqe", "RQE training pairs for RTE"),
    "xsum": ("meqsum", "MeQSum for XSum"),
}
_BERT = "google-bert/bert-base-uncased"
_EPOCHS_OF_LARGE_SETS, _LARGE = 3, 10_000  # the paper gives no length of training for them


@dataclass(frozen=True)
class Outcome:
    """A row's scores for each pair, one frame a run; none if it was not run."""

    scores: list[pd.DataFrame] = field(default_factory=list)
    note: str = ""
    runs: list[str] = field(default_factory=list)
    signatures: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Runner:
    """Runs rows into one output folder. The user's changes come after all others."""

    output: Path
    scale: Scale
    overrides: Sequence[str] = ()
    bart: str | None = None
    bert: str | None = None
    _found: dict[str, bool] = field(default_factory=dict, init=False)

    def outcome(self, row: Row, dataset: Dataset, split: str, pairs: list[Pair]) -> Outcome:
        try:
            trained = [self._trained(row, dataset, seed) for seed in row.seeds]
        except MissingCorpus as missing:
            console.print(missing)
            return Outcome(note=f"not run: needs {missing.name}")
        folders, notes = [folder for folder, _ in trained], trained[0][1]
        results = [_scored(folder, dataset.corpus.task, split, pairs) for folder in folders]
        if refused := results[0]["refused"]:
            notes.append(f"{refused} overlong pairs scored 0")
        return Outcome(
            [pd.DataFrame(result["scores"]) for result in results],
            "; ".join(notes),
            [f"runs/{folder.name}" for folder in folders],
            [result["signature"] for result in results],
        )

    def recipe(self, row: Row, dataset: Dataset, *changes: str) -> Recipe:
        """The row's recipe, pointed at this data set."""
        plain = Recipe.read(row.recipe, scale=self.scale)
        summaries = dataset.corpus.task == "summarization"
        settings = [sources_setting(key, dataset.source) for key in ("train", "protected")]
        settings += [f"select_by={'rouge' if summaries else 'accuracy'}"]
        settings += [f"summary_weight={best_lambda(dataset)}"]
        if base := {"bart": self.bart, "bert": self.bert}.get(plain.model.family):
            settings += [f"base={base}"]
        overrides = [*settings, *row.settings, *self.overrides, *changes]
        recipe = Recipe.read(row.recipe, overrides, self.scale)
        if recipe.data.limit is None and len(dataset.corpus.splits["train"]) > _LARGE:
            return Recipe.read(
                row.recipe, [f"epochs={_EPOCHS_OF_LARGE_SETS}", *overrides], self.scale
            )
        return recipe

    def _trained(self, row: Row, dataset: Dataset, seed: int) -> tuple[Path, list[str]]:
        recipe = self.recipe(row, dataset)
        changes, notes = [f"seed={recipe.training.seed + seed - 1}"], []
        for role, source in recipe.data.auxiliary.items():
            if source in _STAND_INS and not self._at_hand(source):
                changes.append(f"{role}={_STAND_INS[source][0]}")
                notes.append(_STAND_INS[source][1])
        try:
            return self._finished(row, self.recipe(row, dataset, *changes)), notes
        except UnreachableBase:
            if "biobert" not in recipe.model.base or self.bert:
                raise
        recipe = self.recipe(row, dataset, *changes, f"base={_BERT}")
        return self._finished(row, recipe), [*notes, "BERT-base for BioBERT"]

    def _finished(self, row: Row, recipe: Recipe) -> Path:
        settings = recipe.model_dump_json(exclude_defaults=True)
        name = f"{row.recipe}-{hashlib.sha256(settings.encode()).hexdigest()[:10]}"
        console.print(f"{row.label}: runs/{name}")
        loop.train(recipe, self.output / "runs" / name)
        return self.output / "runs" / name

    def _at_hand(self, source: str) -> bool:
        if source not in self._found:
            try:
                self._found[source] = bool(read_corpus(source))
            except MissingCorpus:
                self._found[source] = False
        return self._found[source]


def _scored(folder: Path, task: Task, split: str, pairs: list[Pair]) -> dict[str, Any]:
    """Through the path that users get, once. A pair that the model cannot take scores 0."""
    file = folder / f"scores-{split}-{len(pairs)}.json"
    if not file.exists():
        model = Model(folder)
        if task == "summarization":
            summaries, notes = row_notes.summaries_or_notes(model, [pair.chq for pair in pairs])
            scores = metrics.rouge([pair.faq for pair in pairs], summaries)
        else:
            verdicts, notes = row_notes.verdicts_or_notes(model, [(p.chq, p.faq) for p in pairs])
            said = [v.entails if v else not p.entails for v, p in zip(verdicts, pairs, strict=True)]
            scores = metrics.accuracy([pair.entails for pair in pairs], said)
        result = {
            "signature": evaluate.signature(model, task),
            "refused": sum(map(bool, notes)),
            "scores": scores.to_dict("list"),
        }
        with replacing(file) as scratch:
            scratch.write_text(json.dumps(result), "utf-8")
        conversion.forget(folder)
    return json.loads(file.read_bytes())
