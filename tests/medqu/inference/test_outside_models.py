"""Models that MedQU did not train, from a transformers folder."""

import json
import shutil

import pandas as pd
import pytest
import torch
import transformers

import medqu
from medqu.inference.loading import is_outside
from tests.fixtures.models import PAIRS

QUESTIONS = [question for question, _ in PAIRS[:3]]


@pytest.fixture(scope="module")
def tiny_t5(tmp_path_factory, tiny_base):
    folder = tmp_path_factory.mktemp("outside") / "my-t5"
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_base, model_max_length=128)
    tokenizer.save_pretrained(folder)
    config = transformers.T5Config(
        vocab_size=len(tokenizer), d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2,
        pad_token_id=1, eos_token_id=2, decoder_start_token_id=1, initializer_factor=8.0,
    )  # fmt: skip
    torch.manual_seed(0)
    model = transformers.T5ForConditionalGeneration(config)
    model.generation_config.update(do_sample=True, min_length=56)
    model.save_pretrained(folder)
    return folder


@pytest.mark.parametrize(
    ("prompt", "template"),
    [(None, "{}"), ("summarize: ", "summarize: {}"), ("Q: {question} {x} A:", "Q: {} {{x}} A:")],
)
def test_it_writes_what_transformers_writes_for_the_prompt(tiny_t5, prompt, template):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_t5)
    reference = transformers.AutoModelForSeq2SeqLM.from_pretrained(tiny_t5)
    settings = {"num_beams": 4, "min_new_tokens": 3, "max_new_tokens": 64, "early_stopping": True}
    model, expected = medqu.load(tiny_t5, prompt=prompt), []
    for question in QUESTIONS[:2]:
        inputs = tokenizer(template.format(question), return_tensors="pt")
        assert model.tokenizer.question(question) == inputs.input_ids[0].tolist()
        ids = reference.generate(**inputs, **settings, do_sample=False, min_length=0)[0]
        expected.append(" ".join(tokenizer.decode(ids, skip_special_tokens=True).split()))
    assert all(expected)
    assert model.summarize(QUESTIONS[:2]) == expected
    assert f"|prompt:{json.dumps(prompt) if prompt else 'none'}|" in model.signature


def test_it_is_guarded_and_limited_as_any_model_is(tiny_t5):
    model = medqu.load(tiny_t5)
    (summary,) = model.summarize(["My father has crushing chest pain and cannot breathe."])
    assert (summary.urgent, model.name) == (True, "my-t5")
    with pytest.raises(medqu.InputError, match="the model reads 128"):
        model.summarize(["gout " * 200])
    with pytest.raises(medqu.InputError, match="only summarizes"):
        model.entail(PAIRS)


def test_evaluate_compares_it_with_ours_and_prompts_only_it(command, tiny_t5, tiny_model, tmp_path):
    pd.DataFrame(PAIRS[:2], columns=["question", "summary"]).to_csv(tmp_path / "own.csv")
    options = ["--dataset", tmp_path / "own.csv", "--prompt", "sum:", "--json"]
    out = command("medqu", "evaluate", "--model", tiny_t5, "--against", tiny_model, *options)[1]
    scores = json.loads(out)
    assert 'prompt:"sum:"' in scores["signature"]
    assert "runtime:torch,cpu,float32|model:my-t5@" in scores["signature"]
    assert scores["difference"]["rouge1"] == pytest.approx(scores["rouge1"] - 100)
    status, _, err = command("medqu", "evaluate", "--model", tiny_model, *options)
    assert (status, "A prompt is for" in err) == (2, True)


def edit_config(folder, **changes):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | changes))


def test_code_in_a_models_folder_is_never_run(tiny_t5, tmp_path):
    folder = shutil.copytree(tiny_t5, tmp_path / "custom")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    edit_config(folder, auto_map={"AutoConfig": "own.C", "AutoModelForSeq2SeqLM": "own.M"})
    assert medqu.load(folder).name == "custom"
    edit_config(folder, model_type="own")
    with pytest.raises(medqu.InputError, match="not a sequence-to-sequence model"):
        medqu.load(folder)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "model.safetensors"),
        (lambda f: (f / "model.safetensors").write_bytes(b"cut"), "undamaged"),
        (lambda f: (f / "config.json").write_text("{"), "undamaged"),
        (lambda f: edit_config(f, num_layers=2), "do not fit"),
        (lambda f: edit_config(f, d_ff=32), "do not fit"),
        (lambda f: [file.unlink() for file in f.glob("tokenizer*")], "tokenizer"),
    ],
)
def test_an_incomplete_folder_is_refused(tiny_t5, tmp_path, damage, message):
    damage(folder := shutil.copytree(tiny_t5, tmp_path / "broken"))
    with pytest.raises(medqu.InputError, match=message):
        medqu.load(folder)


def test_a_mistyped_path_is_not_looked_up_on_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    assert not any(map(is_outside, ["mtl", "nope", "runs/typo", "./a/b", "../b", "/a/b", "a/b/c"]))
    assert all(map(is_outside, ["google/flan-t5-base", "google/flan-t5-base@refs/pr/1"]))
