import json
import math
import os
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import medqu
from medqu.data.pairs import Pair
from medqu.models.adapters import merge_adapters
from medqu.models.checkpoint import load_model, save_model
from medqu.models.config import ModelConfig
from medqu.models.systems import build_network, build_tokenizer
from medqu.training import run_folder
from medqu.training.batches import epoch_batches
from medqu.training.dataset import read_dataset
from medqu.training.loop import Run, train
from medqu.training.objective import loss_terms
from medqu.training.optimizers import learning_rate
from medqu.training.recipe import RECIPES, Recipe, Training
from medqu.training.selection import calibration_rows, platt_scaling
from storage.errors import InputError
from tests.fixtures.models import PAIRS
from tests.fixtures.servers import free_port

MEDQU = [sys.executable, "-m", "medqu"]


def first_batches(recipe):
    torch.manual_seed(0)
    model, tokenizer = build_network(recipe.model), build_tokenizer(recipe.model)
    data = read_dataset(recipe.data, tokenizer, recipe.training.seed)
    return model, epoch_batches(data, recipe, tokenizer, 1)


def log_of(folder):
    return [json.loads(line) for line in (folder / "log.jsonl").read_text().splitlines()]


def test_loss_is_equation_1_however_the_batch_is_divided(tiny_recipe):
    recipe = Recipe.read(
        tiny_recipe, ["summary_weight=0.7", "label_smoothing=0", "batch_tokens=40"]
    )
    model, (batch, *_) = first_batches(recipe)
    # transformers' own mean loss per token, with the two prompt tokens masked; and BCE by formula.
    (ids, attention_mask), (targets, target_mask) = (
        model.pad([getattr(e, part) for e in batch.summaries]) for part in ("source", "target")
    )
    labels = targets.masked_fill(~target_mask, -100)
    labels[:, :2] = -100
    inputs = model.bart.prepare_decoder_input_ids_from_labels(targets)
    nll = model.bart(ids, attention_mask, decoder_input_ids=inputs, labels=labels).loss.item()
    probabilities = [model.entailment_logits([e.source]).sigmoid().item() for e in batch.entailment]
    bce = [
        -math.log(p if e.target else 1 - p)
        for p, e in zip(probabilities, batch.entailment, strict=True)
    ]
    for processes in (1, 3):
        terms = [
            t
            for rank in range(processes)
            for t in loss_terms(model, batch, recipe, rank, processes)
        ]
        total = sum(weight * value.item() for _, weight, value in terms)
        assert total == pytest.approx(0.7 * nll + 0.3 * sum(bce) / len(bce), rel=1e-5)


@pytest.mark.parametrize("rank", [0, 2])
@pytest.mark.parametrize("sharing", ["gradual", "hard"])
@torch.no_grad()
def test_saved_model_loads_to_the_same_outputs(tiny_recipe, tmp_path, rank, sharing):
    recipe = Recipe.read(tiny_recipe, [f"lora_rank={rank}", f"sharing={sharing}"])
    model, rows = build_network(recipe.model).eval(), [[0, 9, 8, 7, 2], [0, 11, 12, 2]]
    for weight in model.own_weights().values():
        weight += 0.1 * torch.randn_like(weight)
    save_model(model, ModelConfig(model=recipe.model), tmp_path)
    loaded = load_model(tmp_path)
    assert torch.equal(loaded.entailment_logits(rows), model.entailment_logits(rows))
    assert torch.equal(loaded.summary_nll(rows, rows), model.summary_nll(rows, rows))
    merge_adapters(loaded)
    assert loaded.entailment_logits(rows) == pytest.approx(model.entailment_logits(rows), abs=1e-4)


def test_baseline_sees_the_same_summaries_in_the_same_order(tiny_recipe):
    recipes = [Recipe.read(tiny_recipe, [f"rqe={rqe}", "varied=0.5"]) for rqe in ("true", "false")]
    both = [first_batches(recipe)[1] for recipe in recipes]
    assert both[0] != first_batches(Recipe.read(tiny_recipe))[1]
    assert [batch.summaries for batch in both[0]] == [batch.summaries for batch in both[1]]
    assert all(batch.entailment for batch in both[0])


