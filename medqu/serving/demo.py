"""The live demo and its HTTP endpoints. What is typed here is not stored, logged or sent on."""

import html
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Any

import gradio as gr

from medqu.answers.collection import Collection
from medqu.answers.matching import DISCLAIMER, Answer
from medqu.inference.results import Verdict
from medqu.notices import NOTICES
from medqu.serving.display import answer_html, check_html
from medqu.serving.model_registry import ModelRegistry
from medqu.text.cleaning import checked_text
from storage.errors import InputError, StorageError

MAX_WAITING = 32
AT_ONCE = 8  # requests that wait for a model together are run as one batch
Withheld = Callable[[str, gr.Request], bool]  # whether to decline this text from this caller

# These examples are model-written.
_QUESTIONS = [
    "My dad is 79 and takes warfarin for his heart. He hurt his shoulder in the garden and has "
    "been rubbing on Voltaren gel three times a day. I read somewhere that this can be a "
    "problem. Is it safe to use them together?",
    "SUBJECT: migraines\nMESSAGE: I have had migraines since college, but now I get them almost "
    "every week and I miss work. Dark rooms and coffee don't help anymore. What else is there to "
    "try? Could my daughter inherit them?",
    "hi my baby is 6 weeks old and has white patches on her tongue that dont wipe off, she is "
    "fussy when feeding. what could cause this",
]
_GOUT = "My gout keeps coming back and the pain is awful. Is there anything I can take to stop it?"
_PAIRS = [[_GOUT, "What are the treatments for gout?"], [_GOUT, "How is gout diagnosed?"]]
_CAUTION = (
    "<p>A research tool, <b>not medical advice</b>. Summaries can be wrong. In an emergency, call "
    "your local emergency number. What you type is not stored.</p>"
)


class Demo:
    """The handlers. Each passes through `_asking`, so each declines a study's question."""

    def __init__(
        self, registry: ModelRegistry, withheld: Withheld, faqs: Collection | None
    ) -> None:
        self.registry, self.withheld, self.faqs = registry, withheld, faqs

    @contextmanager
    def _asking(self, request: gr.Request, question: str, faq: str | None = None) -> Iterator[None]:
        try:
            texts = [checked_text(question or "")]
            texts += [] if faq is None else [checked_text(faq, "FAQ")]
            if any(self.withheld(text, request) for text in texts):
                raise InputError("This question is part of a blinded study; try another.")
            yield
        except (InputError, StorageError) as error:
            message = (
                str(error) if isinstance(error, InputError) else "The database is not available."
            )
            raise gr.Error(html.escape(message, quote=False), print_exception=False) from None

    def summarize(self, request: gr.Request, question: str, model: str = "mtl") -> str:
        """The short question that a doctor would ask."""
        with self._asking(request, question):
            return self.registry.get(model).summarize([question])[0]

    def entail(self, request: gr.Request, chq: str, faq: str) -> dict[str, Any]:
        """Whether the FAQ's answer would answer the question: entails and probability."""
        with self._asking(request, chq, faq or ""):
            return asdict(self.registry.get("mtl").entail([(chq, faq)])[0])

    def answer(self, request: gr.Request, question: str) -> dict[str, Any]:
        """The question's summary, and the experts' answers that it entails."""
        return asdict(self._answer(request, question))

    def _answer(self, request: gr.Request, question: str) -> Answer:
        with self._asking(request, question):
            return self.registry.get("mtl").answer([question], self.faqs)[0]

    def show_answer(self, question: str, request: gr.Request) -> str:
        return answer_html(self._answer(request, question))

    def show_summaries(self, question: str, compare: bool, request: gr.Request) -> tuple[str, ...]:
        """The last summary's check is cleared; the new one follows, so as not to delay this."""
        models = ("mtl", "baseline" if compare else None)
        first, second = (self.summarize(request, question, m) if m else "" for m in models)
        return first, second, ""

    def show_check(self, question: str, summary: str, request: gr.Request) -> str:
        if summary in NOTICES:
            return ""
        with self._asking(request, question):
            model, probability = self.registry.get("mtl"), None
            for text in (question, summary):  # the limits bound the work of comparing them
                model.tokenizer.question(text)
            with suppress(InputError):  # the question may fit the model alone, but not as a pair
                probability = model.entail([(question, summary)])[0].probability
            return check_html(question, summary, probability)

    def show_verdict(self, chq: str, faq: str, request: gr.Request) -> str:
        return str(Verdict(**self.entail(request, chq, faq)))

    def show_status(self) -> tuple[str, gr.Timer]:
        return f"<p>{html.escape(self.registry.status())}</p>", gr.Timer(
            active=not self.registry.settled
        )


