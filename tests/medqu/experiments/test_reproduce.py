"""`medqu reproduce`, end to end on tiny models."""

import json
import shutil

import pandas as pd
import pytest

from medqu.data.corpora import registry
from medqu.data.corpora.registry import read_corpus
from medqu.data.pairs import Corpus, Pair
from medqu.experiments import results, runs
from medqu.experiments.datasets import Dataset, open_dataset
from medqu.experiments.designs import EXPERIMENTS, Design, Row
from medqu.inference.model import Model
from medqu.models.baselines.words import WordTokenizer
from medqu.training import loop
from medqu.training.dataset import read_dataset
from medqu.training.recipe import Recipe
from tests.fixtures.models import PAIRS

QUICK = ["epochs=1", "select_from_epoch=1", "max_tokens=6", "hidden_size=8", "precision=fp32"]


@pytest.fixture
def reproduce(command, tiny_base, tiny_bert, tiny_tables, tmp_path, monkeypatch):
    """With no corpus downloaded, and small tables under the public sets' names."""
    monkeypatch.setenv("MEDQU_DATA", str(tmp_path / "data"))
    summaries, entailment = (read_corpus(str(table)) for table in tiny_tables)

    def split(corpus):
        pairs = sorted(corpus.splits["all"], key=lambda pair: pair.chq)
        size = len(pairs) // 6
        parts = {"dev": pairs[:size], "test": pairs[-size:], "train": pairs[size:-size]}
        return Corpus(corpus.task, parts)

    for name in ("meqsum", "xquad", "clinical", "mediqa-rqe", "mediqa-qa"):
        corpus = split(entailment if name.startswith("mediqa") else summaries)
        monkeypatch.setitem(registry.READERS, name, lambda corpus=corpus: corpus)
    sample = Corpus("summarization", {"all": [Pair(f"gout{n}", f"Why {n}?") for n in range(20)]})
    monkeypatch.setitem(registry.READERS, "icliniq-sample", lambda: sample)

    def run(name, *options, status=0):
        options += ("--base", tiny_base, "--output", tmp_path / "out")
        options += (
            ()
            if "--bert" in options or str(tiny_bert) == runs._FALLBACK_BERT
            else ("--bert", tiny_bert)
        )
        done = command("medqu", "reproduce", name, *options, *(f"--set={s}" for s in QUICK))
        assert done[0] == status, done[2]
        return (
            done[2]
            if status
            else pd.read_csv(tmp_path / "out" / f"{name}.csv", dtype={"note": object}).fillna(
                {"note": ""}
            )
        )

    return run


def test_tables_label_stand_ins_and_share_their_runs(reproduce, tmp_path, monkeypatch):
    monkeypatch.setenv("MEDQU_RUNTIME", "torch")
    table_3 = reproduce("summarization").query("measure == 'rouge1'").set_index("system")
    sample, table_3 = (table_3[table_3["dataset"] == n] for n in ("icliniq-sample", "meqsum"))
    assert table_3["paper"].tolist() == [45.7, 46.5, 47.2, 49.2]
    assert table_3["seeds"].tolist() == [3, 1, 1, 3]
    assert table_3["note"]["Guo et al. MTL"] == "entailed RQE pairs for SNLI; XQuAD for SQuAD"
    assert sample["paper"].tolist() == [48.7, 49.6, 51.4, 54.2]
    report = (tmp_path / "out/summarization.md").read_text()
    assert "Not run: needs HealthCareMagic." in report
    assert "This is a sample of 20 pairs" in report
    table_2 = reproduce("ablations", "--dataset=meqsum", "--dataset=mediqa-rqe")
    ours = table_2.query("system == 'Gradually soft MTL'")
    assert ours["runs"].iloc[0] == table_3["runs"]["Gradually soft MTL"].split()[0]
    assert ours["paper"].tolist() == [54.5, 37.9, 50.2, 82.1]
    assert set(table_2["note"]) == {"", "RQE training pairs for RTE", "MeQSum for XSum"}
    assert len(list((tmp_path / "out/runs").iterdir())) == 8 + 8 + 4 + 5
    assert (tmp_path / "out/ablations.png").read_bytes().startswith(b"\x89PNG")

    monkeypatch.setattr(loop.Run, "finish", None)
    monkeypatch.setattr(runs, "Model", None)
    assert reproduce("ablations", "--dataset=meqsum", "--dataset=mediqa-rqe").equals(table_2)


