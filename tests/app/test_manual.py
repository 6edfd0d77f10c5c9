"""The commands of the README and the tutorial, as typed. The ratings are scripted."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fixtures.servers import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    lines = "".join(blocks).replace("\\\n", "").splitlines()
    return [line for line in lines if line.startswith(("medqu", "human-eval"))]


@pytest.mark.shipped
@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_the_commands_run_as_typed(page, lab, public_data, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env, printed = os.environ | {"PATH": path, "OMP_NUM_THREADS": ""}, ""
    for command in commands(page):
        output = subprocess.check_output(command, shell=True, cwd=tmp_path, env=env, text=True)
        for link in re.findall(r"\S+/rate/#\S+", output):
            assert lab.rate(link, lambda item: "A")
        printed += output
    assert "ROUGE-L" in printed
    assert "Krippendorff" in printed
    if "tutorial" in page:
        assert "\\begin{tabular" in (tmp_path / "evaluation.tex").read_text()


@pytest.mark.parametrize("page", [*PAGES, ROOT / "medqu/weights/README.md"], ids=lambda p: p.name)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
