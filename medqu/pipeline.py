"""What `medqu.load` returns: a model, with the checks around it and the search for answers."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from medqu.inference.model import Advance, Model, listed
from medqu.inference.results import Summary
from storage.errors import InputError

if TYPE_CHECKING:
    from medqu.answers.collection import Collection
    from medqu.answers.matching import Answer


class Pipeline(Model):
    """Summarizes, recognises entailment and finds answers."""

    def answer(
        self,
        texts: Iterable[str],
        faq: "str | Path | Collection | None" = None,
        most: int = 3,
        advance: Advance = None,
        threshold: float | None = None,
        summaries: Sequence[Summary] | None = None,
    ) -> "list[Answer]":
        """Experts' answers to each question, from MedQuAD or from the table of FAQs at `faq`.

        `threshold` is the least probability of a match. `summaries` stand in for this model's own.
        """
        from medqu.answers import collection, matching

        self.require(summaries=summaries is None, entailment=True)
        least = matching.DEFAULT_THRESHOLD if threshold is None else threshold
        if most < 1:
            raise InputError("Ask for one match at least.")
        if not 0 <= least <= 1:
            raise InputError("The threshold is a probability; give one from 0 to 1.")
        questions, answers = listed(texts), []
        opened = faq if isinstance(faq, collection.Collection) else collection.open_collection(faq)
        for question, summary in zip(
            questions, self.summarize(questions) if summaries is None else summaries, strict=True
        ):
            answers.append(matching.answer(self, question, summary, opened, most, least))
            if advance:
                advance(1)
        return answers
