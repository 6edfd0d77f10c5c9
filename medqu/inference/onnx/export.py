"""Converting a saved model to the files that `OnnxRuntime` runs.

`conversion` runs this module in a process of its own.
"""

import json
import os
import sys
import threading
from pathlib import Path

import numpy as np
import torch
from onnx import TensorProto

from medqu.inference.onnx.calibration import Calibration, calibrate
from medqu.inference.onnx.graph import Graph, Module
from medqu.models.base import load_tokenizer
from medqu.models.checkpoint import load_model
from medqu.models.multitask import MultiTaskBart
from storage.errors import InputError, run_command


@torch.no_grad()
def export(folder: Path, target: Path, quantized: bool = True) -> None:
    """Write the graphs, the token embeddings and the tokenizer into `target`."""
    model = load_model(folder)
    assert isinstance(model, MultiTaskBart), "only a BART is converted"
    tokenizer = load_tokenizer(model.architecture)
    bart, config = model.bart, model.bart.config
    if config.activation_function != "gelu":
        raise InputError("The fast runtime needs a BART with GELU; set MEDQU_RUNTIME=torch.")
    measured = calibrate(model, folder) if quantized else Calibration({}, config.decoder_layers)
    profiles = {model.get_submodule(name): found for name, found in measured.profiles.items()}
    bart.lm_head.bias = torch.nn.Parameter(bart.final_logits_bias[0], requires_grad=False)

    def write(name: str, build: Module, heads: int, *parts: Module) -> None:
        graph = Graph(heads, profiles)
        outputs = build(graph, *parts)
        (target / f"{name}.onnx").write_bytes(graph.serialize(outputs))

    heads = config.decoder_attention_heads
    write("encoder", _encoder, config.encoder_attention_heads, bart.model.encoder)
    if model.architecture.summarizes:
        write("memory", _memory, heads, bart.model.decoder)
        write("step", _step, heads, bart)
    if model.head is not None:
        write(
            "entailment", _entailment, heads, model.rqe_decoder, model.head, measured.question_cut
        )
    embeddings = bart.model.shared
    np.save(
        target / "embeddings.npy", (embeddings.weight * embeddings.embed_scale).detach().numpy()
    )
    tokenizer.backend.save(str(target / "tokenizer.json"))
    ids = {"start": config.decoder_start_token_id, "end": config.eos_token_id}
    (target / "settings.json").write_text(json.dumps(ids | {"limit": tokenizer.limit}), "utf-8")


def _encoder(graph: Graph, encoder: Module) -> dict[str, str]:
    """One question or pair at a time, so there is no padding."""
    x = graph.embed(encoder)
    for layer in encoder.layers:
        x = graph.feed_forward(graph.self_attention(x, layer, causal=False)[0], layer)
    return {"encoded": x}


def _keys_and_values(graph: Graph, decoder: Module) -> list[str]:
    blocks = [layer.encoder_attn for layer in decoder.layers]
    projections = [linear for block in blocks for linear in (block.k_proj, block.v_proj)]
    return graph.linears(graph.input("encoded", 3), *projections)


def _memory(graph: Graph, decoder: Module) -> dict[str, str]:
    """What each layer of the summary decoder attends to, as [1, head, token, width]."""
    split = [graph.reshape(x, 0, 0, graph.heads, -1) for x in _keys_and_values(graph, decoder)]
    return {f"memory{n}": graph.op("Transpose", x, perm=[0, 2, 1, 3]) for n, x in enumerate(split)}


def _step(graph: Graph, bart: Module) -> dict[str, str]:
    """Extend hypotheses, one in each row, and give the likeliest next tokens of each.

    A hypothesis continues the row `parents` of the step before. To attend to their question, rows
    are laid out by `grid` as [question, beam], and fetched back from their `cells`.
    """
    decoder, width = bart.model.decoder, bart.config.d_model
    parents, cells, count = (graph.input(name, 1, TensorProto.INT64) for name in _INDICES)
    grid, attention_mask = (
        graph.input("grid", 2, TensorProto.INT64),
        graph.input("attention_mask", 2, TensorProto.INT32),
    )
    x = graph.embed(decoder)
    as_rows = graph.op("Concat", graph.constant([-1]), graph.op("Shape", x, start=1), axis=0)
    caches: dict[str, str] = {}
    for n, layer in enumerate(decoder.layers):
        both = (2 * n, 2 * n + 1)
        past = [graph.op("Gather", graph.input(f"past{k}", 4), parents) for k in both]
        x, present = graph.self_attention(x, layer, causal=True, past=past)
        caches |= {f"present{k}": value for k, value in zip(both, present, strict=True)}
        (query,) = graph.linears(x, layer.encoder_attn.q_proj)
        query = graph.reshape(graph.op("Gather", query, grid), 0, -1, width)
        memory = [graph.input(f"memory{k}", 4) for k in both]
        attended = graph.op(
            "MultiHeadAttention", query, *memory, "", attention_mask, num_heads=graph.heads
        )
        attended = graph.op("Gather", graph.op("Reshape", attended, as_rows), cells)
        x = _rest_of_layer(graph, x, attended, layer)
    (logits,) = graph.linears(_last(graph, x), bart.lm_head)
    scores, tokens = graph.ops("TopK", graph.op("LogSoftmax", logits), count, outputs=2)
    return {"scores": scores, "next_tokens": tokens, **caches}


_INDICES = ("parents", "cells", "count")


def _entailment(graph: Graph, decoder: Module, head: Module, cut: int) -> dict[str, str]:
    """One pair's logit.

    Layer `cut` goes on with only the positions `kept`, and the last with the one the head reads.
    """
    memory, x = _keys_and_values(graph, decoder), graph.embed(decoder)
    kept = graph.input("kept", 1, TensorProto.INT64)
    for n, layer in enumerate(decoder.layers):
        if n == cut:
            x = graph.op("Gather", x, kept, axis=1)
        x, _ = graph.self_attention(x, layer, causal=True)
        if layer is decoder.layers[-1]:
            x = graph.op("Gather", x, graph.constant([-1]), axis=1)
        (query,) = graph.linears(x, layer.encoder_attn.q_proj)
        keys, values = memory[2 * n : 2 * n + 2]
        attended = graph.op("MultiHeadAttention", query, keys, values, num_heads=graph.heads)
        x = _rest_of_layer(graph, x, attended, layer)
    hidden = graph.op("Tanh", *graph.linears(_last(graph, x), head.dense))
    (logits,) = graph.linears(hidden, head.out_proj)
    entailed, others = (
        graph.op("Gather", logits, graph.constant(classes), axis=1)
        for classes in ([head.entailment], head.others)
    )
    return {"logit": graph.op("Sub", entailed, graph.op("ReduceLogSumExp", others))}


def _rest_of_layer(graph: Graph, x: str, attended: str, layer: Module) -> str:
    x = graph.add_and_norm(x, attended, layer.encoder_attn.out_proj, layer.encoder_attn_layer_norm)
    return graph.feed_forward(x, layer)


def _last(graph: Graph, x: str) -> str:
    return graph.op("Gather", x, graph.constant(-1), axis=1)


def _end_with_parent() -> None:
    """The parent holds standard input open for as long as it lives."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    run_command(lambda: export(Path(sys.argv[1]), Path(sys.argv[2])))
