"""A BART-large of random weights, to time a machine without downloading BART."""

import json
from pathlib import Path

import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import BartConfig, BartForConditionalGeneration, BartTokenizer

from medqu.experiments.bench.inputs import bench_pairs
from medqu.models.checkpoint import save_model
from medqu.models.config import Architecture, Decoding, ModelConfig
from medqu.models.systems import build_network

_SUMMARY_TOKENS = 16  # fixed, since random weights would never write the end token


def save_random_model(folder: Path) -> Path:
    """Its tokenizer is learnt from the timed questions, so that they are of their usual length."""
    base = folder / "base"
    base.mkdir()
    config, pieces = BartConfig(), ByteLevelBPETokenizer()
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    texts = [pair.chq for pair in bench_pairs("summary", 100)]
    pieces.train_from_iterator(
        texts, config.vocab_size, min_frequency=1, special_tokens=specials, show_progress=False
    )
    pieces.save_model(str(base))
    learnt = pieces.get_vocab()
    unused = {f"unused{n}": n for n in range(len(learnt), config.vocab_size)}
    (base / "vocab.json").write_text(json.dumps(learnt | unused), "utf-8")
    BartTokenizer.from_pretrained(base).save_pretrained(base)
    torch.manual_seed(0)
    BartForConditionalGeneration(config).save_pretrained(base)
    architecture = Architecture(base=str(base))
    decoding = Decoding(min_tokens=_SUMMARY_TOKENS, max_tokens=_SUMMARY_TOKENS)
    settings = ModelConfig(model=architecture, decoding=decoding)
    save_model(build_network(architecture), settings, folder / "random")
    return folder / "random"