def test_a_score_is_reused_only_for_the_same_pairs_and_signature(tiny_model, tmp_path, monkeypatch):
    folder, loads = shutil.copytree(tiny_model, tmp_path / "run"), []
    monkeypatch.setattr(runs, "Model", lambda folder: loads.append(1) or Model(folder))

    def scored(pairs):
        return runs._scored(folder, "summarization", "test", [Pair(*pair) for pair in pairs])

    first = scored(PAIRS[:2])
    assert "pruning:margin=1.5,ahead=3|" in first["signature"]
    assert "runtime:onnx,cpu,int8" in first["signature"]
    assert (scored(PAIRS[:2]), len(loads)) == (first, 1)
    monkeypatch.setattr("medqu.inference.loading.PRUNING", "margin=1")
    assert "pruning:margin=1|" in scored(PAIRS[:2])["signature"]
    monkeypatch.setenv("MEDQU_RUNTIME", "torch")
    assert "pruning:none|" in scored(PAIRS[:2])["signature"]
    other = scored([PAIRS[0], ("gout " * 999, "Why?")])
    assert (other["scores"]["rouge1"], other["refused"], len(loads)) == ([100, 0], 1, 4)


def test_a_public_sample_trains_on_none_of_its_test_pairs(public_data, tmp_path):
    sample = open_dataset("icliniq-sample", tmp_path)
    row = EXPERIMENTS["summarization"].design(sample, "cpu").rows[-1]
    recipe = runs.Runner(tmp_path, "cpu").recipe(row, sample)
    data = read_dataset(recipe.data, WordTokenizer(), seed=1)
    test = {pair.chq for pair in sample.scored_pairs("test", None)}
    assert len(test) > 40
    assert not test & {pair.chq for pair in data.train.summaries + data.dev.summaries}
    assert recipe.summary_weight == 0.7  # the paper's for iCliniq


@pytest.mark.parametrize("recipe", ["rqe-bart", "rqe-mtl"])
@pytest.mark.parametrize("scale", ["cpu", "paper"])
def test_entailment_rows_start_from_an_entailment_model(recipe, scale):
    assert Recipe.read(recipe, scale=scale).model.base == "facebook/bart-large-mnli"


def test_rqe_table_scores_as_evaluate_does(reproduce, command, tmp_path, tiny_bert, monkeypatch):
    from medqu.models import base

    def load(architecture, load=base.load_tokenizer):
        if "biobert" in architecture.base:
            raise base.UnreachableBase
        return load(architecture)

    monkeypatch.setattr(base, "load_tokenizer", load)
    monkeypatch.setattr(runs, "_FALLBACK_BERT", str(tiny_bert))
    table = reproduce("rqe")
    assert table["note"].tolist() == ["", "", "BERT-base for BioBERT", ""]
    assert "bart-large-mnli scores 73.9" in (tmp_path / "out/rqe.md").read_text()
    for row in table.itertuples():
        model = tmp_path / "out" / row.runs
        printed = command("medqu", "evaluate", "--dataset=mediqa-rqe", "--json", "--model", model)[
            1
        ]
        assert json.loads(printed)["accuracy"] == pytest.approx(row.score)


def test_recurrent_table_runs_its_quora_rows_once_quora_is_downloaded(reproduce, monkeypatch):
    table = reproduce("pointer-generator").query("measure == 'rouge1'")
    assert table["note"].tolist() == ["", "", "not run: needs Quora Question Pairs"] * 3
    assert table["score"].isna().tolist() == [False, False, True] * 3
    quora = Corpus("summarization", {"train": [Pair("I have gout. Why?", "What causes gout?")]})
    monkeypatch.setitem(registry.READERS, "quora", lambda: quora)
    assert reproduce("pointer-generator")["score"].notna().all()


