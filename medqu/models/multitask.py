"""One BART encoder, a decoder that summarizes, and a decoder that recognises entailment."""

import copy

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import Linear as LoraLinear
from torch import Tensor, nn
from torch.nn import functional
from transformers import BartForConditionalGeneration
from transformers.models.bart.modeling_bart import shift_tokens_right

from medqu.models.config import Architecture
from medqu.models.head import EntailmentHead
from medqu.models.sharing import layer_weights, squared_distance
from medqu.tokens import PROMPT_LENGTH, Tokens

_ADAPTED = ["q_proj", "k_proj", "v_proj", "out_proj", "fc1", "fc2"]


class MultiTaskBart(nn.Module):
    """The model of Mrini et al. 2021. Without a head it is their single-task baseline."""

    def __init__(
        self,
        bart: BartForConditionalGeneration,
        head: EntailmentHead | None,
        architecture: Architecture,
    ) -> None:
        super().__init__()
        self.architecture = architecture
        self.bart = bart
        self.head = head
        if architecture.lora_rank:
            adapters = LoraConfig(
                r=architecture.lora_rank,
                lora_alpha=architecture.lora_alpha,
                target_modules=_ADAPTED,
            )
            inject_adapter_in_model(adapters, bart)
            if head is not None:
                head.dense.requires_grad_(False)
        self.rqe_decoder = bart.model.decoder
        if head is not None and architecture.sharing != "hard":
            # The copy refers to the same frozen weights and the same token embeddings.
            common = [p for p in bart.parameters() if not p.requires_grad]
            common += [bart.model.decoder.embed_tokens.weight]
            self.rqe_decoder = copy.deepcopy(bart.model.decoder, {id(p): p for p in common})

    def pad(self, rows: Tokens) -> tuple[Tensor, Tensor]:
        """Token ids padded on the right, and the mask of real tokens."""
        padding = self.bart.config.pad_token_id
        ids = nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], True, padding)
        ids = ids.to(self.bart.device)
        return ids, ids != padding

    def summary_nll(self, chqs: Tokens, faqs: Tokens, label_smoothing: float = 0.0) -> Tensor:
        """The negative log-likelihood of the summaries, summed over tokens after the prompt."""
        targets, real = self.pad(faqs)
        states = self._states(self.bart.model.decoder, *self.pad(chqs), targets)
        real[:, :PROMPT_LENGTH] = False
        logits = self.bart.lm_head(states[real]) + self.bart.final_logits_bias
        return functional.cross_entropy(
            logits.float(), targets[real], reduction="sum", label_smoothing=label_smoothing
        )

    def entailment_logits(self, pairs: Tokens) -> Tensor:
        """One logit for each pair. Encoder and decoder both read the whole pair."""
        assert self.head is not None, "this model was built without RQE"
        ids, real = self.pad(pairs)
        states = self._states(self.rqe_decoder, ids, real, ids)
        logits: Tensor = self.head(states[torch.arange(len(ids)), real.sum(dim=1) - 1])
        return logits

    def _states(self, decoder: nn.Module, source: Tensor, real: Tensor, target: Tensor) -> Tensor:
        config = self.bart.config
        encoded = self.bart.model.encoder(input_ids=source, attention_mask=real)
        # Padding is on the right, so the causal mask already hides it from the decoder.
        states: Tensor = decoder(
            input_ids=shift_tokens_right(
                target, config.pad_token_id, config.decoder_start_token_id
            ),
            encoder_hidden_states=encoded.last_hidden_state,
            encoder_attention_mask=real,
            use_cache=False,
        ).last_hidden_state
        return states

    def decoder_distances(self) -> Tensor:
        """‖θ_n^QS − θ_n^RQE‖² for each decoder layer n, lowest first."""
        summary_layers = self.bart.model.decoder.layers
        if self.rqe_decoder is self.bart.model.decoder:
            return torch.zeros(len(summary_layers), device=self.bart.device)
        layers = zip(summary_layers, self.rqe_decoder.layers, strict=True)
        return torch.stack([squared_distance(*twins) for twins in layers])

    def sharing_penalty(self) -> Tensor:
        """Equation 2 (or 3, for soft sharing), without its factor γ."""
        distances = self.decoder_distances()
        weights = layer_weights(self.architecture.sharing, len(distances))
        return (distances * distances.new_tensor(weights)).sum()

    def own_weights(self) -> dict[str, nn.Parameter]:
        """The weights that the base does not supply: all that is trained, and the head."""
        return {
            name: weight
            for name, weight in self.named_parameters()
            if weight.requires_grad or name.startswith("head.")
        }

    @torch.no_grad()
    def merge_adapters(self) -> None:
        """Fold the adapters into plain weights, for inference only."""
        for parent in list(self.modules()):
            for name, child in list(parent.named_children()):
                if isinstance(child, LoraLinear):
                    plain = child.get_base_layer()
                    # A new tensor, since the other decoder holds the same frozen one.
                    plain.weight = nn.Parameter(plain.weight + child.get_delta_weight("default"))
                    setattr(parent, name, plain)
        self.requires_grad_(False)
