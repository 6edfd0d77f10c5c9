"""What `medqu.load` returns: a model, with the checks around it and the search for answers."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from medqu.inference.model import Advance, Model, listed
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
    ) -> "list[Answer]":
        """Experts' answers to each question, from MedQuAD or from the table of FAQs at `faq`."""
        from medqu.answers import collection, matching

        self.require(summaries=True, entailment=True)
        if most < 1:
            raise InputError("Ask for one match at least.")
        questions, answers = listed(texts), []
        opened = faq if isinstance(faq, collection.Collection) else collection.open_collection(faq)
        for question, summary in zip(questions, self.summarize(questions), strict=True):
            answers.append(matching.answer(self, question, summary, opened, most))
            if advance:
                advance(1)
        return answers