def demo_page(
    registry: ModelRegistry, withheld: Withheld, header: str, faqs: Collection | None = None
) -> gr.Blocks:
    """The page, which is up before any model is. Without `faqs`, answers are MedQuAD's."""
    demo = Demo(registry, withheld, faqs)
    queued: dict[str, Any] = {"concurrency_id": "models", "concurrency_limit": AT_ONCE}
    shown: dict[str, Any] = queued | {"api_visibility": "private"}
    with gr.Blocks(title="MedQU", analytics_enabled=False) as page:
        gr.HTML(header + _CAUTION)
        with gr.Tab("Summarize"):
            question = gr.Textbox(label="A patient's question", lines=5, max_lines=14)
            with gr.Row(equal_height=True):
                compare = gr.Checkbox(label="Show the baseline's summary too", container=False)
                button = gr.Button("Summarize", variant="primary")
            with gr.Row():
                summary = gr.Textbox(label="Summary (multi-task model)", lines=2, interactive=False)
                baseline = gr.Textbox(
                    label="Summary (baseline)", lines=2, interactive=False, visible="hidden"
                )
            check = gr.HTML(elem_id="check")
            clicked = _examples([[text] for text in _QUESTIONS], [question])
        for trigger in (button.click, question.submit, clicked):
            event = trigger(
                demo.show_summaries, [question, compare], [summary, baseline, check], **shown
            )
            event.success(
                demo.show_check, [question, summary], check, show_progress="hidden", **shown
            )
        compare.change(_visibility, compare, baseline, api_visibility="private", queue=False)
        with gr.Tab("Does an FAQ answer it?"):
            chq = gr.Textbox(label="The patient's question", lines=4, max_lines=14)
            faq = gr.Textbox(label="A frequently asked question")
            button = gr.Button("Check", variant="primary")
            verdict = gr.Textbox(label="Verdict", interactive=False)
            clicked = _examples(_PAIRS, [chq, faq])
        for trigger in (button.click, faq.submit, clicked):
            trigger(demo.show_verdict, [chq, faq], verdict, **shown)
        with gr.Tab("Find an answer"):
            asked = gr.Textbox(label="Your question", lines=4, max_lines=14)
            button = gr.Button("Find answers", variant="primary")
            answers = gr.HTML(f"<p>{DISCLAIMER}</p>", elem_id="answers", min_height=70)
            clicked = _examples([[text] for text in (_QUESTIONS[1], _GOUT)], [asked])
        for trigger in (button.click, asked.submit, clicked):
            trigger(demo.show_answer, asked, answers, **shown)

        status, timer = gr.HTML(elem_id="status"), gr.Timer(1)
        gr.on(
            [page.load, timer.tick], demo.show_status, None, [status, timer],
            api_visibility="private", queue=False, show_progress="hidden",
        )  # fmt: skip
        gr.api(demo.summarize, api_name="summarize", **queued)
        gr.api(demo.entail, api_name="entail", **queued)
        gr.api(demo.answer, api_name="answer", **queued)
    return page.queue(max_size=MAX_WAITING, api_open=False)


def _visibility(visible: bool) -> Any:
    return gr.update(visible=visible or "hidden")


def _examples(rows: list[list[str]], boxes: list[gr.Textbox]) -> Callable[..., Any]:
    """Examples to click, and the event that follows once one has filled the boxes."""
    examples = gr.Examples(
        rows,
        boxes,
        label="Examples (model-written)",
        cache_examples=False,
        api_visibility="private",
    )
    return examples.load_input_event.then
