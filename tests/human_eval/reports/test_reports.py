import io
import json
import shutil
import subprocess
from html import escape
from random import Random

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from human_eval.reports.exports import MEDIA_TYPES, as_json, export
from human_eval.reports.report import TABLES
from human_eval.study import annotators
from human_eval.study.importing import import_ratings
from human_eval.study.settings import Wording
from tests.fixtures.studies import CRITERIA, outputs_frame, side_of

# Table 4 of Mrini et al. 2021, as wins minus losses among 80 ratings.
TABLE_4 = {"MeQSum": (9, 2, 6, 0), "HealthCareMagic": (5, -2, 10, 1), "iCliniq": (2, 0, 3, 4)}
AWKWARD = ["<b>bold</b>", "**a** | b", "=1+1", "5% & a_b", r"\input{x} $y$ #1 ~^ [z] --"]


def every_export(lab, name):
    """No format may fail, and each is the same the second time."""
    report = lab.report(name)
    formats = [
        f for f in MEDIA_TYPES if f not in ("png", "pdf") or len(report.tables["percentages"])
    ]
    files = {file_format: export(report, file_format) for file_format in formats}
    assert export(lab.report(name), "zip") == files["zip"]  # it has the JSON, Markdown and LaTeX
    for table in TABLES:
        export(report, "csv", table)
    return files


def test_papers_table_4(lab, tmp_path):
    rows = []
    for dataset, nets in TABLE_4.items():
        for criterion, net in zip(CRITERIA, nets, strict=True):
            choices = ["B"] * (5 + net) + ["A"] * 5 + ["tie"] * (70 - net)
            rows += [
                (criterion, n // 40, n % 40, "baseline", "mtl", c, dataset)
                for n, c in enumerate(choices)
            ]
    columns = ["criterion", "rater", "item", "system_a", "system_b", "choice", "dataset"]
    pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "paper.csv", index=False)
    import_ratings(lab.database, "paper", tmp_path / "paper.csv", False)
    row = lab.row("paper", dataset="MeQSum")
    assert [row[key] for key in ("wins", "ties", "losses", "score")] == [14, 61, 5, 11.25]
    assert (
        "Data set & Fluency & Coherence & Informativeness & Correctness \\\\\n\\midrule\n"
        "MeQSum & +11.25% & +2.50% & +7.50% & 0% \\\\\n"
        "HealthCareMagic & +6.25% & \\ensuremath{-}2.50% & +12.50% & +1.25% \\\\\n"
        "iCliniq & +2.50% & 0% & +3.75% & +5.00% \\\\\n"
    ).replace("%", r"\%") in every_export(lab, "paper")["tex"].decode()


def test_published_crowd_ratings(any_lab, command, public_data):
    """van Miltenburg et al. 2023. Their scores are out of 240 comparisons."""
    file = public_data / "ratings/reprohum-d2t-best-worst.csv"
    status, _, err = command("human-eval", "import-ratings", "d2t", file)
    assert (status, any_lab.count("study")) == (2, 0)
    assert "rows 110, 582," in err
    assert command("human-eval", "import-ratings", "d2t", file, "--skip-invalid")[0] == 0
    report = json.loads(command("human-eval", "report", "d2t", "--format", "json")[1])
    ours = {
        (r["system"], r["criterion"]): round((r["wins"] - r["losses"]) / 2.4, 2)
        for r in report["scores"]
    }
    published = {
        "gold": (9.17, -0.42, -1.67),
        "template": (17.08, 25.42, 43.75),
        "ed_cc": (-19.58, -15.00, -25.83),
        "hier": (-9.58, -10.42, -14.58),
        "macro": (2.92, 0.42, -1.67),
    }
    criteria = ("grammaticality", "coherence", "repetition")
    assert {system: tuple(ours[system, c] for c in criteria) for system in published} == published
    pooled = {row["criterion"]: row["alpha"] for row in report["agreement"] if row["pair"] == "all"}
    assert (round(pooled["grammaticality"], 4), round(pooled["repetition"], 3)) == (0.0438, 0.203)
    assert len(report["strengths"]) == 15


def test_no_ratings(lab):
    study = lab.create()
    row = lab.row(study.name)
    assert (row["score"], row["note"]) == (None, "No person has rated this.")
    assert b"0 of 12 planned" in every_export(lab, study.name)["md"]


