"""Recipes: everything that decides a training run, read from TOML."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, field_validator

from medqu.models.config import Architecture, Decoding, Settings
from storage.errors import InputError, listing

RECIPES = Path(__file__).with_name("recipes")


class Data(Settings):
    """What to train and select on."""

    train: list[str] = Field(min_length=1, description="Corpora or tables to train on.")
    dev: list[str] = Field([], description="Corpora or tables to select on, beside `train`'s own.")
    protected: list[str] = Field([], description="Sets whose test questions are kept out.")
    negatives: Literal["random", "hard"] = Field("random", description="`random` is the paper's.")
    limit: int | None = Field(None, ge=2, description="Train on this many pairs of each source.")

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

    seed: int = Field(1, ge=0)
    epochs: int = Field(4, ge=1)
    batch_size: int = Field(8, ge=1, description="Summaries in one update, over all processes.")
    rqe_batch_size: int | None = Field(None, ge=1, description="Default: `batch_size`.")
    batch_tokens: int = Field(2048, ge=1, description="A larger batch is run in several passes.")
    learning_rate: float = Field(5e-4, gt=0)
    warmup: float = Field(0.1, ge=0, lt=1, description="The share of updates that warm up.")
    betas: tuple[float, float] = (0.9, 0.999)
    weight_decay: float = Field(0.01, ge=0)
    clip_norm: float = Field(1.0, gt=0)
    dropout: float = Field(0.1, ge=0, lt=1)
    precision: Literal["auto", "fp32", "bf16"] = "auto"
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
        """λ, which is 1 for a model that only summarizes."""
        return self.loss.summary_weight if self.model.rqe else 1.0

    @classmethod
    def read(cls, source: str | Path, overrides: Sequence[str] = ()) -> Self:
        """A recipe by name or path, with `section.key=value` overrides."""
        path = Path(source) if Path(source).suffix else RECIPES / f"{source}.toml"
        if not path.is_file():
            names = listing(sorted(recipe.stem for recipe in RECIPES.glob("*.toml")))
            raise InputError(f"There is no recipe '{source}'; use {names} or a .toml file.")
        try:
            sections = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except ValueError as error:
            raise InputError(f"{path} is not valid TOML: {error}.") from None
        for override in overrides:
            _override(sections, override, overrides)
        if Path(base := str(sections.get("model", {}).get("base"))).is_dir():
            sections["model"]["base"] = str(Path(base).resolve())  # to load from any folder
        try:
            return cls.model_validate(sections)
        except ValidationError as error:
            fault = error.errors()[0]
            reason = "there is no such setting" if "extra" in fault["type"] else fault["msg"]
            key = ".".join(map(str, fault["loc"]))
            raise InputError(f"Recipe setting {key}: {reason}.") from None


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
