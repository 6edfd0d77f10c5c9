"""One decoding step of a BART on tensors of fixed shape, so that CUDA can replay it as a graph.

A step is some three hundred small kernels, and launching them takes longer than running them.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_WARM_UPS = 2


class StaticStep:
    """Extends `beams` hypotheses for each of `slots` questions. Unused rows are ignored."""

    def __init__(
        self, bart: Any, slots: int, beams: int, source: int, steps: int, options: int
    ) -> None:
        self._bart, self._decoder, self._options = bart, bart.model.decoder, options
        heads, rows, layers = (
            bart.config.decoder_attention_heads,
            slots * beams,
            len(self._decoder.layers),
        )
        self._heads, width = heads, bart.config.d_model // heads
        zeros = bart.lm_head.weight.new_zeros
        # For each layer, keys and then values: the questions', and the hypotheses' own.
        self._memory = zeros(layers, 2, slots, heads, source, width)
        self._past = zeros(layers, 2, rows, heads, steps, width)
        self._attention_mask = torch.ones(slots, 1, 1, source, dtype=torch.bool, device=bart.device)
        self._positions = torch.arange(steps, device=bart.device)
        self._inputs = torch.zeros(3, rows, dtype=torch.long, device=bart.device)
        self._graph: torch.cuda.CUDAGraph | None = None
        if bart.device.type == "cuda":
            self._capture()

    def set_questions(self, encoded: Tensor, attention_mask: Tensor) -> None:
        """Attend to these encoded questions from now on. They need not fill the tensors."""
        slots, source = attention_mask.shape
        self._attention_mask[:slots] = False
        self._attention_mask[:slots, 0, 0, :source] = attention_mask
        for memory, layer in zip(self._memory, self._decoder.layers, strict=True):
            block = layer.encoder_attn
            for part, projection in zip(memory, (block.k_proj, block.v_proj), strict=True):
                part[:slots, :, :source] = self._split(projection(encoded))

    def __call__(
        self, tokens: list[int], parents: list[int], position: int
    ) -> tuple[Tensor, Tensor]:
        """Append a token to each row's parent. Gives the top next tokens and their log-probs."""
        self._inputs.copy_(torch.tensor([tokens, parents, [position] * len(tokens)]))
        if self._graph is None:
            return self._compute()
        self._graph.replay()
        return self._outputs

    def _capture(self) -> None:
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(_WARM_UPS):
                self._compute()
        torch.cuda.current_stream().wait_stream(side)
        self._graph = torch.cuda.CUDAGraph()
        # Threads that hold no GPU lock may still free tensors meanwhile.
        with torch.cuda.graph(self._graph, stream=side, capture_error_mode="thread_local"):
            self._outputs = self._compute()

    def _compute(self) -> tuple[Tensor, Tensor]:
        tokens, parents, positions = self._inputs
        decoder, position = self._decoder, positions[:1]
        embedded = decoder.embed_positions.weight.index_select(
            0, position + decoder.embed_positions.offset
        )
        x = decoder.layernorm_embedding(decoder.embed_tokens(tokens) + embedded)[:, None]
        causal_mask = (self._positions <= position)[None, None, None]
        for layer, past, memory in zip(decoder.layers, self._past, self._memory, strict=True):
            block = layer.self_attn
            past.copy_(past.index_select(1, parents))
            for part, projection in zip(past, (block.k_proj, block.v_proj), strict=True):
                part.index_copy_(2, position, self._split(projection(x)))
            x = layer.self_attn_layer_norm(x + self._attend(block, x, past, causal_mask))
            by_question = x.view(len(self._attention_mask), -1, x.shape[-1])
            attended = self._attend(layer.encoder_attn, by_question, memory, self._attention_mask)
            x = layer.encoder_attn_layer_norm(x + attended.view_as(x))
            x = layer.final_layer_norm(x + layer.fc2(layer.activation_fn(layer.fc1(x))))
        logits = self._bart.lm_head(x[:, 0]).float() + self._bart.final_logits_bias
        log_probs, best = logits.log_softmax(dim=1).topk(self._options)
        return best, log_probs

    def _attend(self, block: Any, x: Tensor, keys_and_values: Tensor, mask: Tensor) -> Tensor:
        keys, values = keys_and_values
        attended = functional.scaled_dot_product_attention(
            self._split(block.q_proj(x)), keys, values, mask
        )
        return block.out_proj(attended.transpose(1, 2).flatten(2))

    def _split(self, x: Tensor) -> Tensor:
        """[row, token, width] as [row, head, token, width]."""
        return x.unflatten(2, (self._heads, -1)).transpose(1, 2)
