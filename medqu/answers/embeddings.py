"""Sentence embeddings, to find an FAQ that is asked for in other words."""

import shutil
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from medqu.cache import cached_folder
from medqu.inference.batching import map_batches
from medqu.inference.onnx.minilm import Vectors, mean_states, minilm_file, open_tokenizer
from medqu.inference.onnx.runtime import open_session
from medqu.text.tokens import Tokens

_MAX_TOKENS, _BATCH_TOKENS = 64, 512


@cache
def _encoder() -> tuple[Tokenizer, Any]:
    def copy(folder: Path) -> None:
        for name in ("tokenizer.json", "onnx/model.onnx"):
            shutil.copy(minilm_file(name), folder)

    folder = cached_folder("embeddings/minilm", copy)
    tokenizer = open_tokenizer(folder / "tokenizer.json", _MAX_TOKENS)
    return tokenizer, open_session(folder / "model.onnx", fused=False)


def embed(texts: Sequence[str], advance: Callable[[float], None] = lambda share: None) -> Vectors:
    """A unit vector for each text."""
    tokenizer, session = _encoder()

    def run(rows: Tokens) -> list[Vectors]:
        means = mean_states(session, rows)
        return list(means / np.linalg.norm(means, axis=1, keepdims=True))

    distinct = list(dict.fromkeys(map(str.lower, texts)))
    rows = [encoding.ids for encoding in tokenizer.encode_batch(distinct)]
    found = map_batches(run, rows, _BATCH_TOKENS, lambda count: advance(count / len(rows)))
    vectors = dict(zip(distinct, found, strict=True))
    return np.stack([vectors[text.lower()] for text in texts])


def is_common_word(word: str) -> bool:
    """Whether a lower-case word is frequent enough in English to be one of the encoder's tokens."""
    return _encoder()[0].token_to_id(word) is not None
