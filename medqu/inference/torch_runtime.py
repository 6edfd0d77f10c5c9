"""Predicting with the torch model: on a GPU, during training, and as the reference."""

from collections.abc import Callable, Sequence

import torch
from transformers import GenerationConfig

from medqu.inference.batching import Output
from medqu.models.config import Decoding
from medqu.models.multitask import MultiTaskBart
from medqu.tokens import QuestionTokenizer, Tokens


class TorchRuntime:
    """Token ids in; generated ids or entailment logits out."""

    def __init__(self, model: MultiTaskBart, tokenizer: QuestionTokenizer) -> None:
        self.model, self.tokenizer = model, tokenizer
        self.start = [model.bart.config.decoder_start_token_id, *tokenizer.prompt]
        self.batch_tokens = 1024 if model.bart.device.type == "cpu" else 16_384

    def generate(self, chqs: Tokens, decoding: Decoding) -> list[list[int]]:
        """The best summary of each question."""
        bart = self.model.bart
        search = {"length_penalty": decoding.length_penalty, "early_stopping": True}
        # This replaces the base's own settings, which may be for news: 56 tokens at least.
        bart.generation_config = GenerationConfig(
            num_beams=decoding.beams,
            min_new_tokens=decoding.min_tokens,
            max_new_tokens=decoding.max_tokens,
            no_repeat_ngram_size=decoding.no_repeat_ngram,
            decoder_start_token_id=bart.config.decoder_start_token_id,
            eos_token_id=bart.config.eos_token_id,
            pad_token_id=bart.config.pad_token_id,
            **(search if decoding.beams > 1 else {}),
        )

        def run(rows: Tokens) -> list[list[int]]:
            ids, real = self.model.pad(rows)
            start = ids.new_tensor([self.start] * len(rows))
            written = bart.generate(input_ids=ids, attention_mask=real, decoder_input_ids=start)
            return list(written[:, 1:].tolist())

        return _halving(run, chqs)

    def entailment_logits(self, pairs: Tokens) -> list[float]:
        """The uncalibrated logit of each pair."""
        return _halving(lambda rows: self.model.entailment_logits(rows).tolist(), pairs)


def _halving(run: Callable[[Tokens], Sequence[Output]], rows: Tokens) -> list[Output]:
    """Run a batch; when the GPU's memory runs out, run its halves instead."""
    try:
        with torch.no_grad():
            return list(run(rows))
    except torch.OutOfMemoryError:
        if len(rows) == 1:
            raise
    middle = len(rows) // 2
    return _halving(run, rows[:middle]) + _halving(run, rows[middle:])
