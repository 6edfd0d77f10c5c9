"""Any sequence-to-sequence model that transformers implements, used as a summarizer."""

from collections.abc import Callable, Sequence
from typing import Any

from torch import nn
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer, PretrainedConfig
from transformers.models.auto.modeling_auto import MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES

from medqu.models.base import SAFE_FLOAT32, loading
from medqu.models.config import Architecture, Decoding
from medqu.models.download import download_base
from medqu.models.generation import generation_config
from medqu.text.cleaning import checked_text
from medqu.text.tokens import Tokens, checked_length
from storage.errors import InputError

PLACEHOLDER = "{question}"
_TOKEN_IDS = [f"{name}_token_id" for name in "decoder_start bos eos pad forced_bos".split()]
_DEFAULT_MAX_LENGTH = 1024
_NO_LIMIT = 1_000_000  # a tokenizer with no limit reports an enormous one


class PromptedTokenizer:
    """A transformers tokenizer that puts each question into a prompt, and never truncates."""

    def __init__(self, tokenizer: Any, limit: int, prompt: str | None) -> None:
        self.backend, self.limit = tokenizer, limit
        prompt = prompt or PLACEHOLDER
        self._template = prompt if PLACEHOLDER in prompt else f"{prompt.rstrip(' ')} {PLACEHOLDER}"

    def question(self, text: str) -> list[int]:
        prompted = self._template.replace(PLACEHOLDER, checked_text(text))
        return checked_length(self.backend(prompted).input_ids, self.limit, "question")

    def summary(self, text: str) -> list[int]:
        return self.backend(text_target=checked_text(text)).input_ids

    def pair(self, chq: str, faq: str) -> list[int]:
        ids = self.backend(checked_text(chq), checked_text(faq, "FAQ")).input_ids
        return checked_length(ids, self.limit, "question with its FAQ")

    def text(self, ids: Sequence[int]) -> str:
        decoded = self.backend.decode(list(ids), skip_special_tokens=True)
        return " ".join(decoded.replace("<n>", " ").split())  # Pegasus' line break


class Seq2SeqSummarizer(nn.Module):
    """Decodes as MedQU's own models do, so that their scores can be compared."""

    def __init__(self, model: Any, tokenizer: PromptedTokenizer) -> None:
        super().__init__()
        self.model, self.tokenizer = model, tokenizer
        self._token_ids = {name: getattr(model.generation_config, name) for name in _TOKEN_IDS}

    def generate(self, chqs: Tokens, decoding: Decoding) -> list[list[int]]:
        """The best summary of each question."""
        self.model.generation_config = generation_config(decoding, **self._token_ids)
        batch = self.tokenizer.backend.pad({"input_ids": list(chqs)}, return_tensors="pt")
        return self.model.generate(**batch.to(self.model.device)).tolist()


def load_seq2seq(
    architecture: Architecture, prompt: str | None, report: Callable[[str], None]
) -> Seq2SeqSummarizer:
    """The model that `architecture.base` names. Neither its code nor a pickle is ever run."""
    name, revision = architecture.base, architecture.revision
    with loading(name, revision) as source:
        model_type = PretrainedConfig.get_config_dict(**source)[0].get("model_type")
    if model_type not in MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES:
        raise InputError(
            f"'{name}' is not a sequence-to-sequence model that transformers implements; use one "
            "such as T5, BART or Pegasus, or run it yourself and give its outputs to `medqu score`."
        )
    download_base(architecture, report)
    with loading(name, revision) as source:
        options = source | {"trust_remote_code": False}
        try:
            config = AutoConfig.from_pretrained(**options)
            tokenizer = AutoTokenizer.from_pretrained(**options, split_special_tokens=True)
        except (ValueError, ImportError, TypeError) as error:
            raise _no_tokenizer(name) from error
        # A config may name an attention kernel on the hub, which would be remote code too.
        model, info = AutoModelForSeq2SeqLM.from_pretrained(
            **options,
            **SAFE_FLOAT32,
            config=config,
            attn_implementation="eager",
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
    if info["missing_keys"] or info["mismatched_keys"]:
        raise InputError(f"The weights of '{name}' do not fit its config.json; save it again.")
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:  # the default, when files are missing
        raise _no_tokenizer(name)
    limits = [tokenizer.model_max_length, getattr(config, "max_position_embeddings", _NO_LIMIT)]
    limit = min((n for n in limits if n < _NO_LIMIT), default=_DEFAULT_MAX_LENGTH)
    return Seq2SeqSummarizer(model, PromptedTokenizer(tokenizer, limit, prompt)).eval()


def _no_tokenizer(name: str) -> InputError:
    return InputError(
        f"The tokenizer of '{name}' could not be loaded; save its tokenizer.json with the model."
    )
