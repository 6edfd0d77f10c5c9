"""Recipes: everything that decides a training run, read from TOML."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from medqu.models.config import Architecture, Decoding, Settings
from storage.errors import InputError, listing

RECIPES = Path(__file__).with_name("recipes")
Scale = Literal["cpu", "paper"]
_AUXILIARY = ("other_task", "entailment_generation", "question_generation", "question_answering")


class Data(Settings):
    """What to train and select on."""

    train: list[str] = Field(min_length=1, description="Corpora or tables to train on.")
    dev: list[str] = Field([], description="Corpora or tables to select on, beside `train`'s own.")
    protected: list[str] = Field([], description="Sets whose test questions are kept out.")
    negatives: Literal["random", "hard"] = Field("random", description="`random` is the paper's.")
    varied: float = Field(0, ge=0, le=1, description="The chance of a new focus, and of a typo.")
    limit: int | None = Field(None, ge=2, description="Train on this many pairs of each source.")
    dev_limit: int | None = Field(None, ge=2, description="The same for dev.")
    other_task: str | None = Field(None, description="The other task's data, not augmentation.")
    entailment_generation: str | None = Field(None, description="For `pasunuru` and `guo`.")
    question_generation: str | None = Field(None, description="For `guo`.")
    question_answering: str | None = Field(None, description="For `adversarial-bert`.")

    @property
    def auxiliary(self) -> dict[str, str]:
        """The sources that are named beside `train`, by their settings."""
        return {role: source for role in _AUXILIARY if (source := getattr(self, role))}

    @field_validator("train", "dev", "protected", mode="before")
    @classmethod
    def _one_or_many(cls, sources: object) -> object:
        return [sources] if isinstance(sources, str) else sources


class Loss(Settings):
    """The weights of equations 1 and 2."""

    summary_weight: float = Field(0.5, ge=0, le=1, description="The paper's λ.")
    gamma: float = Field(1e-7, ge=0, description="The weight of the sharing penalty.")
    label_smoothing: float = Field(0.1, ge=0, lt=1)


class Training(Settings):
    """The optimizer and its schedule."""

    start_from: str | None = Field(None, description="A trained model to go on from.")
    seed: int = Field(1, ge=0)
    epochs: int = Field(4, ge=1)
    batch_size: int = Field(8, ge=1, description="Summaries in one update, over all processes.")
    rqe_batch_size: int | None = Field(None, ge=1, description="Default: `batch_size`.")
    batch_tokens: int = Field(2048, ge=1, description="A larger batch is run in several passes.")
    ratio: int = Field(10, ge=1, description="Summary batches to one of each generation task.")
    optimizer: Literal["adamw", "adagrad"] = "adamw"
    learning_rate: float = Field(5e-4, gt=0)
    warmup: float = Field(0.1, ge=0, lt=1, description="The share of updates that warm up.")
    betas: tuple[float, float] = (0.9, 0.999)
    weight_decay: float = Field(0.01, ge=0)
    clip_norm: float = Field(1.0, gt=0)
    dropout: float = Field(0.1, ge=0, lt=1)
    frozen_layers: int = Field(0, ge=0, description="The lowest encoder layers, left as they are.")
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    select_by: Literal["both", "rouge", "accuracy"] = Field("both", description="On dev.")
    select_from_epoch: int = Field(1, ge=1, description="Earlier epochs are not scored on dev.")
    save_every: int = Field(20, ge=1, description="Updates between saves of the run's state.")
    saved_dtype: Literal["float32", "float16"] = "float32"


class Recipe(Settings):
    """A whole run."""

    model: Architecture
    data: Data
    loss: Loss = Loss()
    training: Training = Training()
    decoding: Decoding = Decoding()

    @property
    def summary_weight(self) -> float:
        """λ, which is 1 for a model that only summarizes and 0 for one that only entails."""
        both = self.model.summarizes and self.model.entails
        return self.loss.summary_weight if both else float(self.model.summarizes)

    @model_validator(mode="after")
    def _data_fits_the_system(self) -> Self:
        model, named = self.model, set(self.data.auxiliary)
        optional = {"other_task"} if model.summarizes and model.entails else set()
        if missing := set(model.auxiliary_tasks) - named:
            raise ValueError(f"{model.system} needs data.{min(missing)}")
        if unused := named - optional - set(model.auxiliary_tasks):
            raise ValueError(f"this model has no use for data.{min(unused)}")
        if not {"rouge": model.summarizes, "accuracy": model.entails}.get(
            self.training.select_by, True
        ):
            raise ValueError(f"this model cannot be selected by {self.training.select_by}")
        return self

    @classmethod
    def read(
        cls, source: str | Path, overrides: Sequence[str] = (), scale: Scale = "paper"
    ) -> Self:
        """A recipe by name or path, with `section.key=value` overrides.

        At `cpu` scale, the settings in its `cpu` tables replace the others.
        """
        sections = _sections(source)
        smaller = sections.pop("cpu", {})
        sections = _merged(sections, smaller) if scale == "cpu" else sections
        for override in overrides:
            _override(sections, override, overrides)
        if (base := str(sections.get("model", {}).get("base", ""))) and Path(base).is_dir():
            sections["model"]["base"] = str(Path(base).resolve())  # to load from any folder
        try:
            return cls.model_validate(sections)
        except ValidationError as error:
            fault = error.errors()[0]
            reason = "there is no such setting" if "extra" in fault["type"] else fault["msg"]
            key = f" setting {'.'.join(map(str, fault['loc']))}" if fault["loc"] else ""
            raise InputError(f"Recipe{key}: {reason.removeprefix('Value error, ')}.") from None


def recipe_names() -> list[str]:
    return sorted(recipe.stem for recipe in RECIPES.glob("*.toml"))


def _sections(source: str | Path) -> dict[str, Any]:
    """A recipe's tables, on top of those of the built-in recipe that it `extends`."""
    path = Path(source) if Path(source).suffix else RECIPES / f"{source}.toml"
    if not path.is_file():
        names = listing(recipe_names(), most=20)
        raise InputError(f"There is no recipe '{source}'; use {names} or a .toml file.")
    try:
        sections = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    parent = sections.pop("extends", None)
    if parent not in (None, *recipe_names()):
        raise InputError(f"{path} extends '{parent}'; use {listing(recipe_names(), most=20)}.")
    return _merged(_sections(parent), sections) if parent else sections


def _merged(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    if "base" in later:  # a commit belongs to the base that it was given with
        earlier = {key: value for key, value in earlier.items() if key != "revision"}
    return earlier | {key: _merged(earlier.get(key), value) for key, value in later.items()}


def _override(sections: dict[str, Any], override: str, all_overrides: Sequence[str]) -> None:
    name, equals, text = (part.strip() for part in override.partition("="))
    section, _, key = name.rpartition(".")
    if not section:  # no key is in two sections, so the section may be left out
        fields: Any = Recipe.model_fields
        section = next((s for s in fields if key in fields[s].annotation.model_fields), "")
    if not (equals and section):
        raise InputError(f"--set {override} is no setting; write it like training.epochs=2.")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text
    settings = sections.setdefault(section, {})
    repinned = any(other.partition("=")[0].strip().endswith("revision") for other in all_overrides)
    if key == "base" and value != settings.get("base") and not repinned:
        settings.pop("revision", None)  # that commit belongs to the other base
    settings[key] = value
