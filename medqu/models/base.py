"""Loading the pretrained model, or base, that a system is built on."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError, safe_open
from torch import Tensor
from transformers import AutoTokenizer, BartConfig, BartForConditionalGeneration

from medqu.data.full_disk import raise_if_disk_full
from medqu.models.config import Architecture
from medqu.models.download import weights_folder
from medqu.models.head import EntailmentHead
from medqu.text.tokens import QuestionTokenizer
from storage.errors import InputError

# While transformers loads a model, it patches `tie_weights` and torch's initialisers for the whole
# process. A model that another thread builds meanwhile is left with missing weights.
LOADING_LOCK = threading.RLock()
SAFE_FLOAT32: dict[str, Any] = {"use_safetensors": True, "dtype": torch.float32}
_HEAD_PREFIX = "classification_head."


class UnreachableBase(InputError):
    """The model is neither on this machine nor available from huggingface.co."""


@contextmanager
def loading(name: str, revision: str | None) -> Iterator[dict[str, str]]:
    """Yield the arguments for `from_pretrained`, and turn its failures into one sentence."""
    # The load report would list a classifier's head as unused, though it is read afterwards.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        with LOADING_LOCK:
            yield {"pretrained_model_name_or_path": name, "revision": revision or "main"}
    except Exception as error:
        raise_if_disk_full(error, name, "HF_HOME")
        if not isinstance(error, OSError | SafetensorError):
            raise
        if Path(name).is_dir():
            remedy = "it needs an undamaged config.json and model.safetensors"
        else:
            remedy = "check its name and the connection to huggingface.co"
        raise UnreachableBase(f"The model '{name}' could not be loaded; {remedy}.") from error


def load_tokenizer(architecture: Architecture) -> QuestionTokenizer:
    """The base's tokenizer. A base of another family than the architecture's is refused."""
    name, family = architecture.base, architecture.family
    with loading(name, architecture.revision) as source:
        config = BartConfig.get_config_dict(**source)[0]
        if config.get("model_type", "bert") != family:  # BioBERT's config has no `model_type`
            raise InputError(
                f"The base '{name}' is not a {family.upper()} model; name one that is."
            )
        kind = AutoTokenizer if family == "bart" else transformers.BertTokenizer
        backend = kind.from_pretrained(**source, trust_remote_code=False).backend_tokenizer
        return QuestionTokenizer(backend, config["max_position_embeddings"])


def load_bart(architecture: Architecture, dropout: float) -> BartForConditionalGeneration:
    """Load the pretrained BART with its language-modelling head."""
    with loading(architecture.base, architecture.revision) as source:
        config = BartConfig.from_pretrained(**source, dropout=dropout)
        config.attention_dropout = config.activation_dropout = 0.0
        return BartForConditionalGeneration.from_pretrained(**source, config=config, **SAFE_FLOAT32)


def load_head(architecture: Architecture, config: BartConfig) -> EntailmentHead:
    """The base's own head if it was trained for entailment, else a new one."""
    labels = [str(label).lower() for _, label in sorted((config.id2label or {}).items())]
    if "entailment" not in labels:
        return EntailmentHead(config.d_model, classes=2, entailment=1)
    head = EntailmentHead(config.d_model, len(labels), labels.index("entailment"))
    folder = weights_folder(architecture)
    assert folder is not None, "load_bart has downloaded the base"
    if pretrained := _head_tensors(folder):
        head.load_state_dict(pretrained)
    return head


def _head_tensors(folder: Path) -> dict[str, Tensor]:
    tensors = {}
    for file in (*folder.glob("model-*-of-*.safetensors"), *folder.glob("model.safetensors")):
        with safe_open(file, "pt") as saved:
            for key in saved.keys():  # noqa: SIM118 (not a dict)
                if key.startswith(_HEAD_PREFIX):
                    tensors[key.removeprefix(_HEAD_PREFIX)] = saved.get_tensor(key)
    return tensors


def load_bert(architecture: Architecture, dropout: float) -> Any:
    """Load the pretrained BERT encoder, without its pooler."""
    with loading(architecture.base, architecture.revision) as source:
        dropouts = {"hidden_dropout_prob": dropout, "attention_probs_dropout_prob": 0.0}
        return transformers.BertModel.from_pretrained(
            **source, add_pooling_layer=False, **dropouts, **SAFE_FLOAT32
        )
