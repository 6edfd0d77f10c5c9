"""A BART's layers as ONNX nodes, with int8-quantized matrix products.

Activations are quantized per token, so a token's result does not depend on the rest of its batch.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from peft.tuners.lora import Linear as LoraLinear

from medqu.inference.onnx.input_profiles import Profile

# Without VNNI, x86 adds two byte products in 16 bits, which 8-bit weights would overflow.
_MAX_QUANTIZED_WEIGHT = 64
# A few neurons of each feed-forward block carry most of its output, so they stay in float32.
_OUTLIER_FRACTION = 1 / 128
_CONTRIB = {"MatMulIntegerToFloat", "MultiHeadAttention", "SkipLayerNormalization", "BiasGelu"}
Module = Any  # a torch layer of transformers' BART


def _merged(layer: Module) -> torch.Tensor:
    """A layer's weights with its LoRA update merged in. Merging layer by layer saves memory."""
    adapted = isinstance(layer, LoraLinear)
    return layer.weight + layer.get_delta_weight("default") if adapted else layer.weight


class Graph:
    """A graph under construction. Values are referred to by name."""

    def __init__(self, heads: int, profiles: Mapping[Module, Profile]) -> None:
        """Layers with no profile stay in float32."""
        self.heads, self._profiles = heads, profiles
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        self._model = onnx.ModelProto(ir_version=10, opset_import=opsets)
        graph = self._model.graph  # filled in place, since a copy would double the memory
        graph.name = "bart"
        self._nodes, self._constants, self._inputs = graph.node, graph.initializer, graph.input

    def input(self, name: str, rank: int, kind: int = TensorProto.FLOAT) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, [None] * rank))
        return name

    def constant(self, value: Any) -> str:
        array = value.detach().numpy() if isinstance(value, torch.Tensor) else np.asarray(value)
        self._constants.append(numpy_helper.from_array(array, f"c{len(self._constants)}"))
        return self._constants[-1].name

    def ops(self, kind: str, *inputs: str, outputs: int, **attributes: Any) -> list[str]:
        names = [f"v{len(self._nodes)}_{n}" for n in range(outputs)]
        domain = "com.microsoft" if kind in _CONTRIB else None
        self._nodes.append(helper.make_node(kind, inputs, names, domain=domain, **attributes))
        return names

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        return self.ops(kind, *inputs, outputs=1, **attributes)[0]

    def reshape(self, x: str, *shape: int) -> str:
        """Reshape x. A 0 in the shape keeps that axis's size."""
        return self.op("Reshape", x, self.constant(shape))

    def products(
        self, x: str, *layers: Module, outliers: int = 0
    ) -> list[tuple[str, torch.Tensor]]:
        """For each layer, x times its weights, and the bias that is still to be added.

        The `outliers` most influential input channels are multiplied in float32.
        """
        weights, biases = [_merged(layer).T for layer in layers], [layer.bias for layer in layers]
        if (profile := self._profiles.get(layers[0])) is None:
            products = [self.op("MatMul", x, self.constant(weight)) for weight in weights]
            return list(zip(products, biases, strict=True))
        # xW = ((x − mean) / scale)(scale W) + mean W, with the scale that evens out both factors.
        weight_rms = torch.cat(weights, dim=1).square().mean(dim=1).sqrt().clamp(min=1e-6)
        scale = ((profile.std + profile.std.mean() / 10 + 1e-6) / weight_rms).sqrt()
        outlier_channels = (profile.std * weight_rms).topk(outliers).indices
        quantized_mask = torch.ones_like(scale).index_fill(0, outlier_channels, 0)
        centred = self.op("Sub", x, self.constant(profile.mean))
        x = self.op("Mul", centred, self.constant(quantized_mask / scale))
        absmax = self.op("ReduceMax", self.op("Abs", x), self.constant([-1]))
        absmax = self.op("Max", absmax, self.constant(np.float32(1e-12)))
        x_scale, zero_point = self.constant(np.float32(1 / 127)), self.constant(np.uint8(128))
        quantized_x = self.op("QuantizeLinear", self.op("Div", x, absmax), x_scale, zero_point)
        results = []
        for weight, bias in zip(weights, biases, strict=True):
            scaled = weight * (quantized_mask * scale)[:, None]
            weight_scales = scaled.abs().amax(dim=0).clamp(min=1e-12) / _MAX_QUANTIZED_WEIGHT
            int8_weight = self.constant(scaled.div_(weight_scales).round_().to(torch.int8))
            product = self.op(
                "MatMulIntegerToFloat",
                quantized_x,
                int8_weight,
                x_scale,
                self.constant(weight_scales),
                zero_point,
            )
            product = self.op("Mul", product, absmax)
            if outliers:
                outlier_part = self.op("Gather", centred, self.constant(outlier_channels), axis=-1)
                outlier_part = self.op(
                    "MatMul", outlier_part, self.constant(weight[outlier_channels])
                )
                product = self.op("Add", product, outlier_part)
            results.append((product, bias + profile.mean @ weight))
        return results

    def linears(self, x: str, *layers: Module) -> list[str]:
        return [self.op("Add", y, self.constant(bias)) for y, bias in self.products(x, *layers)]

    def embed(self, stack: Module) -> str:
        """The inputs `tokens` (already looked up) and `positions`, as the first layer sees them."""
        table = self.constant(stack.embed_positions.weight[stack.embed_positions.offset :])
        positions = self.op("Gather", table, self.input("positions", 1, TensorProto.INT64))
        norm = stack.layernorm_embedding
        return self.op(
            "LayerNormalization",
            self.op("Add", self.input("tokens", 3), positions),
            *map(self.constant, (norm.weight, norm.bias)),
            epsilon=norm.eps,
        )

    def add_and_norm(
        self, x: str, inner: str, projection: Module, norm: Module, outliers: int = 0
    ) -> str:
        """norm(x + projection(inner)): how every block of a BART ends."""
        ((projected, bias),) = self.products(inner, projection, outliers=outliers)
        constants = map(self.constant, (norm.weight, norm.bias, bias))
        return self.op("SkipLayerNormalization", projected, x, *constants, epsilon=norm.eps)

    def self_attention(
        self, x: str, layer: Module, causal: bool, past: Sequence[str] = ()
    ) -> tuple[str, list[str]]:
        """The block's output, and the updated key-value cache if `past` is given."""
        block = layer.self_attn
        attended, *present = self.ops(
            "MultiHeadAttention",
            *self.linears(x, block.q_proj, block.k_proj, block.v_proj),
            *(["", "", "", *past] if past else []),
            outputs=1 + len(past),
            num_heads=self.heads,
            unidirectional=int(causal),
        )
        return self.add_and_norm(x, attended, block.out_proj, layer.self_attn_layer_norm), present

    def feed_forward(self, x: str, layer: Module) -> str:
        ((hidden, bias),) = self.products(x, layer.fc1)
        inner = self.op("BiasGelu", hidden, self.constant(bias))
        outliers = int(_OUTLIER_FRACTION * layer.fc2.in_features)
        return self.add_and_norm(x, inner, layer.fc2, layer.final_layer_norm, outliers)

    def serialize(self, outputs: Mapping[str, str]) -> bytes:
        """The finished model, with these values as its outputs under these names."""
        for name, value in outputs.items():
            self._nodes.append(helper.make_node("Identity", [value], [name]))
            self._model.graph.output.append(helper.make_empty_tensor_value_info(name))
        return self._model.SerializeToString()
