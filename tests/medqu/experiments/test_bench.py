"""The benchmark runs, on random weights. Its times are not judged here."""

import json
from functools import partial

import pytest
from transformers import BartConfig

from medqu.experiments.bench import random_model
from medqu.experiments.bench.inputs import bench_pairs

TINY = {"d_model": 16, "vocab_size": 4000}
TINY |= {
    f"{side}_{size}": 2
    for side in ("encoder", "decoder")
    for size in ("layers", "attention_heads", "ffn_dim")
}


def test_messages_span_20_to_300_words(public_data):
    lengths = [len(pair.chq.split()) for pair in bench_pairs("summary", 20)]
    assert lengths == sorted(lengths)
    assert 20 <= lengths[0] < 30
    assert 250 < lengths[-1] <= 300


@pytest.mark.parametrize(
    ("options", "peers"),
    [(["--questions=2"], {"transformers", "ctranslate2"}), (["--training"], {"Seq2SeqTrainer"})],
)
def test_each_row_has_both_sides(command, public_data, monkeypatch, options, peers):
    monkeypatch.setattr(random_model, "BartConfig", partial(BartConfig, **TINY))
    status, printed, error = command("medqu", "bench", "--random", "--json", *options)
    assert status == 0, error
    rows = json.loads(printed)
    assert {row["peer"] for row in rows} == peers
    for row in rows:
        assert row["ratio"] == pytest.approx(row["peer_seconds"] / row["seconds"], rel=1e-3)
