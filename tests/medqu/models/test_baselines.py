"""What defines each of the papers' other systems."""

import math

import pytest
import torch

import medqu
from medqu.models.baselines import svm
from medqu.models.baselines.adversarial import REVERSAL
from medqu.models.baselines.recurrent import coverage_loss
from medqu.models.baselines.words import WordTokenizer
from medqu.models.config import Architecture
from medqu.models.network import binary_cross_entropy
from medqu.models.systems import build_network, build_tokenizer
from medqu.training.batches import epoch_batches, updates_per_epoch
from medqu.training.dataset import read_dataset
from medqu.training.loop import train
from medqu.training.recipe import Recipe
from storage.errors import InputError
from tests.fixtures.models import PAIRS

ROWS = [[0, 9, 8, 7, 2], [0, 11, 12, 2]]
ENTAILING, ASKING = "entailment_generation", "question_generation"


def build(system, base="", vocabulary=(), **settings):
    torch.manual_seed(0)
    architecture = Architecture(system=system, base=str(base), **settings)
    return build_network(architecture, vocabulary=vocabulary)


def reached(module):
    return any(w.grad is not None and w.grad.any() for w in module.layers.parameters())


@pytest.mark.parametrize("rank", [0, 2])
def test_pasunuru_shares_the_decoder_and_not_the_encoder(tiny_base, rank):
    model = build("pasunuru", tiny_base, lora_rank=rank)
    model.generation_nll(ENTAILING, ROWS, ROWS, 0).backward()
    assert reached(model.encoders[ENTAILING])
    assert reached(model.bart.model.decoder)
    assert not reached(model.bart.model.encoder)
    assert model.sharing_penalty() is None


def test_guo_binds_all_but_the_first_encoder_and_last_decoder_layer(tiny_base):
    model = build("guo", tiny_base, lora_rank=0)
    model.generation_nll(ASKING, ROWS, ROWS, 0).backward()
    stacks = [model.bart.model.encoder, model.bart.model.decoder]
    stacks += [
        side[task] for task in (ENTAILING, ASKING) for side in (model.encoders, model.decoders)
    ]
    assert list(map(reached, stacks)) == [False] * 4 + [True] * 2
    with torch.no_grad():
        model.encoders[ENTAILING].layers[0].fc1.bias[0] += 100  # free
        model.decoders[ASKING].layers[2].fc1.bias[0] += 100  # free
        model.encoders[ASKING].layers[1].fc1.bias[0] += 3  # 9
        model.decoders[ENTAILING].layers[0].fc1.bias[0] += 2  # 4
        model.bart.model.decoder.layers[1].fc2.bias[0] += 5  # 25 from each of two tasks
        assert float(model.sharing_penalty()) == pytest.approx(9 + 4 + 50)


def test_tasks_take_turns_at_their_ratio_and_generate_only_what_is_entailed(
    tiny_recipe, tiny_tables
):
    settings = [f"{ENTAILING}={tiny_tables[1]}", f"{ASKING}={tiny_tables[0]}"]
    recipe = Recipe.read(tiny_recipe, ["system=guo", "batch_size=3", "ratio=2", *settings])
    tokenizer = build_tokenizer(recipe.model)
    data = read_dataset(recipe.data, tokenizer, seed=1)
    batches = epoch_batches(data, recipe, tokenizer, 1)
    turn = [ENTAILING, ASKING]  # 15 pairs make five batches
    assert [b.auxiliary_task for b in batches] == ["", "", *turn, "", "", *turn, "", *turn]
    assert updates_per_epoch(data, recipe) == 11
    held_out = {(p.chq, p.faq) for p in data.dev.summaries}
    assert {(p.chq, p.faq) for p in data.auxiliary[ENTAILING]} == set(PAIRS) - held_out


def test_an_existing_set_takes_the_place_of_augmentation(tiny_recipe, tiny_tables):
    recipe = Recipe.read(tiny_recipe, [f"other_task={tiny_tables[1]}"])
    tokenizer = build_tokenizer(recipe.model)
    batches = epoch_batches(read_dataset(recipe.data, tokenizer, seed=1), recipe, tokenizer, 1)
    negatives = {tuple(e.source) for batch in batches for e in batch.entailment if not e.target}
    assert negatives
    assert negatives <= {
        tuple(tokenizer.pair(question, "What is a cold?")) for question, _ in PAIRS
    }


def test_coverage_loss_by_hand():
    attention = torch.tensor([[[0.7, 0.3, 0.0], [0.5, 0.1, 0.4], [0.1, 0.6, 0.3]]])
    # Covered before each step: nothing; (0.7, 0.3, 0); (1.2, 0.4, 0.4).
    expected = [0, 0.5 + 0.1 + 0, 0.1 + 0.4 + 0.3]
    assert coverage_loss(attention)[0].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("system", "probabilities", "covered"),
    [
        # Each of 4 rows (padding, unknown, the end, "is") has 1/4 when generating, and each of the
        # question's 4 tokens (zika, is, zika, the end) 1/4 when copying. The switch stands at 1/2.
        ("seq2seq", [1 / 4, 1 / 4, 1 / 4], 0),
        ("pointer-generator", [1 / 4, 1 / 8 + 1 / 8, 1 / 8], 0),
        ("coverage", [1 / 4, 1 / 4, 1 / 8], 0 + 1 + 1 + 1),
    ],
)
@torch.no_grad()
def test_likelihood_of_a_blank_network_by_hand(system, probabilities, covered):
    model, words = build(system, vocabulary=["is"], hidden_size=4), WordTokenizer()
    for weight in model.parameters():
        weight.zero_()
    loss = model.summary_nll([words.question("zika is zika")], [words.summary("zika is absent")])
    assert float(loss) == pytest.approx(-math.log(math.prod([*probabilities, 1 / 4])) + covered)


