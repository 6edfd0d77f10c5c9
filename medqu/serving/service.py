"""What the demo, the Gradio endpoints and the REST routes do, and who may ask for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from starlette.requests import HTTPConnection

from medqu.answers.collection import Collection, open_collection
from medqu.answers.matching import Answer
from medqu.inference.results import Summary
from medqu.inference.row_notes import (
    SummaryRow,
    VerdictRow,
    refuse_unread,
    summary_rows,
    verdict_rows,
)
from medqu.pipeline import Pipeline
from medqu.serving.answer_rows import DEFAULT_MATCHES, AnswerRow, answer_rows
from medqu.serving.model_registry import ModelRegistry, ModelUnavailable
from medqu.text.cleaning import prepare
from storage.errors import InputError

MAIN_MODEL = "mtl"
AT_ONCE = 8  # requests that wait for a model together are run as one batch
MAX_WAITING = 32
DATABASE_DOWN = "The database is not available."


class KeyNeeded(InputError):
    """The app has an API key, and the request does not."""


class OwnerNeeded(InputError):
    """The reply would tie a summary to a model while a study compares them."""


class Credentials(Protocol):
    """Tells what a request has proved about its sender."""

    def is_owner(self, request: HTTPConnection) -> bool: ...

    def may_call_api(self, request: HTTPConnection) -> bool: ...


class Blinding(Protocol):
    """Tells when the models' names must be hidden, and which model then answers."""

    def in_force(self) -> bool: ...

    def model_for(self, text: str, names: Sequence[str]) -> str: ...


@dataclass(frozen=True)
class Service:
    """The served models and FAQs. Without `own_faqs`, answers are MedQuAD's."""

    registry: ModelRegistry
    credentials: Credentials
    blinding: Blinding
    own_faqs: Collection | None = None
    threshold: float | None = None  # of a match, where a call gives none

    def check_key(self, request: HTTPConnection) -> None:
        """Refuse a program's call that lacks the API key, if there is one."""
        if not self.credentials.may_call_api(request):
            raise KeyNeeded("This API needs its key; send the header 'Authorization: Bearer KEY'.")

    def is_blinded(self, request: HTTPConnection) -> bool:
        """Whether this sender must not learn which model wrote a summary."""
        return not self.credentials.is_owner(request) and self.blinding.in_force()

    def summarize(
        self, request: HTTPConnection, questions: Sequence[str], model: str = MAIN_MODEL
    ) -> list[SummaryRow]:
        """The named model's summaries."""
        return summary_rows(self._named_model(request, model), questions)

    def entail(self, pairs: Sequence[tuple[str, str]]) -> list[VerdictRow]:
        """Verdicts hold no summary, so a study does not restrict them."""
        return verdict_rows(self.registry.get(MAIN_MODEL), pairs)

    def answer(
        self,
        request: HTTPConnection,
        questions: Sequence[str],
        most: int = DEFAULT_MATCHES,
        threshold: float | None = None,
    ) -> list[AnswerRow]:
        """Answers, which hold the main model's summaries."""
        model = self._named_model(request, MAIN_MODEL)
        threshold = self.threshold if threshold is None else threshold
        return answer_rows(model, questions, self.faqs(), most, threshold)

    def faqs(self, advance: Callable[[float], None] | None = None) -> Collection:
        """The collection. `advance` gets each share done while MedQuAD is indexed, on first use."""
        return self.own_faqs or open_collection(None, advance)

    def blind_summary(self, question: str) -> SummaryRow:
        """One model's summary, with nothing that tells which.

        Every model runs, so neither the wait nor a failure depends on the choice. There is no
        warning, since how often a model warns could tell which it is.
        """
        try:
            models = {name: self.registry.get(name) for name in self.registry.names}
        except ModelUnavailable:
            raise ModelUnavailable("A model is not available; try again later.") from None
        rows = {name: summary_rows(model, [question])[0] for name, model in models.items()}
        for row in rows.values():
            refuse_unread(row.note)
        chosen = self.blinding.model_for(prepare(question), list(rows))
        return replace(rows[chosen], warning="")

    def blind_answer(self, question: str, summary: SummaryRow) -> Answer:
        """Answers found with a blind summary, since the matches show what a summary asked."""
        searched = [Summary(summary.summary or summary.note)]
        model = self.registry.get(MAIN_MODEL)
        return model.answer([question], self.faqs(), threshold=self.threshold, summaries=searched)[
            0
        ]

    def _named_model(self, request: HTTPConnection, name: str) -> Pipeline:
        model = self.registry.get(name)  # first: a study is also recognised by a model's output
        if self.is_blinded(request):
            raise OwnerNeeded(
                "A blinded study of these models is open, so this call needs the owner's secret; "
                "send the header 'Authorization: Bearer SECRET'."
            )
        return model
