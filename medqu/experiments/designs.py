"""Which systems each experiment compares, and what its paper claims of them."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from medqu.experiments import published
from medqu.experiments.datasets import Dataset
from medqu.training.recipe import Recipe, Scale


@dataclass(frozen=True)
class Row:
    """A table row: a recipe with overrides. Its score is the mean over one run for each seed."""

    label: str
    recipe: str
    settings: tuple[str, ...] = ()
    seeds: tuple[int, ...] = (1,)
    curve: str = ""  # in a figure, the line that it is on
    x: float | None = None


@dataclass(frozen=True)
class Design:
    """One data set's rows, and the pairs (better, worse) that the paper claims."""

    rows: list[Row]
    claims: list[tuple[Row, Row]]


@dataclass(frozen=True)
class Experiment:
    """A table or figure, and the data sets that its paper runs it on."""

    title: str
    design: Callable[[Dataset, Scale], Design]
    split: str
    datasets: Sequence[str]
    figures: Mapping[str, list[published.Figures]] = field(default_factory=dict)
    axis: str = ""  # a figure's x-axis label; empty for a table

    def supports(self, dataset: Dataset) -> bool:
        """Whether the data set is for a task that this experiment covers."""
        tasks = {"entailment" if name == _RQE else "summarization" for name in self.datasets}
        return dataset.corpus.task in tasks


def best_lambda(dataset: Dataset) -> float:
    """The paper's λ for this data set. Any other set gets MeQSum's, or RQE's for entailment."""
    like = "meqsum" if dataset.corpus.task == "summarization" else _RQE
    return published.BEST_LAMBDA.get(dataset.paper_name, published.BEST_LAMBDA[like])


def sources_setting(key: str, *sources: str) -> str:
    """A --set override that names these sources."""
    return f"data.{key}={json.dumps(sources, ensure_ascii=False)}"


def _recipes(dataset: Dataset) -> tuple[str, str]:
    """Single-task BART and the paper's model, for this data set's task."""
    return ("bart", "paper") if dataset.corpus.task == "summarization" else ("rqe-bart", "rqe-mtl")


def _last_is_best(rows: list[Row]) -> Design:
    return Design(rows, [(rows[-1], other) for other in rows[:-1]])


def _ablations(dataset: Dataset, scale: Scale) -> Design:
    mtl = _recipes(dataset)[1]
    existing = "rte" if dataset.corpus.task == "summarization" else "xsum"
    return _last_is_best(
        [
            Row("Existing data set, no augmentation", mtl, (f"other_task={existing}",)),
            Row("Hard-shared decoder", mtl, ("sharing=hard",)),
            Row("Soft-shared decoder", mtl, ("sharing=soft",)),
            Row("Task-specific decoders", mtl, ("sharing=none",)),
            Row(_METHOD, mtl),
        ]
    )


def _summarization(dataset: Dataset, scale: Scale) -> Design:
    """The paper's main comparison, of BART with its method, gets three seeds."""
    return _last_is_best(
        [
            Row("BART", "bart", seeds=(1, 2, 3)),
            Row("Pasunuru et al. MTL", "pasunuru"),
            Row("Guo et al. MTL", "guo"),
            Row(_METHOD, "paper", seeds=(1, 2, 3)),
        ]
    )


def _rqe(dataset: Dataset, scale: Scale) -> Design:
    baselines = {"BART": "rqe-bart", "SVM": "svm", "Adversarial BERT": "adversarial-bert"}
    return _last_is_best([*map(Row, baselines, baselines.values()), Row(_METHOD, "rqe-mtl")])


def _lambda(dataset: Dataset, scale: Scale) -> Design:
    best, mtl = best_lambda(dataset), _recipes(dataset)[1]
    values = [n / 10 for n in range(1, 10)] if scale == "paper" else sorted({0.1, best, 0.9})
    rows = [Row(f"λ = {x}", mtl, (f"summary_weight={x}",), curve=_METHOD, x=x) for x in values]
    chosen = rows[values.index(best)]
    return Design(rows, [(chosen, other) for other in rows if other != chosen])


def _low_resource(dataset: Dataset, scale: Scale) -> Design:
    """Each seed draws another subset, the same one for both systems."""
    full_size = len(dataset.corpus.splits["train"])
    full_size = min(
        full_size, Recipe.read(_recipes(dataset)[0], scale=scale).data.limit or full_size
    )
    sizes = [size for size in (50, 100, 500, 1000) if size < full_size]
    curves = []
    for name, recipe in zip(("BART", _METHOD), _recipes(dataset), strict=True):
        subsets = [
            Row(f"{name}, {n:,} pairs", recipe, (f"limit={n}",), (1, 2, 3, 4), name, n)
            for n in sizes
        ]
        curves.append(
            [*subsets, Row(f"{name}, {full_size:,} pairs", recipe, curve=name, x=full_size)]
        )
    single, multi = curves
    return Design(single + multi, list(zip(multi, single, strict=True)))


def _pointer_generator(dataset: Dataset, scale: Scale) -> Design:
    systems = {
        "BiLSTM": "seq2seq",
        "Pointer-generator": "pointer-generator",
        "With coverage": "coverage",
    }
    added = {"": (), " + clinical": ("clinical",), " + clinical + Quora": ("clinical", "quora")}
    # An epoch over the larger sets is a dozen times as long.
    fewer = ("epochs=3", "select_from_epoch=3") if scale == "cpu" else ("epochs=20",)
    plain, pointer, coverage = (
        [
            Row(
                name + suffix,
                recipe,
                (sources_setting("train", dataset.source, *more), *(fewer if more else ())),
            )
            for suffix, more in added.items()
        ]
        for name, recipe in systems.items()
    )
    claims = [*zip(pointer, plain, strict=True), (coverage[0], pointer[0])]
    claims += [
        *zip(pointer[1:], coverage[1:], strict=True),
        *zip(pointer[1:], pointer, strict=False),
    ]
    return Design(plain + pointer + coverage, claims)


_METHOD, _RQE = "Gradually soft MTL", "mediqa-rqe"
_SUMMARIES = ("meqsum", "healthcaremagic", "icliniq")
_ALL, _2021 = (*_SUMMARIES, _RQE), "of Mrini et al. 2021"
EXPERIMENTS = {
    "ablations": Experiment(
        f"Ablations (Table 2 {_2021})", _ablations, "dev", _ALL, published.ABLATIONS
    ),
    "summarization": Experiment(
        f"Summarization (Table 3 {_2021})",
        _summarization,
        "test",
        _SUMMARIES,
        published.SUMMARIZATION,
    ),
    "rqe": Experiment(
        f"Question entailment (Table 5 {_2021})", _rqe, "test", [_RQE], published.RQE
    ),
    "lambda": Experiment(f"The weight λ (Figure 3 {_2021})", _lambda, "dev", _ALL, axis="λ"),
    "low-resource": Experiment(
        f"Few training pairs (Figure 4 {_2021})", _low_resource, "test", _ALL, axis="Training pairs"
    ),
    "pointer-generator": Experiment(
        "Recurrent summarizers (Table 2 of Ben Abacha and Demner-Fushman 2019)",
        _pointer_generator,
        "test",
        ["meqsum"],
        published.POINTER_GENERATOR,
    ),
}
