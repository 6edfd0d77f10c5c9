"""Keeping the demo, which serves the models by name, from unblinding a study of them."""

import base64
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from human_eval.study.access import Links
from storage.database import studies
from storage.database.connection import Database
from storage.tables.headers import column_key

Summarizer = Callable[[str], str]
_PROBES, _MIN_MATCHES = 5, 4  # a model that writes four of a study's five summaries is in it


@dataclass(frozen=True)
class Blinding:
    """`names` are the served models', and `summarizers` gives those of them that have loaded."""

    database: Database
    links: Links
    names: Sequence[str]
    summarizers: Callable[[], Sequence[Summarizer]]

    def in_force(self) -> bool:
        """Whether a study that is still being rated compares a served model with anything.

        A served model is known by its name or, in a renamed column, by its summaries.
        """
        names = set(map(column_key, self.names))
        with self.database.reading() as session:
            comparisons = [s for s in studies.studies_being_rated(session) if len(s.systems) > 1]
            if any(column_key(system.name) in names for s in comparisons for system in s.systems):
                return True
            samples = [studies.first_outputs(session, study, _PROBES) for study in comparisons]
        return any(
            _wrote(summarize, _by_question(sample))
            for sample in samples
            for summarize in self.summarizers()
        )

    def model_for(self, text: str, names: Sequence[str]) -> str:
        """The same model for the same text, by a hash that only the owner's secret gives."""
        digest = base64.b32decode(self.links.derive(f"model for {text}"), casefold=True)
        return names[int.from_bytes(digest) % len(names)]


def _by_question(outputs: Sequence[tuple[str, str]]) -> dict[str, set[str]]:
    summaries = defaultdict(set)
    for question, summary in outputs:
        summaries[question].add(_letters(summary))
    return summaries


def _wrote(summarize: Summarizer, summaries: Mapping[str, set[str]]) -> bool:
    """Stops summarizing as soon as too many differ."""
    allowed = len(summaries) - _MIN_MATCHES
    differing = (q for q, known in summaries.items() if _letters(summarize(q)) not in known)
    return allowed >= 0 and len(list(islice(differing, allowed + 1))) <= allowed


def _letters(text: str) -> str:
    """A study may show its summaries in another case or spacing."""
    return "".join(filter(str.isalnum, text.casefold()))
