"""The fast runtimes against transformers, which is the reference."""

import copy
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import medqu
from medqu.inference import torch_runtime
from medqu.inference.batching import Pooled
from medqu.inference.cuda.runtime import CudaRuntime
from medqu.inference.cuda.static_step import StaticStep
from medqu.inference.onnx import calibration, conversion
from medqu.inference.onnx.export import export
from medqu.inference.onnx.question_cut import first_layer_without_question
from medqu.inference.onnx.runtime import OnnxRuntime
from medqu.models.base import load_tokenizer
from medqu.models.beam_search import BEAM_MARGIN, BeamSearch
from medqu.models.checkpoint import load_model, save_model
from medqu.models.config import Decoding, read_config
from medqu.text.tokens import PROMPT_LENGTH
from medqu.training.loop import train
from medqu.training.recipe import Recipe
from tests.fixtures.models import PAIRS

QUESTIONS = [question for question, _ in PAIRS] + ["Why acne? " * 15, "lupus", "Is my son gout?"]


@pytest.fixture(scope="module", params=["full", "adapters"])
def runtimes(request, tiny_model, tiny_recipe, tiny_nli_base, tmp_path_factory):
    folder, target = tiny_model, tmp_path_factory.mktemp("onnx")
    if request.param == "adapters":
        folder = tmp_path_factory.mktemp("adapters")
        train(Recipe.read(tiny_recipe, [f"base={tiny_nli_base}"]), folder)
    export(folder, target, quantized=False)
    model = load_model(folder)
    return OnnxRuntime(target, margin=None), torch_runtime.TorchRuntime(
        model, load_tokenizer(model.architecture)
    )


DECODINGS = [
    Decoding(max_tokens=12),
    Decoding(max_tokens=12, beams=1),
    Decoding(max_tokens=4, beams=3),
    Decoding(max_tokens=14, min_tokens=8, length_penalty=2.0, no_repeat_ngram=2),
]
NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")


@pytest.mark.parametrize("decoding", DECODINGS)
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=[pytest.mark.cuda, NO_GPU])])
def test_static_steps_write_what_transformers_writes(runtimes, decoding, device):
    """On a GPU the steps are replayed graphs. Later batches find earlier ones' caches."""
    reference = runtimes[1]
    text, model = reference.tokenizer.text, copy.deepcopy(reference.model).to(device)
    static = CudaRuntime(model, reference.tokenizer, margin=None)
    rows = [reference.tokenizer.question(question) for question in QUESTIONS]
    expected = list(map(text, reference.generate(rows, decoding)))
    for part in (slice(None), slice(None, 2, -1), slice(18, 19), slice(1, 2)):
        assert list(map(text, static.generate(rows[part], decoding))) == expected[part]


def test_a_gpu_too_small_for_the_batch_still_writes_every_summary(runtimes, monkeypatch):
    reference, read = runtimes[1], StaticStep.set_questions

    def small(step, encoded, attention_mask):
        if len(attention_mask) > 4:
            raise torch.OutOfMemoryError
        read(step, encoded, attention_mask)

    rows = [reference.tokenizer.question(question) for question in QUESTIONS]
    whole = CudaRuntime(reference.model, reference.tokenizer).generate(rows, DECODINGS[0])
    monkeypatch.setattr(StaticStep, "set_questions", small)
    assert CudaRuntime(reference.model, reference.tokenizer).generate(rows, DECODINGS[0]) == whole


@pytest.mark.parametrize("fails", [False, True])
def test_callers_that_wait_together_share_a_batch(fails):
    turn, batches = threading.Lock(), []

    def run(rows):
        batches.append(len(rows))
        if fails:
            raise MemoryError
        return [-row[0] for row in rows]

    pooled = Pooled(run, turn, max_tokens=100)
    with ThreadPoolExecutor(3) as threads:
        with turn:
            calls = [threads.submit(pooled, [[n], [10 * n, 0]]) for n in (1, 2, 3)]
            while len(pooled._waiting) < 3:
                time.sleep(0.001)
        outcomes = [type(call.exception()) if fails else call.result() for call in calls]
    assert outcomes == ([MemoryError] * 3 if fails else [[-1, -10], [-2, -20], [-3, -30]])
    assert batches == [6]


@pytest.mark.parametrize("decoding", DECODINGS)
def test_unrounded_graphs_write_what_transformers_writes(runtimes, decoding):
    onnx, reference = runtimes
    rows = [onnx.tokenizer.question(question) for question in QUESTIONS]
    ours, theirs = (map(onnx.tokenizer.text, r.generate(rows, decoding)) for r in runtimes)
    assert list(ours) == list(theirs)
    assert rows == [reference.tokenizer.question(question) for question in QUESTIONS]


