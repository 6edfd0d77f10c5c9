"""Token pruning: the layer from which the entailment decoder can drop the question's tokens.

The decoder's input is the whole pair, but its upper layers also get the patient's question through
cross-attention. Keeping only the FAQ's positions saves most of their work. The first layer at which
that is harmless depends on the model, so it is measured when the model is converted.
"""

from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from medqu.data.corpora.written import read_entailment
from medqu.inference.onnx.runtime import faq_positions
from medqu.text.tokens import QuestionTokenizer
from storage.errors import InputError

_CALIBRATION_PAIRS = 12
_TOLERANCE = 0.06  # the logits' mean change, over their standard deviation


@torch.no_grad()
def first_layer_without_question(model: Any, tokenizer: QuestionTokenizer) -> int:
    """The lowest decoder layer that can drop the question; the number of layers if none can.

    It is measured on model-written training pairs.
    """
    pairs, probes = read_entailment("questions").splits["train"], []
    for pair in pairs[:: len(pairs) // _CALIBRATION_PAIRS]:
        with suppress(InputError):  # too long for a very small BART
            probes.append(_Probe(model, tokenizer.pair(pair.chq, pair.faq)))
    layers = len(model.rqe_decoder.layers)
    if len(probes) < 2:
        return layers
    exact = torch.cat([probe.logit(layers) for probe in probes])
    for layer in reversed(range(layers)):
        change = torch.cat([probe.logit(layer) for probe in probes]) - exact
        if change.abs().mean() > _TOLERANCE * exact.std():
            return layer + 1
    return 0


class _Probe:
    """One pair's hidden states at the input of each decoder layer."""

    def __init__(self, model: Any, pair: list[int]) -> None:
        config = model.bart.config
        self._model, self._kept = model, faq_positions(pair, config.eos_token_id)
        self._encoded = model.bart.model.encoder(torch.tensor([pair])).last_hidden_state
        self._states = model.rqe_decoder(
            torch.tensor([[config.decoder_start_token_id, *pair[:-1]]]),
            encoder_hidden_states=self._encoded,
            output_hidden_states=True,
            use_cache=False,
        ).hidden_states

    def logit(self, cut: int) -> Tensor:
        x, size = self._states[cut][:, self._kept], len(self._kept)
        causal = torch.full((1, 1, size, size), -torch.inf).triu(1)
        for layer in self._model.rqe_decoder.layers[cut:]:
            x = layer(x, causal, encoder_hidden_states=self._encoded, use_cache=False)
        return self._model.head(x[:, -1])
