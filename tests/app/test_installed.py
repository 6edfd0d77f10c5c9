"""The wheel, installed outside the checkout, with the shipped models on real questions."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest
from gradio_client import Client

from medqu.notices import NO_QUESTION, NOT_ENGLISH
from storage.tables.reading import read_table
from tests.fixtures.pages import download, get_started, heading, rate
from tests.fixtures.servers import ROOT, App

pytestmark = pytest.mark.shipped


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    ignored = shutil.ignore_patterns(".*", "runs", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, folder / "source", ignore=ignored)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, source],
        check=True,
    )
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def programs(wheel):
    """A new environment with the wheel. It borrows the dependencies, not the checkout."""
    home = wheel.parent / "env"
    venv.create(home)
    pip = [sys.executable, "-m", "pip", "--python", home / "bin/python"]
    subprocess.run([*pip, "install", "--no-deps", "--no-index", wheel], check=True)
    (next(home.glob("lib/*/site-packages")) / "borrowed.pth").write_text(
        sysconfig.get_path("purelib")
    )
    return home / "bin"


def test_wheel_carries_every_file_of_the_packages(wheel):
    packaged = set(zipfile.ZipFile(wheel).namelist())
    files = [
        f for package in ("medqu", "human_eval", "storage") for f in (ROOT / package).rglob("*.*")
    ]
    assert {str(f.relative_to(ROOT)) for f in files if f.suffix != ".pyc"} <= packaged
    assert 20e6 < sum(f.stat().st_size for f in files if f.suffix == ".safetensors") < 30e6


def test_the_whole_job_and_then_without_a_network(programs, tmp_path, public_data, new_page):
    app = App(tmp_path, (), [programs / "medqu-app"], MEDQU_DATA=str(public_data))

    app.env["OMP_NUM_THREADS"] = str(os.cpu_count())

    def run(program, *arguments):
        return subprocess.check_output(
            [programs / program, *arguments], cwd=tmp_path, env=os.environ | app.env, text=True
        )

    assert str(ROOT) not in run("python", "-c", "import medqu; print(medqu.__file__)")
    models = ["--model", "baseline", "--model", "mtl"]
    run(
        "medqu", "summarize", "--dataset", "meqsum", "--sample", "8", *models, "--output", "out.csv"
    )
    outputs = read_table(tmp_path / "out.csv")
    assert all(outputs[name].str.endswith("?").all() for name in ("baseline", "mtl"))
    differing = int((outputs["baseline"] != outputs["mtl"]).sum())

    two_part = "My sister has Marfan syndrome. Is it hereditary, and how is it treated?"
    found = json.loads(run("medqu", "answer", two_part, "--json"))
    matched = " ".join(match["question"] for match in found["matches"][:2])
    assert re.search("Marfan.* inherited", matched)
    assert re.search("treatments for Marfan", matched)
    assert "No match" in run("medqu", "answer", "How do I sharpen the blades of my lawnmower?")

    notices = ["Hoy tengo fiebre y mucha tos, ¿qué hago?", "See you at the station at noon."]
    assert [run("medqu", "summarize", text).strip() for text in notices] == [
        NOT_ENGLISH,
        NO_QUESTION,
    ]

    # From here on the hub is out of reach, and the base's cache is empty.
    app.env |= {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    with app:
        link = run(
            "human-eval", "create", "real", "--input", "out.csv", "--annotators", "ann"
        ).split()[1]
        page = get_started(new_page(link))
        for _ in range(differing):
            rate(page, "1232")
        heading(page, "All done")
        raw = read_table(
            shutil.copy(
                download(new_page(app.owner_link), "Raw ratings as csv"), tmp_path / "raw.csv"
            )
        )
        assert (raw["source"] == "human").sum() == 4 * differing
        assert (
            json.loads(run("human-eval", "report", "real", "--format", "json"))["size"]["questions"]
            == 8
        )

        client = Client(  # the study compares the served models, and is open
            app.url, verbose=False, headers={"Authorization": f"Bearer {app.lab.links.secret}"}
        )
        asked = "I have psoriasis and the itching keeps me awake. How can it be treated?"
        assert re.search(
            r"treat.*psoriasis|psoriasis.*treat", client.predict(asked, api_name="/summarize")
        )
        assert "soriasis" in client.predict(asked, api_name="/answer")["matches"][0]["question"]
        faqs = [
            "What are the treatments for psoriasis?",
            "Is psoriasis inherited?",
            "How is asthma treated?",
        ]
        assert [client.predict(asked, faq, api_name="/entail")["entails"] for faq in faqs] == [
            True,
            False,
            False,
        ]
