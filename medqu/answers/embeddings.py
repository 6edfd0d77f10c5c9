"""Sentence embeddings from all-MiniLM-L6-v2 (Apache 2.0), to find a topic in other words."""

import shutil
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from medqu.cache import cached_folder
from medqu.inference.batching import map_batches
from medqu.inference.onnx.runtime import open_session
from medqu.text.tokens import Tokens
from storage.errors import InputError

_MODEL, _REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
_MOST_TOKENS, _BATCH_TOKENS = 64, 512
Vectors = NDArray[np.float32]


@cache
def _encoder() -> tuple[Tokenizer, Any]:
    folder = cached_folder(f"embeddings/{_REVISION[:12]}", _download)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MOST_TOKENS)
    return tokenizer, open_session(folder / "model.onnx", fused=False)


def _download(folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    for file in ("tokenizer.json", "onnx/model.onnx"):
        try:
            downloaded = hf_hub_download(_MODEL, file, revision=_REVISION)
        except OSError:
            raise InputError(f"{_MODEL} could not be downloaded; check the connection.") from None
        shutil.copy(downloaded, folder / Path(file).name)


def embed(texts: Sequence[str], advance: Callable[[float], None] = lambda share: None) -> Vectors:
    """A unit vector for each text."""
    tokenizer, session = _encoder()

    def run(rows: Tokens) -> list[Vectors]:
        ids = np.array([[*row, *[0] * (len(rows[0]) - len(row))] for row in rows])
        attention_mask = (ids != 0).astype(np.int64)
        feed = {"input_ids": ids, "attention_mask": attention_mask, "token_type_ids": 0 * ids}
        sums = (session.run(None, feed)[0] * attention_mask[..., None]).sum(
            axis=1, dtype=np.float32
        )
        return list(sums / np.linalg.norm(sums, axis=1, keepdims=True))

    distinct = list(dict.fromkeys(map(str.lower, texts)))
    rows = [encoding.ids for encoding in tokenizer.encode_batch(distinct)]
    found = map_batches(run, rows, _BATCH_TOKENS, lambda count: advance(count / len(rows)))
    vectors = dict(zip(distinct, found, strict=True))
    return np.stack([vectors[text.lower()] for text in texts])
