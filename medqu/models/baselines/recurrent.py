"""The summarizers of Ben Abacha and Demner-Fushman 2019.

An attentional BiLSTM (Nallapati et al. 2016), to which the pointer-generator adds copying, and the
third system coverage (See et al. 2017).
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from medqu.models.baselines.words import END, word_from_id, word_id
from medqu.models.beam_search import BEAM_MARGIN, BeamSearch, options_needed
from medqu.models.config import Architecture, Decoding
from medqu.models.network import Network
from medqu.text.tokens import Tokens

_MAX_VOCABULARY = 50_000
_MIN_PAIRS = 2  # rarer words stay out of the vocabulary, so that training has words to copy
_PADDING, _UNKNOWN = 0, 1  # vocabulary indices, before those of the words
_EPSILON = 1e-12
State = tuple[Tensor, Tensor]


def common_words(pairs: Iterable[Sequence[int]]) -> list[str]:
    """The vocabulary of the training pairs, given each pair's tokens."""
    uses = Counter(token for pair in pairs for token in dict.fromkeys(pair) if token != END)
    return [
        word_from_id(token) for token, n in uses.most_common(_MAX_VOCABULARY) if n >= _MIN_PAIRS
    ]


def coverage_loss(attention: Tensor) -> Tensor:
    """Σᵢ min(aᵢᵗ, cᵢᵗ) for each step t, where c sums the attention of the steps before it."""
    return torch.minimum(attention, attention.cumsum(dim=1) - attention).sum(dim=2)


@dataclass(frozen=True)
class Encoded:
    """The encoder's output. `indices` are the source words in the extended vocabulary."""

    indices: Tensor
    states: Tensor
    keys: Tensor
    start: State