def test_shipped_recipes_differ_only_in_the_entailment_task():
    mtl, baseline = Recipe.read("mtl"), Recipe.read("baseline")
    assert mtl.model.model_copy(update={"rqe": False}) == baseline.model
    own = {"rqe_batch_size"}
    assert mtl.training.model_dump(exclude=own) == baseline.training.model_dump(exclude=own)
    assert mtl.data.varied == baseline.data.varied
    checks = {"retry_below", "warn_below"}
    assert mtl.decoding.model_dump(exclude=checks) == baseline.decoding.model_dump(exclude=checks)
    assert mtl.data.protected == baseline.data.protected
    entailment = ("written-near-misses", "written-rqe", "graded-faqs")
    summaries = [name for name in mtl.data.train if name not in entailment]
    assert summaries == baseline.data.train
    assert all(
        Recipe.read(p.stem, scale=s) for p in RECIPES.glob("*.toml") for s in ("cpu", "paper")
    )


def test_killed_run_resumes_to_the_very_same_weights(tiny_recipe, tmp_path):
    settings = ["epochs=40", "save_every=3", "select_from_epoch=40"]
    train(Recipe.read(tiny_recipe, settings), tmp_path / "whole")
    killed = tmp_path / "killed"
    command = [*MEDQU, "train", tiny_recipe, "--output", killed, *(f"--set={s}" for s in settings)]
    with subprocess.Popen(command) as process:
        while not ((killed / "log.jsonl").exists() and len(log_of(killed)) > 8):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert not (killed / "weights.safetensors").exists()
    train(Recipe.read(tiny_recipe, settings), killed)
    assert log_of(killed) == log_of(tmp_path / "whole")
    board = EventAccumulator(str(killed / "tensorboard")).Reload()
    assert [(event.step, event.value) for event in board.Scalars("loss/nll")] == [
        (line["step"], pytest.approx(line["nll"])) for line in log_of(killed) if "step" in line
    ]
    assert [event.step for event in board.Scalars("dev/rougeL")] == [160]
    assert (killed / "weights.safetensors").read_bytes() == (
        tmp_path / "whole/weights.safetensors"
    ).read_bytes()