@pytest.mark.parametrize("system", ["seq2seq", "pointer-generator", "coverage"])
def test_only_a_pointer_copies_a_word_that_it_never_saw(system, tmp_path):
    rows = [
        f"{'please ' * (n % 3)}my son has illness{n} now,what causes illness{n}?" for n in range(40)
    ]
    (tmp_path / "pairs.csv").write_text("\n".join(["question,summary", *rows]))
    settings = [f"data.train={tmp_path / 'pairs.csv'}", "protected=[]", "min_tokens=1", "epochs=15"]
    settings += ["hidden_size=16", "embedding_size=16", "batch_size=4", "select_from_epoch=15"]
    train(Recipe.read(system, settings), tmp_path / "model")
    model = medqu.load(tmp_path / "model")
    (summary,) = model.summarize(["Please my son has β-thalassémie now"])
    assert summary.startswith("What causes")
    assert (summary == "What causes β-thalassémie?") == (system != "seq2seq")
    with pytest.raises(InputError, match="only summarizes"):
        model.entail(PAIRS)


def test_the_discriminators_gradient_is_reversed_in_the_encoder_only(tiny_bert):
    def gradients(loss_of):
        model = build("adversarial-bert", tiny_bert, lora_rank=0).eval()
        loss_of(model, model.encode([[2, 9, 3, 8, 3], [2, 7, 3, 6, 6, 3]])).backward()
        return model.discriminator.weight.grad, model.bert.encoder.layer[0].output.dense.weight.grad

    ours = gradients(lambda model, states: model.discriminator_loss(states, is_rqe=True))
    plain = gradients(lambda m, states: binary_cross_entropy(m.discriminator(states)[:, 0], [1, 1]))
    assert plain[1].abs().max() > 1e-3
    torch.testing.assert_close(ours, (plain[0], -REVERSAL * plain[1]))


def test_bert_reads_a_pair_as_transformers_does(tiny_bert):
    from transformers import BertTokenizer

    model = build("adversarial-bert", tiny_bert).eval()
    inputs = BertTokenizer.from_pretrained(tiny_bert)(*PAIRS[0], return_tensors="pt")
    tokenizer = build_tokenizer(model.architecture)
    ours = model.encode([tokenizer.pair(*PAIRS[0]), tokenizer.pair(PAIRS[0][0] * 2, "gout")])[0]
    torch.testing.assert_close(ours, model.bert(**inputs).last_hidden_state[0, 0])


def test_svm_features_by_hand():
    # Without stop words and stemmed: (gout, pain, gout, cure) and (gout, pain, diet).
    pair = WordTokenizer().pair("Gout pains! Is gout cured?", "The gout pain diet")
    overlap, dice, cosine, jaccard = 2 / 3, 2 * 1 / (3 + 2), 3 / math.sqrt(6 * 3), 2 / 4
    edits = 1 - 8 / 19  # "gout cure" to "diet" keeps one letter: 3 swaps and 5 deletions
    five = [overlap, dice, cosine, edits, jaccard]
    assert svm.features(pair) == pytest.approx([*five, cosine, sum(five) / 5, 3 / 4, 2])


@pytest.mark.parametrize("recipe", ["svm", "rqe-bart", "adversarial-bert"])
def test_classifiers_learn_load_and_refuse_to_summarize(
    recipe, tiny_tables, tiny_base, tiny_bert, tmp_path, command
):
    table = tiny_tables[1]
    settings = [f"data.train={table}", "protected=[]", "learning_rate=0.005", "epochs=8"]
    settings += {
        "svm": [],
        "rqe-bart": [f"base={tiny_base}"],
        "adversarial-bert": [f"base={tiny_bert}", f"question_answering={table}"],
    }[recipe]
    train(Recipe.read(recipe, [*settings, "batch_size=8", "select_from_epoch=8"]), tmp_path)
    verdicts = medqu.load(tmp_path).entail([PAIRS[0], (PAIRS[0][0], "What is a cold?")])
    assert [verdict.entails for verdict in verdicts] == [True, False]
    status, _, error = command("medqu", "summarize", "gout?", "--model", tmp_path)
    assert (status, "only tells entailment" in error) == (2, True)


@pytest.mark.parametrize(
    ("recipe", "setting", "message"),
    [
        ("bart", "system=guo", "guo needs data.entailment_generation"),
        ("bart", "other_task=rte", "no use for data.other_task"),
        ("svm", "base=facebook/bart-base", "svm takes no base"),
        ("svm", "select_by=rouge", "cannot be selected by rouge"),
    ],
)
def test_a_recipe_that_does_not_fit_its_system_is_refused(recipe, setting, message):
    with pytest.raises(InputError, match=message):
        Recipe.read(recipe, [setting])
