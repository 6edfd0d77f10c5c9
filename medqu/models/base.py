"""Loading the pretrained BART that a model is built on."""

from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer
from transformers import AutoTokenizer, BartConfig, BartForConditionalGeneration
from transformers import BartForSequenceClassification as BartClassifier

from medqu.models.config import Architecture
from medqu.models.head import EntailmentHead
from storage.errors import InputError


def load_base(
    architecture: Architecture, dropout: float = 0.0
) -> tuple[BartForConditionalGeneration, EntailmentHead | None, Tokenizer]:
    """The base as a summarizer, a head if the model does RQE, and the tokenizer."""
    # The load report would list a classifier's head as unused, though it is read below.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    name, revision = architecture.base, architecture.revision or "main"
    try:
        if BartConfig.get_config_dict(name, revision=revision)[0].get("model_type") != "bart":
            raise InputError(f"The base '{name}' is not a BART model; name one that is.")
        config = BartConfig.from_pretrained(name, revision=revision, dropout=dropout)
        config.attention_dropout = config.activation_dropout = 0.0
        options = {"revision": revision, "use_safetensors": True, "dtype": torch.float32}
        bart = BartForConditionalGeneration.from_pretrained(name, config=config, **options)
        tokenizer = AutoTokenizer.from_pretrained(name, revision=revision).backend_tokenizer
        labels = [str(label).lower() for _, label in sorted((config.id2label or {}).items())]
        if not architecture.rqe:
            head = None
        elif "entailment" in labels:
            pretrained = BartClassifier.from_pretrained(name, **options).classification_head
            head = EntailmentHead(config.d_model, len(labels), labels.index("entailment"))
            head.load_state_dict(pretrained.state_dict())
        else:
            head = EntailmentHead(config.d_model, classes=2, entailment=1)
    except OSError as error:
        remedy = "it needs model.safetensors" if Path(name).is_dir() else _HUB_REMEDY
        raise InputError(f"The base model '{name}' could not be loaded; {remedy}.") from error
    return bart, head, tokenizer


_HUB_REMEDY = "check its name and the connection to huggingface.co"
