"""The demo page. What is typed here is not stored, logged or sent on."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gradio as gr

from medqu.answers.collection import Collection
from medqu.serving.demo_handlers import WORKING, DemoHandlers
from medqu.serving.display import paragraph
from medqu.serving.endpoints import add_endpoints
from medqu.serving.service import AT_ONCE, MAX_WAITING, Service
from medqu.serving.stateless_blocks import StatelessBlocks
from medqu.text.cleaning import MAX_CHARACTERS

# These examples are model-written.
_WARFARIN = (
    "My dad is 79 and takes warfarin for his heart. He hurt his shoulder in the garden and has "
    "been rubbing on Voltaren gel three times a day. I read somewhere that this can be a "
    "problem. Is it safe to use them together?"
)
_MIGRAINES = (
    "SUBJECT: migraines\nMESSAGE: I have had migraines since college, but now I get them almost "
    "every week and I miss work. Dark rooms and coffee don't help anymore. What else is there to "
    "try? Could my daughter inherit them?"
)
_THRUSH = (
    "hi my baby is 6 weeks old and has white patches on her tongue that dont wipe off, she is "
    "fussy when feeding. what could cause this"
)
_GOUT = "My gout keeps coming back and the pain is awful. Is there anything I can take to stop it?"
_CAUTION = (
    "<p>A research tool, <b>not medical advice</b>. Summaries can be wrong. In an emergency, call "
    "your local emergency number. What you type is not stored.</p>"
)
_NO_REPLY = paragraph("error", "The app is busy or did not answer; try again.")
_QUEUED: dict[str, Any] = {"concurrency_id": "models", "concurrency_limit": AT_ONCE}
# Sends one character over the limit of a huge paste: enough for its refusal to give the reason.
_SHORTEN = f"""(...values) => values.map((value) => typeof value === "string"
    ? Array.from(value).slice(0, {MAX_CHARACTERS + 1}).join("") : value)"""


def demo_page(service: Service, header: str) -> gr.Blocks:
    """The page, which is up before any model is."""
    handlers = DemoHandlers(service)
    with StatelessBlocks("MedQU") as page:
        gr.HTML(header + _CAUTION)
        with gr.Tabs(overflow_behavior="wrap"):
            with gr.Tab("Summarize"):
                compare = _summarize_tab(handlers)
            with gr.Tab("Does an FAQ answer it?"):
                _entail_tab(handlers)
            with gr.Tab("Find an answer"):
                _answer_tab(handlers, service.own_faqs)
        status, timer = gr.HTML(elem_id="status", elem_classes="result"), gr.Timer(1)
        gr.on(
            [page.load, timer.tick], handlers.status, None, [status, compare, timer],
            api_name="status", api_visibility="private", queue=False, show_progress="hidden",
        )  # fmt: skip
        add_endpoints(service, **_QUEUED)
    return page.queue(max_size=MAX_WAITING, api_open=False)


def _summarize_tab(handlers: DemoHandlers) -> gr.Checkbox:
    question = gr.Textbox(label="A patient's question", lines=5, max_lines=14)
    compare = gr.Checkbox(label="Show the baseline's summary too", container=False)
    button = gr.Button("Summarize", variant="primary")
    result = gr.HTML(elem_id="summary", elem_classes="result")
    examples = {"Warfarin": [_WARFARIN], "Migraines": [_MIGRAINES], "A baby's tongue": [_THRUSH]}
    triggers = [button.click, question.submit, _examples(examples, [question])]
    _connect(triggers, handlers.summarize, [question, compare], result)
    _connect([compare.input], handlers.compare, [question, compare], result)
    return compare


def _entail_tab(handlers: DemoHandlers) -> None:
    chq = gr.Textbox(label="The patient's question", lines=4, max_lines=14)
    faq = gr.Textbox(label="A frequently asked question")
    button = gr.Button("Check", variant="primary")
    result = gr.HTML(elem_id="verdict", elem_classes="result")
    faqs = ("What are the treatments for gout?", "How is gout diagnosed?")
    clicked = _examples({text: [_GOUT, text] for text in faqs}, [chq, faq])
    _connect([button.click, faq.submit, clicked], handlers.entail, [chq, faq], result)


def _answer_tab(handlers: DemoHandlers, own_faqs: Collection | None) -> None:
    question = gr.Textbox(label="Your question", lines=4, max_lines=14)
    button = gr.Button("Find answers", variant="primary")
    result = gr.HTML(elem_id="answers", elem_classes="result", min_height=70)
    if own_faqs:
        clicked = _examples({text: [text] for text in own_faqs.examples}, [question], "Examples")
    else:
        clicked = _examples({"Migraines": [_MIGRAINES], "Gout": [_GOUT]}, [question])
    _connect([button.click, question.submit, clicked], handlers.answer, [question], result)


def _connect(
    triggers: Sequence[Callable[..., Any]],
    handler: Callable[..., Any],
    inputs: Sequence[gr.components.Component],
    result: gr.HTML,
) -> None:
    """The browser clears the last result first, so it never stands under another question."""
    private: dict[str, Any] = {"api_name": f"page_{handler.__name__}", "api_visibility": "private"}
    for trigger in triggers:
        cleared = trigger(None, None, result, js=f"() => {json.dumps(WORKING)}", **private)
        asked = cleared.then(
            handler, inputs, result, js=_SHORTEN, trigger_mode="always_last",
            show_progress="minimal", scroll_to_output=True, **private, **_QUEUED,
        )  # fmt: skip
        asked.failure(None, None, result, js=f"() => {json.dumps(_NO_REPLY)}", **private)


def _examples(
    rows: Mapping[str, list[str]], boxes: list[gr.Textbox], label: str = "Examples (model-written)"
) -> Callable[..., Any]:
    """Examples to click, by label, and the event that follows once one has filled the boxes."""
    examples = gr.Examples(
        list(rows.values()),
        boxes,
        label=label,
        example_labels=list(rows),
        cache_examples=False,
        api_visibility="private",
    )
    return examples.load_input_event.then
