"""One BART encoder, a decoder that summarizes, and a decoder that recognises entailment."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import BartForConditionalGeneration, GenerationConfig
from transformers.models.bart.modeling_bart import shift_tokens_right

from medqu.models.adapters import add_adapters, twin
from medqu.models.config import Architecture, Decoding
from medqu.models.head import EntailmentHead
from medqu.models.network import Network
from medqu.models.sharing import layer_weights, squared_distance
from medqu.text.tokens import PROMPT_LENGTH, Tokens

_ADAPTED = ["q_proj", "k_proj", "v_proj", "out_proj", "fc1", "fc2"]
Stacks = tuple[nn.Module, nn.Module]  # an encoder and a decoder


class MultiTaskBart(Network):
    """The model of Mrini et al. 2021. With one task it is their baseline for that task."""

    prompt_length = PROMPT_LENGTH

    def __init__(
        self,
        bart: BartForConditionalGeneration,
        head: EntailmentHead | None,
        architecture: Architecture,
        prompt: Sequence[int],
    ) -> None:
        super().__init__(architecture)
        self.start = [bart.config.decoder_start_token_id, *prompt]  # what every summary follows
        self.bart = bart
        self.head = head
        add_adapters(bart, architecture, _ADAPTED)
        if head is not None and architecture.lora_rank:
            head.dense.requires_grad_(False)
        both_tasks = architecture.summarizes and architecture.entails
        self.two_decoders = both_tasks and architecture.sharing != "hard"
        self.rqe_decoder = twin(bart.model.decoder) if self.two_decoders else bart.model.decoder

    def pad(self, rows: Tokens) -> tuple[Tensor, Tensor]:
        """Token ids padded on the right, and the mask of real tokens."""
        return self.padded(rows, self.bart.config.pad_token_id)

    def summary_nll(self, chqs: Tokens, faqs: Tokens, label_smoothing: float = 0.0) -> Tensor:
        """The negative log-likelihood of the summaries, summed over tokens after the prompt."""
        stacks = (self.bart.model.encoder, self.bart.model.decoder)
        return self.nll(stacks, chqs, faqs, label_smoothing)

    def nll(self, stacks: Stacks, sources: Tokens, texts: Tokens, label_smoothing: float) -> Tensor:
        """The same for any encoder and decoder."""
        targets, attention_mask = self.pad(texts)
        states = self._states(stacks, *self.pad(sources), targets)
        attention_mask[:, :PROMPT_LENGTH] = False
        logits = self.bart.lm_head(states[attention_mask]) + self.bart.final_logits_bias
        return functional.cross_entropy(
            logits.float(),
            targets[attention_mask],
            reduction="sum",
            label_smoothing=label_smoothing,
        )

    def generate(self, chqs: Tokens, decoding: Decoding) -> list[list[int]]:
        """By transformers' own search, against which the fast runtimes are tested."""
        config = self.bart.config
        search = {"length_penalty": decoding.length_penalty, "early_stopping": True}
        # This replaces the base's own settings, which may be for news: 56 tokens at least.
        self.bart.generation_config = GenerationConfig(
            num_beams=decoding.beams,
            min_new_tokens=decoding.min_tokens,
            max_new_tokens=decoding.max_tokens,
            no_repeat_ngram_size=decoding.no_repeat_ngram,
            decoder_start_token_id=config.decoder_start_token_id,
            eos_token_id=config.eos_token_id,
            pad_token_id=config.pad_token_id,
            **(search if decoding.beams > 1 else {}),
        )
        ids, attention_mask = self.pad(chqs)
        start = ids.new_tensor([self.start] * len(chqs))
        written = self.bart.generate(
            input_ids=ids, attention_mask=attention_mask, decoder_input_ids=start
        )
        return list(written[:, 1:].tolist())

    def entailment_logits(self, pairs: Tokens) -> Tensor:
        """One logit for each pair. Encoder and decoder both read the whole pair."""
        assert self.head is not None, "this model was built without RQE"
        ids, attention_mask = self.pad(pairs)
        states = self._states((self.bart.model.encoder, self.rqe_decoder), ids, attention_mask, ids)
        logits: Tensor = self.head(states[torch.arange(len(ids)), attention_mask.sum(dim=1) - 1])
        return logits

    def _states(
        self, stacks: Stacks, source: Tensor, attention_mask: Tensor, target: Tensor
    ) -> Tensor:
        config, (encoder, decoder) = self.bart.config, stacks
        encoded = encoder(input_ids=source, attention_mask=attention_mask)
        # Padding is on the right, so the causal mask already hides it from the decoder.
        states: Tensor = decoder(
            input_ids=shift_tokens_right(
                target, config.pad_token_id, config.decoder_start_token_id
            ),
            encoder_hidden_states=encoded.last_hidden_state,
            encoder_attention_mask=attention_mask,
            use_cache=False,
        ).last_hidden_state
        return states

    def freeze_encoder_layers(self, count: int) -> None:
        """Keep gradients out of the lowest encoder layers, which spares their backward pass."""
        for layer in self.bart.model.encoder.layers[:count]:
            layer.register_forward_hook(lambda _layer, _inputs, states: states.detach())

    def decoder_distances(self) -> Tensor:
        """‖θ_n^QS − θ_n^RQE‖² for each decoder layer n, lowest first."""
        summary_layers = self.bart.model.decoder.layers
        if not self.two_decoders:
            return torch.zeros(len(summary_layers), device=self.bart.device)
        layers = zip(summary_layers, self.rqe_decoder.layers, strict=True)
        return torch.stack([squared_distance(*twins) for twins in layers])

    def sharing_penalty(self) -> Tensor | None:
        """Equation 2 (or 3, for soft sharing), without its factor γ."""
        if not self.two_decoders or self.architecture.sharing == "none":
            return None
        distances = self.decoder_distances()
        weights = layer_weights(self.architecture.sharing, len(distances))
        return (distances * distances.new_tensor(weights)).sum()