def test_every_runtime_scores_summaries_and_their_alternatives_alike(runtimes):
    onnx, reference = runtimes
    decoding = Decoding(max_tokens=12, beams=1, length_penalty=2.0)
    rows = [onnx.tokenizer.question(question) for question in QUESTIONS[:3]]
    expected = reference.scored(rows, decoding)
    first = [summary.ids[PROMPT_LENGTH] for summary in expected]
    cases = [
        (onnx.scored(rows, decoding), expected),
        (CudaRuntime(reference.model, reference.tokenizer).scored(rows, decoding), expected),
        [runtime.alternatives(rows[0], decoding, first) for runtime in runtimes],
    ]
    for ours, theirs in cases:
        for one, other in zip(ours, theirs, strict=True):
            if len(other.ids) - PROMPT_LENGTH <= decoding.max_tokens:  # else each cuts its own way
                assert one == (other.ids, pytest.approx(other.log_probability, abs=1e-3))
    assert [summary.ids[PROMPT_LENGTH] for summary in cases[2][0]] == first


def test_unrounded_graphs_give_torchs_entailment_logits(runtimes):
    onnx, reference = runtimes
    rows = [onnx.tokenizer.pair(question, "What causes gout?") for question in QUESTIONS]
    assert onnx.entailment_logits(rows) == pytest.approx(
        reference.entailment_logits(rows), abs=1e-4
    )


@torch.no_grad()
def test_the_question_is_cut_only_above_the_layers_that_read_it(tiny_model, tmp_path, monkeypatch):
    model, config = load_model(tiny_model), read_config(tiny_model)
    tokenizer, layers = load_tokenizer(model.architecture), model.rqe_decoder.layers
    layers[0].self_attn.out_proj.weight *= 30
    for deaf in layers[1:]:
        deaf.self_attn.out_proj.weight.zero_()
    assert first_layer_without_question(model, tokenizer) == 1
    save_model(model, config, tmp_path)
    monkeypatch.setattr(calibration, "input_profiles", lambda *_: {})  # so nothing is rounded
    export(tmp_path, tmp_path)
    rows = [tokenizer.pair(*pair) for pair in PAIRS]
    expected = model.entailment_logits(rows).tolist()
    assert OnnxRuntime(tmp_path).entailment_logits(rows) == pytest.approx(expected, abs=1e-4)


def test_unlikely_endings_do_not_cut_a_likely_summary_short():
    end, search = 2, BeamSearch([0], 2, Decoding(min_tokens=0), BEAM_MARGIN)
    for token in (5, 6, 7, 8, 9, 10):
        search.advance([[token, end]], [[-0.01, -9.0]])
    search.advance([[end, 5]], [[-0.01, -9.0]])
    assert (search.best.ids, search.live) == ([5, 6, 7, 8, 9, 10, end], [])


def test_a_longer_summary_may_still_overtake_a_finished_one():
    end, search = 2, BeamSearch([0], 2, Decoding(min_tokens=0), BEAM_MARGIN)
    search.advance([[5]], [[-0.5]])
    search.advance([[end, 6]], [[-0.5, -1.0]])
    for token in (7, 8, end):
        search.advance([[token]] * len(search.live), [[-0.01]] * len(search.live))
    assert search.best == ([5, 6, 7, 8, end], pytest.approx(-1.53 / 5))


def test_default_path_says_what_the_model_was_taught(tiny_model):
    model = medqu.load(tiny_model)
    assert model.precision == "int8"
    questions, summaries = zip(*PAIRS[:15], strict=True)
    assert model.summarize(questions) == list(summaries)


@pytest.mark.parametrize("runtime", ["auto", "torch"])
def test_batch_and_order_change_no_prediction(tiny_model, monkeypatch, runtime):
    monkeypatch.setenv("MEDQU_RUNTIME", runtime)
    model = medqu.load(tiny_model)
    alone = [model.summarize([question])[0] for question in QUESTIONS]
    assert model.summarize(QUESTIONS) == alone == model.summarize(QUESTIONS[::-1])[::-1]
    alone = [model.entail([pair])[0].probability for pair in PAIRS]
    together = [verdict.probability for verdict in model.entail(PAIRS[::-1])][::-1]
    assert together == pytest.approx(alone, abs=1e-5)


def test_interrupted_conversion_heals(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setenv("MEDQU_CACHE", str(tmp_path))

    def interrupted(_, target):
        (target / "encoder.onnx").write_bytes(b"half")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(conversion, "_export", interrupted)
        with pytest.raises(KeyboardInterrupt):
            medqu.load(tiny_model)
    assert medqu.load(tiny_model).summarize([PAIRS[0][0]]) == [PAIRS[0][1]]
    assert not list(tmp_path.rglob("*.partial"))


def test_out_of_gpu_memory_halves_the_batch():
    def run(rows):
        if len(rows) > 2:
            raise torch.OutOfMemoryError
        return [row[0] for row in rows]

    assert torch_runtime.halving(run, [[n] for n in range(7)]) == list(range(7))


@pytest.mark.cuda
@NO_GPU
def test_cuda_says_what_the_cpu_says(tiny_model, monkeypatch):
    on_cpu = medqu.load(tiny_model).entail(PAIRS)
    monkeypatch.setenv("MEDQU_DEVICE", "auto")
    model = medqu.load(tiny_model)
    assert model.device == "cuda"
    assert model.summarize([question for question, _ in PAIRS[:15]]) == [s for _, s in PAIRS[:15]]
    expected = [verdict.probability for verdict in on_cpu]
    assert [v.probability for v in model.entail(PAIRS)] == pytest.approx(expected, abs=0.05)
