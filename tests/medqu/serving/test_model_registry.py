import threading
from concurrent.futures import ThreadPoolExecutor, wait
from unittest.mock import Mock

from medqu.serving.model_registry import ModelRegistry


def test_models_load_one_at_a_time_and_a_loaded_one_never_waits(monkeypatch):
    started, loading, release = [], threading.Event(), threading.Event()

    def load(source, report):
        started.append(source)
        if source != "quick":
            loading.set()
            release.wait(30)
        return Mock(device="cpu", precision="int8", fallback="")

    monkeypatch.setattr("medqu.serving.model_registry.Pipeline", load)
    registry = ModelRegistry({name: name for name in ("quick", "slow", "next")})
    quick = registry.get("quick")
    with ThreadPoolExecutor(3) as pool:
        calls = [pool.submit(registry.get, "slow")]
        loading.wait(30)
        calls += [pool.submit(registry.get, name) for name in ("next", "slow")]
        assert registry.get("quick") is quick
        assert not wait(calls, 0.3).done
        assert started == ["quick", "slow"]
        release.set()
    assert started == ["quick", "slow", "next"]
