"""One BART encoder, a decoder that summarizes, and a decoder that recognises entailment."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import BartForConditionalGeneration
from transformers.models.bart.modeling_bart import shift_tokens_right

from medqu.models.adapters import add_adapters, copy_stack
from medqu.models.beam_search import Generated
from medqu.models.config import Architecture, Decoding
from medqu.models.generation import generation_config
from medqu.models.head import EntailmentHead
from medqu.models.network import Network, binary_cross_entropy
from medqu.models.sharing import soft_sharing_loss, squared_distance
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
        self.start = [bart.config.decoder_start_token_id, *prompt]  # precedes every summary
        self.bart = bart
        self.head = head
        add_adapters(bart, architecture, _ADAPTED)
        if head is not None and architecture.lora_rank:
            head.dense.requires_grad_(False)
        both_tasks = architecture.summarizes and architecture.entails
        self.two_decoders = both_tasks and architecture.sharing != "hard"
        decoder = bart.model.decoder
        self.rqe_decoder = copy_stack(decoder) if self.two_decoders else decoder

    def pad(self, rows: Tokens) -> tuple[Tensor, Tensor]:
        """Token ids padded on the right, and their attention mask."""
        return self.padded(rows, self.bart.config.pad_token_id)

    def summary_nll(self, chqs: Tokens, faqs: Tokens, label_smoothing: float = 0.0) -> Tensor:
        """The negative log-likelihood of the summaries, summed over tokens after the prompt."""
        stacks = (self.bart.model.encoder, self.bart.model.decoder)
        return self.nll(stacks, chqs, faqs, label_smoothing)

    def nll(self, stacks: Stacks, sources: Tokens, texts: Tokens, label_smoothing: float) -> Tensor:
        """As `summary_nll`, for any encoder and decoder."""
        targets, attention_mask = self.pad(texts)
        states = self._decoder_states(stacks, *self.pad(sources), targets)
        attention_mask[:, :PROMPT_LENGTH] = False
        logits = self.bart.lm_head(states[attention_mask]) + self.bart.final_logits_bias
        return functional.cross_entropy(
            logits.float(),
            targets[attention_mask],
            reduction="sum",
            label_smoothing=label_smoothing,
        )

    def generate(
        self, chqs: Tokens, decoding: Decoding, first_tokens: Sequence[int] = ()
    ) -> list[list[int]]:
        """Summarize by transformers' own search, against which the fast runtimes are tested."""
        config = self.bart.config
        self.bart.generation_config = generation_config(
            decoding,
            decoder_start_token_id=config.decoder_start_token_id,
            eos_token_id=config.eos_token_id,
            pad_token_id=config.pad_token_id,
        )
        ids, attention_mask = self.pad(chqs)
        start = ids.new_tensor([[*self.start, *first_tokens[n : n + 1]] for n in range(len(chqs))])
        generated = self.bart.generate(
            input_ids=ids, attention_mask=attention_mask, decoder_input_ids=start
        )
        return list(generated[:, 1:].tolist())

    def scored(self, chq: Sequence[int], ids: list[int]) -> Generated:
        """A row that `generate` returned, without padding and with its log-probability."""
        ids = [token for token in ids if token != self.bart.config.pad_token_id]
        return Generated(ids, -self.summary_nll([chq], [ids]).item() / (len(ids) - PROMPT_LENGTH))

    def entailment_logits(self, pairs: Tokens) -> Tensor:
        """One logit for each pair. Encoder and decoder both read the whole pair."""
        assert self.head is not None, "this model was built without RQE"
        ids, attention_mask = self.pad(pairs)
        states = self._decoder_states(
            (self.bart.model.encoder, self.rqe_decoder), ids, attention_mask, ids
        )
        logits: Tensor = self.head(states[torch.arange(len(ids)), attention_mask.sum(dim=1) - 1])
        return logits

    def entailment_loss(self, pairs: Tokens, labels: Sequence[bool]) -> Tensor:
        """Binary cross-entropy, summed over the pairs."""
        return binary_cross_entropy(self.entailment_logits(pairs), labels)

    def _decoder_states(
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

    def use_eager_attention(self) -> None:
        """On a CPU in bfloat16, plain matrix products train faster than the fused kernel."""
        for stack in (self.bart, self.rqe_decoder):
            stack.set_attn_implementation("eager")

    def decoder_distances(self) -> Tensor:
        """‖θ_n^QS − θ_n^RQE‖² for each decoder layer n, lowest first."""
        summary_layers = self.bart.model.decoder.layers
        if not self.two_decoders:
            return torch.zeros(len(summary_layers), device=self.bart.device)
        layers = zip(summary_layers, self.rqe_decoder.layers, strict=True)
        return torch.stack([squared_distance(*pair) for pair in layers])

    def sharing_penalty(self) -> Tensor | None:
        """Equation 2 (or 3, for soft sharing), without its factor γ."""
        if not self.two_decoders or self.architecture.sharing == "none":
            return None
        return soft_sharing_loss(self.architecture.sharing, self.decoder_distances())