class RecurrentSummarizer(Network):
    """The BiLSTM, the pointer-generator, or that with coverage, by the architecture's `system`."""

    prompt_length = 0

    def __init__(self, architecture: Architecture, vocabulary: Sequence[str], dropout: float):
        super().__init__(architecture)
        self.vocabulary = vocabulary
        self._tokens = [END, END, END, *map(word_id, vocabulary)]  # padding, unknown, the end
        self._token_to_index = {token: index for index, token in enumerate(self._tokens)}
        hidden, embedded = architecture.hidden_size, architecture.embedding_size
        self.dropout = nn.Dropout(dropout)
        self.embedding = nn.Embedding(len(self._tokens), embedded, _PADDING)
        self.encoder = nn.LSTM(embedded, hidden, batch_first=True, bidirectional=True)
        self.bridge = nn.Linear(4 * hidden, 2 * hidden)
        self.decoder = nn.LSTM(embedded, hidden, batch_first=True)
        self.key, self.query = nn.Linear(2 * hidden, hidden), nn.Linear(hidden, hidden, bias=False)
        self.energy = nn.Linear(hidden, 1, bias=False)
        self.mix, self.output = nn.Linear(3 * hidden, hidden), nn.Linear(hidden, len(self._tokens))
        copies, covers = architecture.system != "seq2seq", architecture.system == "coverage"
        self.switch = nn.Linear(3 * hidden + embedded, 1) if copies else None
        self.coverage = nn.Linear(1, hidden, bias=False) if covers else None

    def summary_nll(self, chqs: Tokens, faqs: Tokens, label_smoothing: float = 0.0) -> Tensor:
        """The NLL, plus the coverage loss if the system has one. Labels are never smoothed."""
        oovs = [self._oov_indices(chq) for chq in chqs]
        encoded = self._encode(chqs, oovs)
        targets, attention_mask = self._to_indices(faqs, oovs)
        inputs = functional.pad(targets[:, :-1], (1, 0), value=self._token_to_index[END])
        probabilities, attention, _ = self._decode(encoded, inputs, encoded.start)
        losses = -probabilities.gather(2, targets[..., None])[..., 0].clamp(min=_EPSILON).log()
        if self.coverage is not None:
            losses = losses + coverage_loss(attention)
        return losses[attention_mask].sum()

    def generate(self, chqs: Tokens, decoding: Decoding) -> list[list[int]]:
        return [self._search(chq, decoding) for chq in chqs]

    def _search(self, chq: Sequence[int], decoding: Decoding) -> list[int]:
        oov = self._oov_indices(chq)
        encoded, tokens = self._encode([chq], [oov]), [*self._tokens, *oov]
        search, state = BeamSearch([END], END, decoding, BEAM_MARGIN), encoded.start
        coverage = encoded.keys.new_zeros(1, len(chq))
        while live := search.live:
            parents = [hypothesis.parent for hypothesis in live]
            inputs, _ = self._to_indices([h.tokens[-1:] for h in live], [oov] * len(live))
            state, coverage = (state[0][:, parents], state[1][:, parents]), coverage[parents]
            probabilities, attention, state = self._decode(encoded, inputs, state, coverage)
            coverage = coverage + attention[:, 0]
            scores = probabilities[:, 0, : len(tokens)].clamp(min=_EPSILON).log()
            scores[:, [_PADDING, _UNKNOWN]] = -torch.inf
            best, indices = scores.topk(min(options_needed(decoding), len(tokens) - 2))
            words = [[tokens[index] for index in beam] for beam in indices.tolist()]
            search.advance(words, best.tolist())
        return search.best.ids

    def _oov_indices(self, chq: Sequence[int]) -> dict[int, int]:
        """The extended vocabulary: an index for each out-of-vocabulary word that can be copied."""
        unknown = dict.fromkeys(
            t for t in chq if t not in self._token_to_index and self.switch is not None
        )
        return {token: index for index, token in enumerate(unknown, start=len(self._tokens))}

    def _to_indices(self, texts: Tokens, oovs: list[dict[int, int]]) -> tuple[Tensor, Tensor]:
        indices = [
            [self._token_to_index.get(token) or oov.get(token, _UNKNOWN) for token in text]
            for text, oov in zip(texts, oovs, strict=True)
        ]
        return self.padded(indices, _PADDING)

    def _embedded(self, indices: Tensor) -> Tensor:
        return self.dropout(
            self.embedding(indices.masked_fill(indices >= len(self._tokens), _UNKNOWN))
        )

    def _encode(self, chqs: Tokens, oovs: list[dict[int, int]]) -> Encoded:
        indices, attention_mask = self._to_indices(chqs, oovs)
        packed = pack_padded_sequence(
            self._embedded(indices), attention_mask.sum(dim=1).cpu(), True, False
        )
        outputs, (last, cell) = self.encoder(packed)
        states = pad_packed_sequence(outputs, batch_first=True)[0]
        first, memory = self.bridge(torch.cat([*last, *cell], dim=1)).relu()[None].chunk(2, dim=2)
        return Encoded(indices, states, self.key(states), (first.contiguous(), memory.contiguous()))

    def _decode(
        self, encoded: Encoded, inputs: Tensor, state: State, coverage: Tensor | None = None
    ) -> tuple[Tensor, Tensor, State]:
        """Each step's probabilities and attention. One question may serve many rows of inputs."""
        embedded = self._embedded(inputs)
        outputs, state = self.decoder(embedded, state)
        attention = self._attend(encoded, self.query(outputs), coverage)
        features = self.dropout(torch.cat([outputs, attention @ encoded.states], dim=2))
        probabilities = self.output(self.mix(features)).float().softmax(dim=2)
        if self.switch is not None:
            p_gen = self.switch(torch.cat([features, embedded], dim=2)).float().sigmoid()
            probabilities = functional.pad(p_gen * probabilities, (0, encoded.indices.shape[1]))
            sources = encoded.indices[:, None].expand_as(attention)
            probabilities = probabilities.scatter_add(2, sources, (1 - p_gen) * attention)
        return probabilities, attention, state

    def _attend(self, encoded: Encoded, queries: Tensor, coverage: Tensor | None) -> Tensor:
        """Bahdanau's attention, as [row, step, word of the question]."""
        padding, steps = encoded.indices == _PADDING, []
        coverage = torch.zeros_like(padding, dtype=torch.float32) if coverage is None else coverage
        for query in queries.unbind(dim=1):
            features = encoded.keys + query[:, None]
            if self.coverage is not None:
                features = features + self.coverage(coverage[..., None])
            energies = self.energy(features.tanh())[..., 0].float()
            steps.append(energies.masked_fill(padding, -torch.inf).softmax(dim=1))
            coverage = coverage + steps[-1]
        return torch.stack(steps, dim=1)
