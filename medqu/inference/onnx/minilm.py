"""all-MiniLM-L6-v2 (Apache 2.0), the small encoder behind urgency and the search for answers."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from medqu.data.full_disk import raise_if_disk_full
from storage.errors import InputError

_MODEL, _REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
Vectors = NDArray[np.float32]


@cache
def minilm_file(name: str) -> Path:
    """`tokenizer.json` or `onnx/model.onnx`, downloaded on first use."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(_MODEL, name, revision=_REVISION))
    except Exception as error:  # a dropped transfer raises whatever its transport does
        raise_if_disk_full(error, _MODEL, "HF_HOME")
        raise InputError(f"{_MODEL} could not be downloaded; check the connection.") from None


def open_tokenizer(file: Path, max_tokens: int, stride: int = 0) -> Tokenizer:
    """Tokens beyond `max_tokens` overflow into windows that overlap by `stride`."""
    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens, stride=stride)
    return tokenizer


def mean_states(session: Any, rows: Sequence[Sequence[int]]) -> Vectors:
    """For each row of token ids, the mean of its last hidden states."""
    longest = max(map(len, rows))
    ids = np.array([[*row, *[0] * (longest - len(row))] for row in rows], np.int64)
    attention_mask = (ids != 0).astype(np.int64)
    feed = {"input_ids": ids, "attention_mask": attention_mask, "token_type_ids": 0 * ids}
    states = session.run(None, feed)[0]
    return states.mean(axis=1, where=attention_mask[..., None] == 1)
