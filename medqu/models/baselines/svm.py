"""A linear SVM on the similarity of two questions, after Ben Abacha and Demner-Fushman 2016."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import torch
from bm25s.stopwords import STOPWORDS_EN_PLUS
from rapidfuzz.distance import Levenshtein
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from torch import Tensor, nn

from medqu.models.baselines.words import END, word_from_id
from medqu.models.config import Architecture
from medqu.models.network import Network
from medqu.text.tokens import Tokens
from medqu.text.words import stems
from storage.errors import InputError

_STOP_WORDS = frozenset(STOPWORDS_EN_PLUS)


def features(pair: Sequence[int]) -> list[float]:
    """Five similarities, their maximum and mean, the ratio of lengths, and the words in common."""
    middle = pair.index(END)
    chq, faq = _terms(pair[:middle]), _terms(pair[middle + 1 : -1])
    common, bigrams = set(chq) & set(faq), [set(pairwise(terms)) for terms in (chq, faq)]
    counts = Counter(chq), Counter(faq)
    norms = math.prod(math.hypot(*count.values()) for count in counts)
    similarities = [
        _ratio(len(common), len(set(faq))),  # word overlap
        _ratio(2 * len(bigrams[0] & bigrams[1]), sum(map(len, bigrams))),  # Dice
        _ratio(sum(counts[0][term] * counts[1][term] for term in common), norms),  # cosine
        Levenshtein.normalized_similarity(" ".join(chq), " ".join(faq)),
        _ratio(len(common), len({*chq, *faq})),  # Jaccard
    ]
    mean = sum(similarities) / len(similarities)
    return [*similarities, max(similarities), mean, _ratio(len(faq), len(chq)), len(common)]


def _terms(tokens: Sequence[int]) -> list[str]:
    words = map(word_from_id, tokens)
    return stems([word for word in words if word[0].isalnum() and word not in _STOP_WORDS])


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


class FeatureSvm(Network):
    """Fitted by scikit-learn, and kept as the one linear layer that results."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.head = nn.Linear(len(features([END, END])), 1).requires_grad_(False)

    def fit(self, pairs: Tokens, labels: Sequence[bool]) -> None:
        if len(set(labels)) < 2:
            raise InputError("An SVM needs both true and false pairs to train on; add some.")
        rows, scaler = list(map(features, pairs)), StandardScaler()
        svm = LinearSVC(random_state=0).fit(scaler.fit_transform(rows), labels)
        weights = svm.coef_ / scaler.scale_
        self.head.weight.copy_(torch.from_numpy(weights))
        self.head.bias.copy_(torch.from_numpy(svm.intercept_ - weights @ scaler.mean_))

    def entailment_logits(self, pairs: Tokens) -> Tensor:
        return self.head(self.head.weight.new_tensor(list(map(features, pairs))))[:, 0].float()