def test_own_table_is_split_and_its_name_stays_text(reproduce, tiny_tables, tmp_path):
    own = shutil.copy(tiny_tables[0], tmp_path / "my_50% $x^$ <b>.csv")
    table = reproduce("lambda", "--dataset", own).query("measure == 'rouge1'")
    assert table["x"].tolist() == [0.1, 0.5, 0.9]
    assert (table["n"] <= 2).all()  # a tenth of the 18 questions
    recipes = [
        json.loads((tmp_path / "out" / r / "recipe.json").read_text()) for r in table["runs"]
    ]
    assert [recipe["loss"]["summary_weight"] for recipe in recipes] == [0.1, 0.5, 0.9]
    assert r"## my\_50% \$x^\$ \<b\>.csv" in (tmp_path / "out/lambda.md").read_text()
    assert r"my\_50\% \$x" in (tmp_path / "out/lambda.tex").read_text()
    first = open_dataset(str(own), tmp_path).source
    own.write_text(own.read_text().replace("gout", "croup"))
    assert open_dataset(str(own), tmp_path).source != first


def test_low_resource_goes_as_far_as_the_set_does(reproduce, tmp_path, monkeypatch):
    monkeypatch.setenv("MEDQU_RUNTIME", "torch")
    rows = [(f"{n} {question}", summary) for n in range(4) for question, summary in PAIRS]
    rows = [(f"case{n} has {summary}", summary) for n, (_, summary) in enumerate(rows)]
    pd.DataFrame(rows, columns=["question", "summary"]).to_csv(tmp_path / "own.csv")
    table = reproduce("low-resource", "--dataset", tmp_path / "own.csv").query(
        "measure == 'rouge1'"
    )
    assert table[["x", "seeds"]].to_numpy().tolist() == [[50, 4], [57, 1]] * 2
    assert len(set(" ".join(table["runs"]).split())) == 10


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rqe", "--dataset=meqsum"], "meqsum is for summarization"),
        (["ablations", "--dataset=icliniq"], "get it from https://"),
        (["summarization", "--dataset=written-summaries"], "has no dev pairs"),
        (["summarization", "--set=epoch=3"], "is no setting"),
    ],
)
def test_a_mistake_is_told_before_any_training(reproduce, tmp_path, arguments, message):
    assert message in reproduce(*arguments, status=2)
    assert not (tmp_path / "out/runs").exists()


def test_claims_are_judged_by_their_paired_interval():
    def outcome(*scores_of_runs):
        return runs.Outcome([pd.DataFrame({"rouge1": scores}) for scores in scores_of_runs])

    varied = [0, 90] * 10
    low, high, mixed, absent = (Row(name, "") for name in ("low", "high", "mixed", "absent"))
    outcomes = {
        low: outcome(varied),
        high: outcome([s + 1 for s in varied], [s + 3 for s in varied]),
        mixed: outcome(varied[::-1]),
        absent: outcome(),
    }
    design = Design([], [(high, low), (low, high), (mixed, low), (absent, low)])
    claims = list(results.claim_records(design, outcomes, "rouge1", list(map(str, range(20)))))
    assert [c["verdict"] for c in claims] == ["held", "contradicted", "inconclusive", "not run"]
    assert [claims[0][key] for key in ("difference", "ci_low", "ci_high")] == [2, 2, 2]


def test_paper_scale_is_the_papers_settings(command, tmp_path):
    def recipe(name, task, size):
        subject = Dataset(name, name, Corpus(task, {"train": [None] * size}))
        row = EXPERIMENTS["ablations"].design(subject, "paper").rows[-1]
        return runs.Runner(tmp_path, "paper").recipe(row, subject)

    large, rqe = (
        recipe("healthcaremagic", "summarization", 181_122),
        recipe("mediqa-rqe", "entailment", 8588),
    )
    for each, expected in ((large, (0.8, 3e-5, (0.9, 0.999))), (rqe, (0.3, 1e-5, (0.9, 0.98)))):
        assert (each.summary_weight, each.training.learning_rate, each.training.betas) == expected
        assert (each.model.lora_rank, each.loss.gamma, each.data.limit) == (0, 1e-7, None)
    assert large.training.epochs == 3
    big = Dataset("big", "big", Corpus("summarization", {"train": [None] * 9000}))
    sizes = [
        {r.x for r in EXPERIMENTS["low-resource"].design(big, s).rows} for s in ("paper", "cpu")
    ]
    assert sizes == [{50, 100, 500, 1000, 9000}, {50, 100, 400}]
    listed = "".join(command("medqu", "reproduce", "--help")[1].split())
    assert all(name in listed for name in EXPERIMENTS)
