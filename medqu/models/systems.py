"""Building each system's untrained network and its tokenizer."""

from collections.abc import Sequence

from medqu.models import base
from medqu.models.baselines.adversarial import AdversarialBert
from medqu.models.baselines.alternating import GuoBart, PasunuruBart
from medqu.models.baselines.recurrent import RecurrentSummarizer
from medqu.models.baselines.svm import FeatureSvm
from medqu.models.baselines.words import WordTokenizer
from medqu.models.config import Architecture
from medqu.models.multitask import MultiTaskBart
from medqu.models.network import Network
from medqu.text.tokens import QuestionTokenizer, Tokenizing


def build_tokenizer(architecture: Architecture) -> Tokenizing:
    """The base's tokenizer, or whole words for a system that has no base."""
    return base.load_tokenizer(architecture) if architecture.has_base else WordTokenizer()


def build_network(
    architecture: Architecture,
    dropout: float = 0.0,
    vocabulary: Sequence[str] = (),
    tokenizer: Tokenizing | None = None,
) -> Network:
    """The system's network, on its pretrained base if it has one."""
    with base.LOADING_LOCK:
        if architecture.family == "lstm":
            return RecurrentSummarizer(architecture, vocabulary, dropout)
        if architecture.family == "svm":
            return FeatureSvm(architecture)
        tokenizer = tokenizer or base.load_tokenizer(architecture)
        assert isinstance(tokenizer, QuestionTokenizer)
        if architecture.family == "bert":
            separator = tokenizer.question("a")[-1]
            return AdversarialBert(base.load_bert(architecture, dropout), separator, architecture)
        bart = base.load_bart(architecture, dropout)
        if alternating := {"pasunuru": PasunuruBart, "guo": GuoBart}.get(architecture.system):
            return alternating(bart, architecture, tokenizer.prompt)
        head = base.load_head(architecture, bart.config) if architecture.entails else None
        return MultiTaskBart(bart, head, architecture, tokenizer.prompt)
