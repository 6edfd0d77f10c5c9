"""The models that an app serves. They load in the background, while the pages already answer."""

import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from medqu.inference.row_notes import summaries_or_notes
from medqu.pipeline import Pipeline
from storage.errors import InputError, listing

_WARM_UP = "What is gout?"
_HEAD_START = 1.5  # seconds for the first page, since opening a model holds up every other thread


class ModelRegistry:
    """Models by name. Only these names can be asked for, never a path."""

    def __init__(self, sources: Mapping[str, str | Path]) -> None:
        self._sources = dict(sources)
        self._loaded: dict[str, Pipeline] = {}
        self._locks = {name: threading.Lock() for name in sources}
        self._states = dict.fromkeys(sources, "waiting")
        self.settled = False  # every model has loaded or failed

    @property
    def names(self) -> list[str]:
        return list(self._sources)

    def load_in_background(self) -> None:
        """Load the models one after the other. One that is asked for sooner loads at once."""

        def load_all() -> None:
            time.sleep(_HEAD_START)
            for name in self._sources:
                with suppress(InputError):
                    self.get(name)
            self.settled = True

        threading.Thread(target=load_all, daemon=True).start()

    def status(self) -> str:
        """Each model's device, or how far loading has come, or why it failed."""
        return " · ".join(f"{name}: {state}" for name, state in self._states.items())

    def get(self, name: str) -> Pipeline:
        """The model, once it has loaded. One that failed is tried again."""
        if name not in self._sources:
            raise InputError(f"There is no such model; use {listing(self._sources)}.")
        with self._locks[name]:
            if name not in self._loaded:
                self._loaded[name] = self._load(name)
        return self._loaded[name]

    def summarize(
        self, name: str, questions: Sequence[str], advance: Callable[[int], None]
    ) -> tuple[list[str], list[str]]:
        """Summaries for a study, and for each question that has none, why not."""
        return summaries_or_notes(self.get(name), questions, advance)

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
            raise InputError(f"The model is not available. {cause}") from None
        self._states[name] = f"ready on {model.device.upper()} ({model.precision})"
        return model