def test_one_annotator_in_an_unfinished_study(lab):
    study = lab.create()
    lab.rate(study.links["ann"], most=3)
    row = lab.row(study.name, "agreement")
    assert (row["alpha"], row["note"]) == (None, "There is only one annotator.")
    assert (lab.row(study.name)["wins"], lab.row(study.name)["p_value"]) == (3, 0.25)
    assert (
        b"3 of 12 planned item ratings, by 1 annotator. The study is unfinished"
        in every_export(lab, study.name)["md"]
    )


def test_all_ties(lab):
    study = lab.create()
    for link in study.links.values():
        lab.rate(link, lambda item: "tie")
    score, agreement = lab.row(study.name), lab.row(study.name, "agreement")
    assert (score["score"], score["p_value"]) == (0, None)
    assert score["ci_low"] < 0 < score["ci_high"]
    assert (agreement["alpha"], agreement["raw_agreement"]) == (None, 1)
    assert b"one and the same answer" in every_export(lab, study.name)["md"]


def test_a_single_dissent_is_explained_and_listed_first(lab):
    study = lab.create(10)
    lab.rate(study.links["ann"], lambda item: "tie")
    lab.rate(study.links["bob"], lambda item: "A" if "Patient 7" in item.question else "tie")
    row = lab.row(study.name, "agreement")
    # 1 − 19 × 2 / (2 × 19 × 1)
    assert (row["alpha"], row["raw_agreement"]) == (pytest.approx(0, abs=1e-12), 0.9)
    assert "Near-unanimous" in row["note"]
    items = lab.report(study.name).tables["items"]
    assert items.loc[0, ["item", "disagreement", "first_summary"]].tolist() == ["8", 1, "north 7?"]


def test_identical_summaries_are_ties_outside_agreement(lab):
    frame = outputs_frame(4)
    frame.loc[2:, "mtl"] = " " + frame["baseline"] + "</s>"
    study = lab.create(frame)
    assert "2 items are left to rate. 2 with identical summaries" in study.notices[1]
    for link in study.links.values():
        assert len(lab.rate(link)) == 2
    row = lab.row(study.name)
    assert [row[key] for key in ("wins", "ties", "score", "score_without_identical")] == [
        4,
        4,
        50,
        100,
    ]
    assert lab.row(study.name, "agreement")["items"] == 2


def test_exclusion_is_stated_and_reversible(lab):
    study = lab.create()
    lab.rate(study.links["ann"])
    lab.rate(study.links["bob"], lambda item: "A")
    before = lab.json(study.name)
    assert {row["rater"]: row["left_rate"] for row in before["annotators"]} == {"R1": 0.5, "R2": 1}
    annotators.change_annotators(lab.database, lab.links, study.name, ["bob"], "exclude")
    assert lab.row(study.name)["score"] == 100
    assert "Excluded from all results: R2." in lab.json(study.name)["methods"]
    annotators.change_annotators(lab.database, lab.links, study.name, ["bob"], "include")
    assert lab.json(study.name) == before


def test_grading_by_hand(lab):
    study = lab.create(4, protocol="grading")
    grades = {"south": "2221", "north": "1100"}
    for link in study.links.values():
        lab.rate(
            link,
            lambda i: grades[i.summaries[0][:5]][int(i.summaries[0][6])],
            tags=["question type"],
        )
    row = {
        system: lab.row(study.name, criterion="quality", system=system)
        for system in ("mtl", "baseline")
    }
    assert (row["mtl"]["score"], row["baseline"]["score"]) == (100 * 7 / 8, 100 * 2 / 8)
    assert row["mtl"]["p_value"] == 2 * 0.5**4
    agreement = lab.row(study.name, "agreement", criterion="quality")
    assert (agreement["alpha"], agreement["level"]) == (1, "ordinal")
    assert lab.json(study.name)["errors"] == [
        {"system": "baseline", "error": "question type", "count": 4}
    ]
    every_export(lab, study.name)


