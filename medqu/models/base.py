"""Loading the pretrained model that a system is built on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoTokenizer, BartConfig, BartForConditionalGeneration
from transformers import BartForSequenceClassification as BartClassifier

from medqu.models.config import Architecture
from medqu.models.head import EntailmentHead
from medqu.text.tokens import QuestionTokenizer
from storage.errors import InputError

_HUB_REMEDY = "check its name and the connection to huggingface.co"
_WEIGHTS: dict[str, Any] = {"use_safetensors": True, "dtype": torch.float32}


class UnreachableBase(InputError):
    """The base is neither on this machine nor to be had from huggingface.co."""


@contextmanager
def _loading(architecture: Architecture) -> Iterator[dict[str, str]]:
    """Yield the arguments that name the base, once it is known to be of the right family."""
    # The load report would list a classifier's head as unused, though it is read afterwards.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    name, family = architecture.base, architecture.family
    place = {"pretrained_model_name_or_path": name, "revision": architecture.revision or "main"}
    try:
        # BioBERT's settings are older than the field `model_type`.
        if BartConfig.get_config_dict(**place)[0].get("model_type", "bert") != family:
            raise InputError(
                f"The base '{name}' is not a {family.upper()} model; name one that is."
            )
        yield place
    except OSError as error:
        remedy = "it needs model.safetensors" if Path(name).is_dir() else _HUB_REMEDY
        raise UnreachableBase(f"The base model '{name}' could not be loaded; {remedy}.") from error


def load_tokenizer(architecture: Architecture) -> QuestionTokenizer:
    """The base's tokenizer, which refuses what the base has no positions for."""
    with _loading(architecture) as place:
        kind = AutoTokenizer if architecture.family == "bart" else transformers.BertTokenizer
        limit = BartConfig.get_config_dict(**place)[0]["max_position_embeddings"]
        return QuestionTokenizer(kind.from_pretrained(**place).backend_tokenizer, limit)


def load_bart(architecture: Architecture, dropout: float) -> BartForConditionalGeneration:
    """The base as a summarizer."""
    with _loading(architecture) as place:
        config = BartConfig.from_pretrained(**place, dropout=dropout)
        config.attention_dropout = config.activation_dropout = 0.0
        return BartForConditionalGeneration.from_pretrained(**place, config=config, **_WEIGHTS)


def load_head(architecture: Architecture, config: BartConfig) -> EntailmentHead:
    """The base's own head if it was trained for entailment, else a new one."""
    labels = [str(label).lower() for _, label in sorted((config.id2label or {}).items())]
    if "entailment" not in labels:
        return EntailmentHead(config.d_model, classes=2, entailment=1)
    with _loading(architecture) as place:
        pretrained = BartClassifier.from_pretrained(**place, **_WEIGHTS).classification_head
    head = EntailmentHead(config.d_model, len(labels), labels.index("entailment"))
    head.load_state_dict(pretrained.state_dict())
    return head


def load_bert(architecture: Architecture, dropout: float) -> Any:
    """The base as an encoder."""
    with _loading(architecture) as place:
        dropouts = {"hidden_dropout_prob": dropout, "attention_probs_dropout_prob": 0.0}
        return transformers.BertModel.from_pretrained(
            **place, add_pooling_layer=False, **dropouts, **_WEIGHTS
        )
