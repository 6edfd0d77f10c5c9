"""The models that an app serves. They load in the background, while the pages already answer."""

import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

from medqu.inference.row_notes import summaries_or_notes
from medqu.pipeline import Pipeline
from storage.errors import InputError, listing

Health = Literal["ok", "loading", "degraded", "unavailable"]

_WARM_UP = "What is gout?"
_HEAD_START = 1.5  # seconds for the first page, since opening a model holds up every other thread


class ModelUnavailable(InputError):
    """A served model failed to load."""


class ModelRegistry:
    """Models by name. Only these names can be asked for, never a path."""

    def __init__(self, sources: Mapping[str, str | Path]) -> None:
        self._sources = dict(sources)
        self._loaded: dict[str, Pipeline] = {}
        self._failed: set[str] = set()
        self._states = dict.fromkeys(sources, "waiting")
        self._loading = threading.Lock()  # one for all: two conversions at once double the memory

    @property
    def names(self) -> list[str]:
        return list(self._sources)

    @property
    def column_names(self) -> list[str]:
        """What a study may call these models: as they are served, or as their folders are named."""
        return [*self._sources, *(Path(s).resolve().name for s in self._sources.values())]

    def load_in_background(self) -> None:
        """Load the models one after the other. One that is asked for sooner goes first."""

        def load_all() -> None:
            time.sleep(_HEAD_START)
            for name in self._sources:
                with suppress(ModelUnavailable):
                    self.get(name)

        threading.Thread(target=load_all, daemon=True).start()

    def status(self) -> str:
        """Each model's device, or how far loading has come, or why it failed."""
        return " · ".join(f"{name}: {state}" for name, state in self._states.items())

    def health(self) -> Health:
        """The state of the models together, naming none."""
        if len(self._loaded) == len(self._sources):
            return "ok"
        if any(name not in self._loaded and name not in self._failed for name in self._sources):
            return "loading"
        return "degraded" if self._loaded else "unavailable"

    def get(self, name: str) -> Pipeline:
        """The model, once it has loaded. One that failed is tried again."""
        if name not in self._sources:
            raise InputError(f"There is no such model; use {listing(self._sources)}.")
        if name not in self._loaded:  # a loaded model never waits for another
            with self._loading:
                if name not in self._loaded:
                    self._loaded[name] = self._load(name)
        return self._loaded[name]

    def summarize(
        self, name: str, questions: Sequence[str], advance: Callable[[int], None]
    ) -> tuple[list[str], list[str]]:
        """Summaries for a study, and for each question that has none, why not."""
        return summaries_or_notes(self.get(name), questions, advance)

    def loaded_summarizers(self) -> list[Callable[[str], str]]:
        """The models that have loaded, as functions of a study's question. Results are cached."""
        return [partial(_cached_summary, model) for model in list(self._loaded.values())]

    def _load(self, name: str) -> Pipeline:
        self._states[name] = "loading"
        try:
            model = Pipeline(self._sources[name], lambda state: self._states.update({name: state}))
            model.summarize([_WARM_UP])
        except Exception as error:  # whatever the cause, rating must go on
            known = isinstance(error, InputError)
            logging.getLogger(__name__).error("%s: %s", name, error, exc_info=not known)
            cause = str(error) if known else "It failed to load; the app's terminal says why."
            self._states[name] = f"not available. {cause}"
            self._failed.add(name)
            raise ModelUnavailable(f"The model is not available. {cause}") from None
        ready = f"ready on {model.device.upper()} ({model.precision})"
        self._states[name] = f"{ready}. {model.fallback}" if model.fallback else ready
        return model


@lru_cache(maxsize=4096)
def _cached_summary(model: Pipeline, question: str) -> str:
    return summaries_or_notes(model, [question])[0][0]
