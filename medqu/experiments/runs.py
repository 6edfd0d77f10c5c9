"""Training and scoring a row's runs. A run's folder is named by its recipe, so tables share it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from medqu.data.corpora.local_corpora import MissingCorpus
from medqu.data.pairs import Pair, Task
from medqu.evaluation import scorer
from medqu.experiments.datasets import Dataset
from medqu.experiments.designs import Row, best_lambda, sources_setting
from medqu.inference.loading import expected_signature
from medqu.inference.model import Model
from medqu.inference.onnx import conversion
from medqu.models.base import UnreachableBase
from medqu.progress import console
from medqu.training import loop
from medqu.training.recipe import Recipe, Scale
from storage.files import replacing

# For an auxiliary corpus that the user has not downloaded: its substitute, and the row's note.
_SUBSTITUTES = {
    "snli": ("mediqa-rqe", "entailed RQE pairs for SNLI"),
    "squad": ("xquad", "XQuAD for SQuAD"),
    "rte": ("mediqa-rqe", "RQE training pairs for RTE"),
    "xsum": ("meqsum", "MeQSum for XSum"),
}
_FALLBACK_BERT = "google-bert/bert-base-uncased"  # used if BioBERT cannot be loaded
_LARGE_SET_EPOCHS, _LARGE_SET_PAIRS = 3, 10_000  # the paper gives no epoch count for large sets


@dataclass(frozen=True)
class Outcome:
    """A row's scores for each pair, one frame a run; none if it was not run."""

    scores: list[pd.DataFrame] = field(default_factory=list)
    note: str = ""
    runs: list[str] = field(default_factory=list)
    signatures: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Runner:
    """Runs rows into one output folder. The user's overrides win over a row's own settings."""

    output: Path
    scale: Scale
    overrides: Sequence[str] = ()
    bart: str | None = None
    bert: str | None = None
    _missing: set[str] = field(default_factory=set, init=False)  # corpora found to be absent

    def outcome(self, row: Row, dataset: Dataset, split: str, pairs: list[Pair]) -> Outcome:
        """Train each of the row's seeds, and score it on these pairs."""
        try:
            trained = [self._trained(row, dataset, seed) for seed in row.seeds]
        except MissingCorpus as missing:
            console.print(missing)
            return Outcome(note=f"not run: needs {missing.name}")
        folders, notes = [folder for folder, _ in trained], trained[0][1]
        results = [_scored(folder, dataset.corpus.task, split, pairs) for folder in folders]
        if refused := results[0]["refused"]:
            notes.append(f"{refused} pairs got no result and scored 0")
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
        if recipe.data.limit is None and len(dataset.corpus.splits["train"]) > _LARGE_SET_PAIRS:
            return Recipe.read(row.recipe, [f"epochs={_LARGE_SET_EPOCHS}", *overrides], self.scale)
        return recipe

    def _trained(self, row: Row, dataset: Dataset, seed: int) -> tuple[Path, list[str]]:
        """Train one seed. Returns its folder and a note on each substitute corpus or model."""
        recipe, use_fallback_bert = self.recipe(row, dataset), False
        console.print(f"{row.label}, run {seed} of {len(row.seeds)}")
        while True:
            changes, notes = [f"seed={recipe.training.seed + seed - 1}"], []
            for role, source in recipe.data.auxiliary.items():
                if source in self._missing:
                    changes.append(f"{role}={_SUBSTITUTES[source][0]}")
                    notes.append(_SUBSTITUTES[source][1])
            if use_fallback_bert:
                changes.append(f"base={_FALLBACK_BERT}")
                notes.append("BERT-base for BioBERT")
            try:
                return self._train(row, self.recipe(row, dataset, *changes)), notes
            except MissingCorpus as missing:
                if missing.name.lower() not in _SUBSTITUTES.keys() - self._missing:
                    raise
                self._missing.add(missing.name.lower())
            except UnreachableBase:
                if use_fallback_bert or "biobert" not in recipe.model.base or self.bert:
                    raise
                use_fallback_bert = True

    def _train(self, row: Row, recipe: Recipe) -> Path:
        name = f"{row.recipe}-{_short_hash(recipe.model_dump_json(exclude_defaults=True))}"
        loop.train(recipe, self.output / "runs" / name)
        return self.output / "runs" / name


def _scored(folder: Path, task: Task, split: str, pairs: list[Pair]) -> dict[str, Any]:
    """The run's scores. Saved ones are reused only for the same pairs and the same signature."""

    def file_for(signature: str) -> Path:
        return folder / f"scores-{split}-{_short_hash(signature + repr(pairs))}.json"

    if (saved := file_for(scorer.signature(task, expected_signature(folder)))).exists():
        return json.loads(saved.read_bytes())
    model = Model(folder)
    rows = scorer.score_model(model, task, pairs)
    signature = scorer.signature(task, model.signature)
    result = {
        "signature": signature,
        "refused": int(rows["refused"].sum()),
        "scores": rows[list(scorer.MEASURES[task])].to_dict("list"),
    }
    with replacing(file_for(signature)) as scratch:
        scratch.write_text(json.dumps(result), "utf-8")
    conversion.forget(folder)
    return result


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]
