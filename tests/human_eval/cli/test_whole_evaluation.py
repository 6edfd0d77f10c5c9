"""From three text files to a paper's evaluation section and an archive. Ratings are scripted."""

import json
import shutil
import subprocess
from pathlib import Path

FILES = Path(__file__).parents[2] / "fixtures/files"


def test_three_text_files_become_a_section_and_an_archive(
    lab, command, tmp_path, monkeypatch, require
):
    monkeypatch.chdir(tmp_path)
    Path("ours.txt").write_text(
        "when is a knee x-ray needed ?\nwhat causes headaches ?\ncan a baby catch shingles ?\n"
    )

    def run(*arguments):
        status, out, err = command("human-eval", *arguments)
        assert status == 0, err
        return out

    out = run(
        "create", "s", "--questions", FILES / "test.source", "--protocol", "preference",
        "--system", f"bart={FILES / 'test.hypo'}", "--system", "ours=ours.txt",
    )  # fmt: skip
    for link in out.split()[1::2]:
        lab.rate(
            link,
            lambda item: (
                "2"
                if item.summaries[0].startswith(("wh", "can")) and "coffee" not in item.summaries[0]
                else "-2"
            ),
        )
    Path("judge.csv").write_text(
        "item,criterion,system_a,system_b,preference\n1,fluency,bart,ours,2"
    )
    run("import-ratings", "s", "judge.csv", "--judge", "a model")
    report = json.loads(run("report", "s", "--format", "json"))
    row = lab.row("s", system="ours")
    assert (row["wins"], row["losses"], row["mean_preference"]) == (6, 0, 2)  # not the judge's
    assert "all summaries were shown in lower case" in report["methods"]

    run("archive", "s", "--output", "s.zip")
    run("import-ratings", "copy", "s.zip")
    assert json.loads(run("report", "copy", "--format", "json")) | {"study": "s"} == report

    run("report", "s", "--output", "report.tex")
    pdflatex = require(shutil.which("pdflatex"), "pdflatex")
    subprocess.run([pdflatex, "-halt-on-error", "report.tex"], check=True, capture_output=True)
    assert run("report", "s", "--table", "section").lstrip().startswith(("%", "\\section"))
