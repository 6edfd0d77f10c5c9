"""Finding a base's files in the hub's cache, and failing to download them."""

import errno
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import pytest
import torch
import transformers

from medqu.models import base
from medqu.models.config import Architecture
from medqu.models.download import download_base, pinned
from medqu.models.systems import build_network
from storage.errors import InputError

MAIN, PULL_REQUEST = "a" * 40, "b" * 40


@pytest.mark.parametrize("converted", [False, True])
def test_the_commit_that_holds_the_safetensors_is_pinned(tmp_path, monkeypatch, converted):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    commit = PULL_REQUEST if converted else MAIN
    files = {"refs/main": MAIN, "refs/refs/pr/3": PULL_REQUEST}
    files |= {f"snapshots/{MAIN}/config.json": "{}", f"snapshots/{commit}/model.safetensors": ""}
    for name, text in files.items():
        file = tmp_path / "models--lab--bart" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    assert pinned(Architecture(base="lab/bart")).revision == commit


@pytest.mark.parametrize(
    "error",
    [
        OSError(errno.ENOSPC, "Voll"),
        RuntimeError("IO Error: No space left on device (os error 28)"),
    ],
)
def test_a_full_disk_is_reported_as_such(monkeypatch, error):
    def fail(*_, **__):
        raise OSError("Can't load the model.") from error

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fail)
    monkeypatch.setattr(transformers.BartConfig, "get_config_dict", fail)
    architecture = Architecture(base="lab/bart")
    with pytest.raises(InputError, match="The disk filled up while lab/bart"):
        download_base(architecture, print)
    with pytest.raises(InputError, match="The disk filled up while lab/bart"):
        base.load_tokenizer(architecture)


def test_the_head_is_read_from_shards_without_loading_the_classifier(
    tiny_nli_base, tmp_path, monkeypatch
):
    classifier = transformers.BartForSequenceClassification.from_pretrained(tiny_nli_base)
    classifier.save_pretrained(tmp_path, max_shard_size="50KB")
    monkeypatch.setattr(transformers.PreTrainedModel, "from_pretrained", None)
    head = base.load_head(Architecture(base=str(tmp_path)), classifier.config)
    torch.testing.assert_close(head.state_dict(), classifier.classification_head.state_dict())


def test_models_that_load_at_once_all_get_their_weights(tiny_nli_base):
    architecture = Architecture(base=str(tiny_nli_base))
    with ThreadPoolExecutor(4) as threads:
        models = list(threads.map(lambda _: build_network(architecture), range(8)))
    for model in [*models, build_network(architecture)]:
        assert model.bart.lm_head.weight is model.bart.model.shared.weight
        assert not any(weight.is_meta for weight in model.parameters())
