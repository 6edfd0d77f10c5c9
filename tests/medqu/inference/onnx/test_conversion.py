import os
import shutil
import subprocess
import sys
import time

import psutil
import pytest

import medqu
from medqu.cache import cached_folder
from medqu.inference.onnx import calibration
from medqu.inference.onnx.export import export
from medqu.inference.onnx.runtime import OnnxRuntime, thread_count
from tests.fixtures.models import PAIRS


@pytest.mark.parametrize("damage", [lambda file: file.write_bytes(b"wh"), os.remove])
def test_a_damaged_cache_file_is_made_again(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("MEDQU_CACHE", str(tmp_path))
    folder = cached_folder("thing", lambda target: (target / "file").write_bytes(b"whole"))
    assert cached_folder("thing", lambda target: pytest.fail("made twice")) == folder
    damage(folder / "file")
    cached_folder("thing", lambda target: (target / "file").write_bytes(b"again"))
    assert (folder / "file").read_bytes() == b"again"


@pytest.mark.parametrize(("setting", "threads"), [("2,1", 2), (" 3 ", 3), ("", 1), ("many", 1)])
def test_threads_follow_the_setting_and_else_the_affinity(monkeypatch, setting, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert thread_count() == threads
    finally:
        os.sched_setaffinity(0, allowed)


def test_a_saved_calibration_spares_measuring_again(tiny_model, tmp_path, monkeypatch):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    calibration.save_calibration(folder)
    expected = medqu.load(tiny_model).runtime
    monkeypatch.setattr(calibration, "input_profiles", None)
    export(folder, tmp_path)
    rows = [expected.tokenizer.pair(*pair) for pair in PAIRS]
    logits = OnnxRuntime(tmp_path).entailment_logits(rows)
    assert logits == pytest.approx(expected.entailment_logits(rows), abs=0.3)


def test_the_converter_ends_with_a_killed_parent(tiny_model, tmp_path):
    command = [sys.executable, "-c", f"import medqu; medqu.load({str(tiny_model)!r})"]
    with subprocess.Popen(command, env=os.environ | {"MEDQU_CACHE": str(tmp_path)}) as parent:
        while not (children := psutil.Process(parent.pid).children()):
            assert parent.poll() is None
            time.sleep(0.05)
        parent.kill()
    while children[0].is_running() and children[0].status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.05)
    assert not list(tmp_path.rglob("settings.json"))