def torchrun(*arguments):
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--master-addr=127.0.0.1", f"--master-port={free_port()}", "-m", "medqu", "train"]
    return subprocess.Popen([*launch, *arguments], env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"})


def assert_same_weights(*folders):
    one, two = (load_file(folder / "weights.safetensors") for folder in folders)
    torch.testing.assert_close(one, two, atol=1e-3, rtol=0)


def test_two_processes_that_are_killed_and_resumed_match_one(tiny_recipe, tmp_path):
    settings = ["dropout=0", "gamma=0.5", "epochs=8", "select_from_epoch=8", "save_every=1"]
    settings += ["learning_rate=0.002"]
    train(Recipe.read(tiny_recipe, settings), tmp_path / "one")
    two = tmp_path / "two"
    arguments = [tiny_recipe, "--output", two, *(f"--set={s}" for s in settings)]
    with torchrun(*arguments) as launcher:
        while not ((two / "log.jsonl").exists() and len(log_of(two)) > 4):
            assert launcher.poll() is None
            time.sleep(0.01)
        for worker in psutil.Process(launcher.pid).children(recursive=True):
            worker.kill()
    assert not (two / "weights.safetensors").exists()
    assert torchrun(*arguments).wait() == 0
    assert_same_weights(tmp_path / "one", two)
    assert log_of(two)[-2]["penalty"] == pytest.approx(
        log_of(tmp_path / "one")[-2]["penalty"], 0.02
    )


def test_two_processes_leave_an_idle_tasks_weights_alone(tiny_recipe, tiny_tables, tmp_path):
    settings = ["system=pasunuru", f"entailment_generation={tiny_tables[1]}", "ratio=2"]
    settings += ["dropout=0", "select_from_epoch=2"]
    train(Recipe.read(tiny_recipe, settings), tmp_path / "one")
    changes = [f"--set={s}" for s in settings]
    assert torchrun(tiny_recipe, "--output", tmp_path / "two", *changes).wait() == 0
    assert_same_weights(tmp_path / "one", tmp_path / "two")


def test_the_best_epoch_on_dev_is_kept(tiny_recipe, tmp_path, monkeypatch):
    from medqu.training import loop, selection

    scores, heads = iter([1.0, 3.0, 2.0]), []

    def scripted(model, *_):
        heads.append(model.head.out_proj.weight.clone())
        return selection.DevResult(next(scores), {}, selection.Calibration())

    monkeypatch.setattr(loop, "score_dev", scripted)
    train(Recipe.read(tiny_recipe, ["epochs=3"]), tmp_path)
    saved = load_file(tmp_path / "weights.safetensors")["head.out_proj.weight"]
    assert [torch.equal(saved, head) for head in heads] == [False, True, False]


def test_gradual_sharing_binds_lower_layers_more(tiny_recipe, tmp_path):
    train(Recipe.read(tiny_recipe, ["gamma=1", "epochs=10", "select_from_epoch=10"]), tmp_path)
    low, middle, top = log_of(tmp_path)[-1]["decoder_distances"]
    assert low < middle < top
    assert top > 10 * middle


@pytest.mark.parametrize(
    "settings", [["precision=bf16"], ["sharing=hard"], ["rqe=false"], ["negatives=hard"]]
)
def test_other_settings_train_and_load(tiny_recipe, tmp_path, settings):
    train(Recipe.read(tiny_recipe, [*settings, "epochs=4", "select_from_epoch=4"]), tmp_path)
    losses = [line["nll"] for line in log_of(tmp_path) if "nll" in line]
    assert sum(losses[-4:]) < sum(losses[:4])
    assert len(medqu.load(tmp_path).summarize(["gout?"])) == 1


def test_training_from_the_entailment_side(tiny_recipe, tmp_path):
    rows = [(q, s, "TRUE") for q, s in PAIRS] + [(q, "What is a cold?", "no") for q, _ in PAIRS]
    pd.DataFrame(rows, columns=["CHQ", "FAQ", "Entails"]).to_excel(
        tmp_path / "rqe.xlsx", index=False
    )
    settings = [f"data.train={tmp_path / 'rqe.xlsx'}", "epochs=10", "summary_weight=0.3"]
    train(Recipe.read(tiny_recipe, settings), tmp_path / "model")
    verdicts = medqu.load(tmp_path / "model").entail([PAIRS[0], (PAIRS[0][0], "What is a cold?")])
    assert [verdict.entails for verdict in verdicts] == [True, False]


def test_a_run_goes_on_from_a_trained_model_of_its_own_kind(tiny_recipe, tiny_model, tmp_path):
    start = [f"start_from={tiny_model}", "learning_rate=1e-7", "epochs=1"]
    train(Recipe.read(tiny_recipe, [*start, "lora_rank=0"]), tmp_path / "further")
    assert_same_weights(tiny_model, tmp_path / "further")
    with pytest.raises(InputError, match="another lora_rank"):
        train(Recipe.read(tiny_recipe, start), tmp_path / "adapters")
    with pytest.raises(InputError, match="There is no model"):
        train(Recipe.read(tiny_recipe, ["start_from=nowhere"]), tmp_path / "adapters")
    assert not (tmp_path / "adapters").exists()


def test_no_folder_is_overwritten(tiny_recipe, tiny_model, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    before = (tiny_model / "weights.safetensors").read_bytes()
    for folder in (tmp_path, tiny_model, tmp_path / "notes.txt"):
        with pytest.raises(InputError, match="use a new folder"):
            train(Recipe.read(tiny_recipe), folder)
    assert (tiny_model / "weights.safetensors").read_bytes() == before


def test_a_launchers_fp16_setting_scales_no_gradient(tiny_recipe, tmp_path):
    def gradient_norm(launched):
        run, norms = Run(Recipe.read(tiny_recipe, ["clip_norm=1e9"]), tmp_path), []
        if launched:  # as `accelerate launch --mixed_precision fp16` leaves it on a GPU
            run.accelerator.scaler = torch.amp.GradScaler("cpu")
        run.optimizer.register_step_pre_hook(
            lambda *_: norms.extend(w.grad.norm().item() for w in run.trained if w.grad is not None)
        )
        run.update(epoch_batches(run.data, run.recipe, run.tokenizer, 1)[0])
        return math.hypot(*norms)

    assert gradient_norm(launched=True) == gradient_norm(launched=False) > 0


def test_the_state_is_saved_by_updates_and_not_after_every_epoch(
    tiny_recipe, tmp_path, monkeypatch
):
    steps, save = [], run_folder.save_state
    monkeypatch.setattr(run_folder, "save_state", lambda *a: steps.append(a[1].step) or save(*a))
    train(Recipe.read(tiny_recipe, ["epochs=7", "save_every=10", "select_from_epoch=7"]), tmp_path)
    assert steps == [0, 10, 20]  # an epoch is four updates
    assert [line["step"] for line in log_of(tmp_path) if "step" in line] == list(range(1, 29))
    assert log_of(tmp_path)[-1]["epoch"] == 7


@pytest.mark.cuda
@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
@pytest.mark.parametrize("precision", ["fp32", "auto"])
def test_cuda_trains_as_the_cpu_does_whatever_the_launcher_says(tiny_recipe, tmp_path, precision):
    settings = ["dropout=0", "epochs=3", "select_from_epoch=3", "learning_rate=0.002"]
    train(Recipe.read(tiny_recipe, settings), tmp_path / "cpu")
    changes = [f"--set={s}" for s in (*settings, f"precision={precision}")]
    subprocess.run(
        [*MEDQU, "train", tiny_recipe, "--output", tmp_path / "cuda", *changes],
        env=os.environ | {"MEDQU_DEVICE": "cuda", "ACCELERATE_MIXED_PRECISION": "fp16"},
        check=True,
    )
    cpu, cuda = ([x["nll"] for x in log_of(tmp_path / d) if "nll" in x] for d in ("cpu", "cuda"))
    assert cuda == pytest.approx(cpu, rel=0.03)
    assert len(medqu.load(tmp_path / "cuda").summarize(["gout?"])) == 1


def test_schedule_rises_then_falls():
    rates = [learning_rate(step, 5, Training(learning_rate=4, warmup=0.4)) for step in range(5)]
    assert rates == [2, 4, 3, 2, 1]


def test_calibration_finds_the_boundary_between_the_labels():
    fit = platt_scaling([4.0, 5.0] * 10 + [1.0, 2.0] * 30, [True] * 20 + [False] * 60)
    assert -fit.shift / fit.scale == pytest.approx(3, abs=0.05)


def test_calibration_leaves_out_easy_and_derived_pairs_while_enough_remain():
    true, near, far, derived = (
        Pair("Is there a cure for gout?", faq, faq.startswith("How"))
        for faq in ("How is gout treated?", "What causes gout?", "What causes acne?", "How so?")
    )
    pairs = [true, near, far, derived] * 10
    assert [pairs[n] for n in calibration_rows(pairs, {true, near, far})] == [true, near] * 10
    assert calibration_rows(pairs[4:], {true, near, far}) == list(range(36))


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_frozen_layers_stay_as_they_were(tiny_recipe, tmp_path, precision):
    train(Recipe.read(tiny_recipe, ["frozen_layers=1", f"precision={precision}"]), tmp_path)
    weights = load_file(tmp_path / "weights.safetensors")
    updates = [weights[f"bart.model.encoder.layers.{n}.fc1.lora_B.default.weight"] for n in (0, 1)]
    assert [bool(update.any()) for update in updates] == [False, True]  # B starts at zero
