"""BERTScore (Zhang et al. 2020), by torchmetrics, with the paper's model and layer for English."""

from collections.abc import Sequence
from importlib.metadata import version

import torch
from torch import Tensor
from torchmetrics.functional.text import bert_score
from transformers import AutoModel, AutoTokenizer

from medqu.inference.batching import map_batches
from medqu.inference.device import choose_device
from medqu.inference.model import Advance
from medqu.models.base import SAFE_FLOAT32, loading
from medqu.models.config import Architecture
from medqu.models.download import download_base
from medqu.progress import console
from medqu.text.tokens import Tokens

MODEL, LAYER = "FacebookAI/roberta-large", 17
REVISION = "722cf37b1afa9454edce342e7895e588b6ff1d59"
_MAX_TOKENS = 512
_PAIRS_AT_ONCE, _BATCH_TOKENS = 256, 1024


class BertScorer:
    """F1 from 0 to 100, with no IDF weights and no rescaling."""

    def __init__(self) -> None:
        download_base(Architecture(base=MODEL, revision=REVISION), console.print)
        with loading(MODEL, REVISION) as source:
            self._tokenizer = AutoTokenizer.from_pretrained(**source, split_special_tokens=True)
            self._model = AutoModel.from_pretrained(
                **source, **SAFE_FLOAT32, num_hidden_layers=LAYER, add_pooling_layer=False
            )
        self._model.to(choose_device())
        self.signature = (
            f"bertscore:f1,{MODEL}@{REVISION[:12]},layer={LAYER},no-idf,unscaled,"
            f"torchmetrics={version('torchmetrics')}"
        )

    def __call__(self, pairs: Sequence[tuple[str, str]], advance: Advance = None) -> list[float]:
        """The score of each (reference, summary). An empty summary scores 0."""
        scores: list[float] = []
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            chunk = pairs[start : start + _PAIRS_AT_ONCE]
            texts = list(dict.fromkeys(text for pair in chunk for text in pair))
            embedded = map_batches(self._embed, list(map(self._encode, texts)), _BATCH_TOKENS)
            states = dict(zip(texts, embedded, strict=True))
            scores += [
                self._f1(states[reference], states[summary]) if summary else 0.0
                for reference, summary in chunk
            ]
            if advance:
                advance(len(chunk))
        return scores

    def _encode(self, text: str) -> list[int]:
        """With a leading space and cut to the model's length, as in the authors' code."""
        return self._tokenizer(f" {text}", truncation=True, max_length=_MAX_TOKENS).input_ids

    @torch.no_grad()
    def _embed(self, rows: Tokens) -> list[Tensor]:
        batch = self._tokenizer.pad({"input_ids": list(rows)}, return_tensors="pt")
        states = self._model(**batch.to(self._model.device)).last_hidden_state.cpu()
        return [padded[: len(row)] for padded, row in zip(states, rows, strict=True)]

    def _f1(self, reference: Tensor, summary: Tensor) -> float:
        """One pair a call: torchmetrics 1.9 sorts a batch by length and then mismatches its pairs.

        So the texts are embedded beforehand, in batches, and the "token ids" given here are
        indices into those embeddings.
        """
        states = torch.cat([reference, summary])
        indices = torch.arange(len(states))[None].split([len(reference), len(summary)], dim=1)
        target, predicted = (
            {"input_ids": i, "attention_mask": torch.ones_like(i)} for i in indices
        )
        lookup = torch.nn.Embedding.from_pretrained(states)
        lookup.config = self._model.config
        scores = bert_score(
            predicted,
            target,
            model=lookup,
            user_forward_fn=lambda model, batch: model(batch["input_ids"]),
        )
        return 100 * torch.as_tensor(scores["f1"]).item()