@pytest.mark.parametrize(
    ("protocol", "pool", "suffix", "systems"),
    [
        ("best-worst", None, "csv", ("mtl", "NA")),
        ("best-worst", 2, "xlsx", ("z", "baseline", "007")),
        ("preference", None, "xlsx", ("z", "baseline", "007")),
        ("grading", 2, "csv", ("z", "baseline", "007")),
        ("likert", None, "csv", ("mtl", "NA")),
    ],
)
def test_raw_ratings_import_to_the_same_report(lab, tmp_path, protocol, pool, suffix, systems):
    random = Random(1)
    frame = outputs_frame(5, systems).assign(dataset=["b", "a", "b", "a", "None"])
    frame.loc[0, systems[1]] = frame.loc[0, systems[0]]
    study = lab.create(
        frame,
        annotators=["secret-name", "bob", "eve"],
        protocol=protocol,
        ratings_per_item=pool,
        wording=Wording({"fluency": "Well?", "truth": "True?"}),
    )
    values = ["A", "B", "tie"] if protocol == "best-worst" else ["1", "2"]
    for link in reversed(study.links.values()):
        lab.rate(
            link,
            lambda item: random.choice(values),
            most=random.randint(2, 12),
            comment="=1+1",
            seconds=2.5,
        )
    annotators.change_annotators(lab.database, lab.links, study.name, ["bob"], "exclude")
    report = lab.report(study.name)
    assert not any("secret-name" in table.to_csv() for table in report.tables.values())
    (file := tmp_path / f"raw.{suffix}").write_bytes(export(report, suffix, "ratings"))
    import_ratings(lab.database, f"{study.name} again", file, False)
    first, second = as_json(report), lab.json(f"{study.name} again")
    for part in ("systems", "scores", "agreement", "tests", "strengths", "kappa", "annotators"):
        assert first[part] == second[part], part


def test_texts_appear_as_typed_in_spreadsheet_markdown_and_latex(lab, tmp_path, require):
    frame = outputs_frame(5, ("a_b%", "c&d$")).assign(**{"a_b%": AWKWARD}, dataset="[x]_1")
    frame["question"] += " α-blocker ≥5 µg naïve 日本 " + "".join(
        map(chr, [*range(0xA1, 0x180), *range(0x391, 0x3CA)])
    )
    study = lab.create(frame, name="100% #1")
    lab.rate(study.links["ann"], lambda item: side_of("south", item.summaries))
    lab.rate(study.links["bob"], lambda item: "tie")
    files = every_export(lab, study.name)
    assert set(pd.read_excel(io.BytesIO(files["xlsx"]), "items")["first_summary"]) == set(AWKWARD)
    html = MarkdownIt("gfm-like", {"linkify": False}).render(files["md"].decode())
    assert all(f"a_b%: {escape(text)}<br>" in html for text in AWKWARD)

    (tmp_path / "report.tex").write_bytes(files["tex"])
    pdflatex = require(shutil.which("pdflatex"), "pdflatex")
    done = subprocess.run(
        [pdflatex, "-halt-on-error", "report.tex"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout[-1500:]
    printed = subprocess.check_output(
        ["pdftotext", "-raw", "report.pdf", "-"], cwd=tmp_path, text=True
    )
    assert all("".join(text.split()) in "".join(printed.split()) for text in AWKWARD)


@pytest.mark.parametrize(
    "rows",
    [
        "rater,item,system,rating\np,1,x,4\nq,1,x,5\n",  # one system
        "rater,item,system,grade\np,1,x,2\np,2,y,0\n",  # no question in common
        "criterion,rater,item,system_a,system_b,choice\nsystem,p,1,x,y,A\ndataset,p,1,y,z,tie\n",
        "rater,item,system_a,system_b,preference\np,1,x,y,7.5\nq,1,y,x,-100\n",
        "rater,item,system_a,system_b,choice,source\nllm,1,x,y,A,model\n",  # no person
    ],
)
def test_every_export_of_a_tiny_or_lopsided_import(lab, tmp_path, rows):
    (file := tmp_path / "ratings.csv").write_text(rows)
    import_ratings(lab.database, "tiny", file, False)
    report = json.loads(every_export(lab, "tiny")["json"])
    assert all(row["note"] for row in report["scores"] if None in (row["score"], row["p_value"]))


def test_a_study_of_identical_summaries_alone_has_no_score(lab):
    frame = outputs_frame(2)
    study = lab.create(frame.assign(mtl=frame["baseline"]))
    assert [
        row["score"] for row in json.loads(every_export(lab, study.name)["json"])["scores"]
    ] == [None] * 8
