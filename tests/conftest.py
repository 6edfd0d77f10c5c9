import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

# Tiny models gain nothing from threads, which crawl when a server or browser takes a core.
os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile(
    "seeded", derandomize=True, max_examples=40, deadline=None, database=None,
    phases=[Phase.explicit, Phase.generate],  # shrinking a failure with a database takes minutes
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)  # fmt: skip
settings.load_profile("seeded")

pytest_plugins = ["tests.fixtures.models", "tests.fixtures.studies", "tests.fixtures.servers"]


@pytest.fixture(scope="session", autouse=True)
def own_folders(tmp_path_factory):
    """Tests never touch the developer's studies, and convert their models afresh."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("MEDQU_PUBLIC_URL", "MEDQU_OWNER_SECRET", "MEDQU_RUNTIME"):
            patch.delenv(name, raising=False)
        patch.setenv("MEDQU_DATABASE_URL", f"sqlite:///{home}/unused.db")
        patch.setenv("MEDQU_CACHE", str(home / "cache"))
        if data := os.environ.get("MEDQU_DATA"):
            patch.setenv("MEDQU_DATA", str(Path(data).resolve()))
        patch.setenv("MEDQU_DEVICE", "cpu")
        patch.setenv("XDG_DATA_HOME", str(home / "data"))
        yield
    shutil.rmtree(home)


@pytest.fixture(scope="session")
def require():
    """What a developer's machine may lack is skipped there, and fails in CI."""

    def check(found, what):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is missing")
        return found

    return check


@pytest.fixture(scope="session")
def public_data(require):
    folder = Path(os.environ.get("MEDQU_DATA", "no-such-folder"))
    require((folder / "meqsum").is_dir(), "MEDQU_DATA")
    return folder.resolve()


@pytest.fixture
def command(monkeypatch, capfd):
    """Run `medqu` or `human-eval` in this process; gives the exit status, stdout and stderr."""

    def run(program, *arguments):
        import human_eval.cli
        import medqu.cli

        monkeypatch.setattr(sys, "argv", [program, *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            {"medqu": medqu.cli, "human-eval": human_eval.cli}[program].main()
        sys.stdout.flush()
        return (stop.value.code, *capfd.readouterr())

    return run
