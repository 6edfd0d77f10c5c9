"""ONNX Runtime against transformers, which is the reference."""

import pytest
import torch

import medqu
from medqu.inference import conversion, torch_runtime
from medqu.inference.onnx_export import export
from medqu.inference.onnx_runtime import OnnxRuntime
from medqu.models.checkpoint import load_model
from medqu.models.config import Decoding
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
    return OnnxRuntime(target, margin=None), torch_runtime.TorchRuntime(*load_model(folder))


@pytest.mark.parametrize(
    "decoding",
    [
        Decoding(max_tokens=12),
        Decoding(max_tokens=12, beams=1),
        Decoding(max_tokens=4, beams=3),
        Decoding(max_tokens=14, min_tokens=8, length_penalty=2.0, no_repeat_ngram=2),
    ],
)
def test_unrounded_graphs_write_what_transformers_writes(runtimes, decoding):
    onnx, reference = runtimes
    rows = [onnx.tokenizer.question(question) for question in QUESTIONS]
    ours, theirs = (map(onnx.tokenizer.text, r.generate(rows, decoding)) for r in runtimes)
    assert list(ours) == list(theirs)
    assert rows == [reference.tokenizer.question(question) for question in QUESTIONS]


def test_unrounded_graphs_give_torchs_entailment_logits(runtimes):
    onnx, reference = runtimes
    rows = [onnx.tokenizer.pair(question, "What causes gout?") for question in QUESTIONS]
    assert onnx.entailment_logits(rows) == pytest.approx(
        reference.entailment_logits(rows), abs=1e-4
    )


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

    assert torch_runtime._halving(run, [[n] for n in range(7)]) == list(range(7))


@pytest.mark.cuda
@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
def test_cuda_says_what_the_cpu_says(tiny_model, monkeypatch):
    on_cpu = medqu.load(tiny_model).entail(PAIRS)
    monkeypatch.setenv("MEDQU_DEVICE", "auto")
    model = medqu.load(tiny_model)
    assert model.device == "cuda"
    assert model.summarize([question for question, _ in PAIRS[:15]]) == [s for _, s in PAIRS[:15]]
    expected = [verdict.probability for verdict in on_cpu]
    assert [v.probability for v in model.entail(PAIRS)] == pytest.approx(expected, abs=0.05)
