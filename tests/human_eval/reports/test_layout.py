"""Reports with awkward names and sizes, as LaTeX and as charts."""

import itertools
import re
import shutil
import subprocess
import warnings

import pandas as pd
import pytest

from human_eval.reports.exports import export
from human_eval.reports.fonts import lettering
from human_eval.statistics import agreement
from human_eval.study import settings
from human_eval.study.importing import import_ratings
from tests.fixtures.studies import outputs_frame, side_of

LONG = [
    f"some-lab/{name}_bart_large_xsum_finetuned_on_meqsum_with_lora_rank_16_seed_3"
    for name in "abc"
]
PAPER = r"""\documentclass[twocolumn]{article}
\usepackage[T1]{fontenc}\usepackage{ae,aecompl,amssymb,booktabs,graphicx}\sloppy
\begin{document}\input{section}\end{document}"""


@pytest.fixture
def compile_latex(tmp_path, require):
    """Gives the printed text, and how far the worst line or page sticks out, in points."""

    def run(source):
        (tmp_path / "main.tex").write_bytes(source)
        pdflatex = require(shutil.which("pdflatex"), "pdflatex")
        done = subprocess.run(
            [pdflatex, "-halt-on-error", "main.tex"], cwd=tmp_path, capture_output=True
        )
        assert done.returncode == 0, done.stdout[-1500:]
        excess = re.findall(
            rb"(?:Overfull .[hv]box \(|too large for page by )([\d.]+)pt", done.stdout
        )
        text = subprocess.check_output(["pdftotext", "main.pdf", "-"], cwd=tmp_path, text=True)
        return text, max(map(float, excess), default=0)

    return run


@pytest.mark.parametrize(("protocol", "systems"), [("preference", 2), ("likert", 3)])
def test_long_names_stay_on_the_page_alone_and_in_a_two_column_paper(
    lab, tmp_path, compile_latex, protocol, systems
):
    frame = outputs_frame(2, LONG[:systems]).assign(dataset=["日本語のデータセット", "b"])
    criteria = {f"a rather long name for criterion {n}": "Well?" for n in range(6)}
    study = lab.create(frame, protocol=protocol, wording=settings.Wording(criteria))
    for link in study.links.values():
        lab.rate(link, lambda item: "2" if "south" in item.summaries[0] else "1")
    report = lab.report(study.name)
    text, excess = compile_latex(export(report, "tex"))
    assert excess < 1
    assert "Wilcoxon" in text
    (tmp_path / "section.tex").write_bytes(export(report, "tex", "section"))
    text, excess = compile_latex(PAPER.encode())
    assert excess < 1
    assert "Table 3:" in text


def test_section_has_scalable_fonts_minus_signs_and_explained_columns(lab, tmp_path, compile_latex):
    frame = outputs_frame(4, ("bart-2", "mtl"))
    frame.loc[3, "mtl"] = frame.loc[3, "bart-2"]
    study = lab.create(frame)
    for link in study.links.values():
        lab.rate(link, lambda item: side_of("north", item.summaries))
    (tmp_path / "section.tex").write_bytes(export(lab.report(study.name), "tex", "section"))
    text = " ".join(compile_latex(PAPER.encode())[0].split())
    assert "mtl scored −75.00%" in text  # 100 × (0 − 3) / 4
    assert set(re.findall(r"\w*-\d", text)) == {"bart-2"}
    for words in ("scores on each criterion", "Without them: the score", "Ordinal: the alpha"):
        assert words in text
    assert b"Type 3" not in subprocess.check_output(["pdffonts", tmp_path / "main.pdf"])


def test_names_in_other_scripts_are_drawn_with_their_own_glyphs(lab):
    names = ("系统甲", "모델 Ω модель")
    study = lab.create(outputs_frame(2, names), protocol="likert")
    lab.rate(study.links["ann"], lambda item: "4")
    assert lettering(names).missing == set()
    assert lettering(["x\U000f0123"]).drawable("x\U000f0123") == "x[U+F0123]"
    with warnings.catch_warnings(action="error", category=UserWarning):  # "Glyph … missing"
        assert export(lab.report(study.name), "png").startswith(b"\x89PNG")


def test_a_hundred_systems_resample_no_pair_and_keep_the_documents_short(
    lab, tmp_path, monkeypatch
):
    pairs = itertools.combinations(range(100), 2)
    rows = [
        (rater, item, f"s{a}", f"s{b}", ["A", "B", "tie"][(a + b + item * rater) % 3])
        for a, b in pairs
        if b - a < 4
        for rater, item in itertools.product((1, 2), (1, 2))
    ]
    columns = ["rater", "item", "system_a", "system_b", "choice"]
    pd.DataFrame(rows, columns=columns).to_csv(file := tmp_path / "many.csv", index=False)
    import_ratings(lab.database, "many", file, False)
    resampled, original = [], agreement.resampled_totals
    monkeypatch.setattr(
        agreement, "resampled_totals", lambda *a, **k: resampled.append(1) or original(*a, **k)
    )
    report = lab.report("many")
    assert len(resampled) == 1  # the pooled row
    assert report.tables["strengths"]["ci_low"].notna().sum() == 100
    assert b"200 of 294 rows" in export(report, "md")
    assert export(report, "pdf").startswith(b"%PDF")
