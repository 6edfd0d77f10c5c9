"""Decoding settings as transformers' `generate` takes them."""

from transformers import GenerationConfig

from medqu.models.config import Decoding


def generation_config(decoding: Decoding, **token_ids: object) -> GenerationConfig:
    """A config to replace the model's defaults, such as BART-CNN's minimum of 56 tokens."""
    beam_search = {"length_penalty": decoding.length_penalty, "early_stopping": True}
    return GenerationConfig(
        num_beams=decoding.beams,
        min_new_tokens=decoding.min_tokens,
        max_new_tokens=decoding.max_tokens,
        no_repeat_ngram_size=decoding.no_repeat_ngram,
        **token_ids,
        **(beam_search if decoding.beams > 1 else {}),
    )
