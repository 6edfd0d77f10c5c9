"""Equation 2, worked by hand."""

import math

import pytest
import torch

from medqu.models.config import Architecture
from medqu.models.sharing import layer_weights
from medqu.models.systems import build_network

# For N = 3: e^(2/3) − 1 and e^(1/3) − 1; the top layer is free.
W1, W2 = 0.947734, 0.395612


def build(base, **settings):
    torch.manual_seed(0)
    return build_network(Architecture(base=str(base), **settings))


def test_layer_weights():
    assert layer_weights("gradual", 3) == pytest.approx([W1, W2, 0], abs=1e-6)
    assert layer_weights("gradual", 12)[0] == pytest.approx(math.exp(11 / 12) - 1)
    assert layer_weights("soft", 3) == [1, 1, 1]
    assert layer_weights("none", 3) == layer_weights("hard", 3) == [0, 0, 0]


@pytest.mark.parametrize(
    ("sharing", "expected"),
    [("gradual", 25 * W1 + 4 * W2), ("soft", 25 + 4 + 49), ("none", 0), ("hard", 0)],
)
@torch.no_grad()
def test_penalty_of_full_weights(tiny_base, sharing, expected):
    model = build(tiny_base, lora_rank=0, sharing=sharing)
    assert not model.sharing_penalty()
    layers = model.rqe_decoder.layers
    layers[0].fc1.weight[0, 0] += 3
    layers[0].final_layer_norm.bias[5] -= 4  # 3² + 4² = 25
    layers[1].self_attn.q_proj.weight[1, :4] += 1  # 4 × 1² = 4
    layers[2].fc2.bias[0] += 7  # 49
    assert float(model.sharing_penalty() or 0) == pytest.approx(expected, rel=1e-5)


@torch.no_grad()
def test_penalty_of_adapters_is_of_their_products(tiny_base):
    model = build(tiny_base, lora_rank=1, lora_alpha=2)

    def set_update(decoder, b, a):
        layer = decoder.layers[1].fc1
        layer.lora_B["default"].weight.zero_()[:2, 0] = torch.tensor(b)
        layer.lora_A["default"].weight.zero_()[0, :2] = torch.tensor(a)

    # B₁A₁ = [[3, 4], [6, 8]] and B₂A₂ = [[1, 0], [1, 0]] differ by [[2, 4], [5, 8]], whose squares
    # sum to 109. The scale alpha / rank = 2 makes it 436.
    set_update(model.bart.model.decoder, [1.0, 2.0], [3.0, 4.0])
    set_update(model.rqe_decoder, [1.0, 1.0], [1.0, 0.0])
    assert float(model.sharing_penalty()) == pytest.approx(436 * W2, rel=1e-5)
    set_update(model.rqe_decoder, [2.0, 4.0], [1.5, 2.0])  # other factors, the same product
    assert float(model.sharing_penalty()) == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("rank", [0, 2])
@pytest.mark.parametrize("task", ["summary", "rqe"])
def test_each_loss_reaches_the_encoder_and_only_its_own_decoder(tiny_base, rank, task):
    model, rows = build(tiny_base, lora_rank=rank), [[0, 9, 8, 7, 2], [0, 11, 12, 2]]
    (
        model.summary_nll(rows, rows) if task == "summary" else model.entailment_logits(rows).sum()
    ).backward()

    def reached(module):
        return any(weight.grad is not None and weight.grad.any() for weight in module.parameters())

    assert reached(model.bart.model.encoder.layers)
    assert reached(model.bart.model.decoder.layers) == (task == "summary")
    assert reached(model.rqe_decoder.layers) == reached(model.head) == (task == "rqe")


def test_hard_sharing_is_one_decoder_and_adapters_share_frozen_weights(tiny_base):
    hard = build(tiny_base, sharing="hard")
    assert hard.rqe_decoder is hard.bart.model.decoder
    model = build(tiny_base)
    ours, theirs = model.bart.model.decoder.layers[0].fc1, model.rqe_decoder.layers[0].fc1
    assert ours.base_layer.weight is theirs.base_layer.weight
    assert ours.lora_B["default"].weight is not theirs.lora_B["default"].weight


@torch.no_grad()
def test_an_nli_base_starts_with_its_own_entailment_probability(tiny_nli_base):
    from transformers import BartForSequenceClassification

    model, rows = build(tiny_nli_base).eval(), [[0, 9, 8, 2, 2, 7, 2], [0, 11, 2, 2, 12, 2]]
    ids, attention_mask = model.pad(rows)
    theirs = BartForSequenceClassification.from_pretrained(tiny_nli_base)(
        ids, attention_mask
    ).logits
    assert model.entailment_logits(rows).sigmoid() == pytest.approx(
        theirs.softmax(1)[:, 2], abs=1e-6
    )
