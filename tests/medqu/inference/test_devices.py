"""Choosing a device, and what happens when a GPU fails. Only the `cuda` tests use a real one."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import medqu
from medqu.inference import device, runtimes
from medqu.inference.cuda import runtime as cuda_runtime
from medqu.inference.cuda.runtime import CudaRuntime
from medqu.inference.cuda.static_step import StaticStep
from medqu.inference.torch_runtime import TorchRuntime
from medqu.models.base import load_tokenizer
from medqu.models.checkpoint import load_model
from medqu.models.config import Decoding
from medqu.models.multitask import MultiTaskBart
from tests.fixtures.models import PAIRS

QUESTIONS, SUMMARIES = map(list, zip(*PAIRS[:15], strict=True))
NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")


@pytest.fixture
def pretend_gpu(monkeypatch):
    """A card of capability 8.0 whose tensors stay on the CPU."""
    monkeypatch.setenv("MEDQU_DEVICE", "auto")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(device, "_has_nvidia_driver", lambda: True)
    monkeypatch.setattr(device, "version", lambda _: "2.13.0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (8, 0))
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_100a", "sm_75", "compute_120"])
    monkeypatch.setattr(runtimes, "has_fast_bf16", lambda _: False)
    move = MultiTaskBart.to
    monkeypatch.setattr(MultiTaskBart, "to", lambda model, _, dtype: move(model, dtype))


def test_with_no_driver_a_cuda_build_of_torch_is_not_imported(monkeypatch):
    monkeypatch.setenv("MEDQU_DEVICE", "auto")
    script = (
        "import sys; from medqu.inference import device;"
        "device.version = lambda _: '2.13.0'; device._has_nvidia_driver = lambda: False;"
        "print(device.find_device(), 'torch' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True) == "('cpu', '') False\n"
    )


@pytest.mark.parametrize(
    ("owner", "name", "value", "reason"),
    [
        (torch.cuda, "get_device_capability", (6, 1), "is 6.1, and this torch needs 7.5"),
        (torch.cuda, "is_available", False, "driver is too old"),
        (device, "version", "2.13.0+cpu", "built for the CPU only"),
    ],
)
def test_an_unusable_card_gives_the_cpu_and_a_reason(
    pretend_gpu, monkeypatch, owner, name, value, reason
):
    assert device.find_device() == ("cuda", "")
    monkeypatch.setattr(owner, name, lambda *_: value)
    chosen, why = device.find_device()
    assert (chosen, reason in why) == ("cpu", True)
    monkeypatch.setenv("MEDQU_DEVICE", "cuda")
    with pytest.raises(medqu.InputError, match=reason):
        device.find_device()


@pytest.mark.parametrize("bfloat16", [False, True])
def test_a_step_that_passes_its_probe_is_used(pretend_gpu, tiny_model, monkeypatch, bfloat16):
    monkeypatch.setattr(runtimes, "has_fast_bf16", lambda _: bfloat16)
    model = medqu.load(tiny_model)
    assert (type(model.runtime), model.fallback) == (CudaRuntime, "")
    assert f"runtime:cuda-graphs,cuda,{'bfloat16' if bfloat16 else 'float32'}" in model.signature
    assert model.summarize(QUESTIONS[:3]) == SUMMARIES[:3]


def fails(*_, **__):
    raise RuntimeError("CUDA error: no kernel image is available. Compile with\nTORCH_USE_CUDA_DSA")


def ignores_parents(step, tokens, parents, position, call=StaticStep.__call__):
    return call(step, tokens, sorted(parents), position)


def gives_nan(step, *arguments, call=StaticStep.__call__):
    tokens, log_probs = call(step, *arguments)
    return tokens, log_probs * torch.nan


@pytest.mark.parametrize("step", [fails, ignores_parents, gives_nan])
def test_a_failing_or_wrong_step_gives_way_to_generate(pretend_gpu, tiny_model, monkeypatch, step):
    monkeypatch.setattr(StaticStep, "__call__", step)
    model = medqu.load(tiny_model)
    assert (type(model.runtime), model.device) == (TorchRuntime, "cuda")
    assert model.fallback.startswith("CUDA graphs are not used")
    assert "pruning:none" in model.signature
    assert model.summarize(QUESTIONS[:3]) == SUMMARIES[:3]


def test_a_gpu_that_cannot_run_the_model_gives_way_to_the_cpu(pretend_gpu, tiny_model, monkeypatch):
    monkeypatch.setattr(MultiTaskBart, "generate", fails)
    model = medqu.load(tiny_model)
    assert (model.device, model.precision) == ("cpu", "int8")
    assert model.fallback.endswith("(CUDA error: no kernel image is available).")
    assert model.summarize(QUESTIONS[:3]) == SUMMARIES[:3]
    monkeypatch.setenv("MEDQU_DEVICE", "cuda")
    with pytest.raises(medqu.InputError, match="no kernel image"):
        medqu.load(tiny_model)


@pytest.fixture
def static(tiny_model):
    model = load_model(tiny_model)
    return CudaRuntime(model, load_tokenizer(model.architecture))


def test_running_out_of_memory_once_does_not_shrink_later_batches(static, monkeypatch):
    sizes, search = [], static._search

    def once(rows, decoding):
        sizes.append(len(rows))
        if len(sizes) == 1:
            raise torch.OutOfMemoryError
        return search(rows, decoding)

    monkeypatch.setattr(static, "_search", once)
    rows, decoding = list(map(static.tokenizer.question, QUESTIONS[:8])), Decoding(max_tokens=4)
    assert static.generate(rows, decoding) == static.generate(rows, decoding)
    assert sizes == [8, 4, 4, 8]


def test_batches_of_many_shapes_evict_no_graph_of_a_single_question(static, monkeypatch):
    monkeypatch.setattr(cuda_runtime, "_SHORTEST_SOURCE", 32)  # four lengths, as in a real BART
    for _ in range(2):
        for count in (1, 2, 3, 5):
            for length in (20, 40, 80, 160):
                static.generate([[0, *[9] * length, 2]] * count, Decoding(max_tokens=1))
    assert static._small_step.cache_info().misses == 8


@pytest.mark.parametrize("where", ["cpu", pytest.param("cuda", marks=[pytest.mark.cuda, NO_GPU])])
def test_two_models_load_and_serve_at_once(tiny_model, monkeypatch, where):
    monkeypatch.setenv("MEDQU_DEVICE", where)
    monkeypatch.setenv("MEDQU_RUNTIME", "torch" if where == "cpu" else "auto")

    def serve(_):
        model = medqu.load(tiny_model)
        assert (model.device, model.fallback) == (where, "")
        return [model.summarize(QUESTIONS[:count]) for count in (1, 2, 5)]

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(serve, range(2))) == [[SUMMARIES[:n] for n in (1, 2, 5)]] * 2
