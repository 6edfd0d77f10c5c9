"""Predicting on the CPU with ONNX Runtime, without importing torch."""

import json
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from medqu.models.beam_search import BEAM_MARGIN, BeamSearch, Generated, options_needed
from medqu.models.config import Decoding
from medqu.text.tokens import QuestionTokenizer, Tokens

Array = NDArray[Any]


def thread_count() -> int:
    """OMP_NUM_THREADS, else the cores that CPU affinity and a container's limit leave us."""
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if outermost.isdecimal() and int(outermost):
        return int(outermost)
    import joblib

    return joblib.cpu_count(only_physical_cores=True)


def open_session(graph: Path, fused: bool = True) -> Any:
    """An ONNX Runtime session that reports to nobody and leaves the cores free between runs."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count()
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_mem_pattern = False  # shapes change with every call
    if fused:  # as our own graphs are written; searching them for more only slows the start
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def faq_positions(pair: Sequence[int], end: int) -> list[int]:
    """Where the decoder, which reads a pair one place late, has the start tokens and the FAQ."""
    return [0, 1, *range(pair.index(end) + 1, len(pair))]


class OnnxRuntime:
    """Token ids in; generated ids or entailment logits out. Graphs load when first needed."""

    batch_tokens = 1024

    def __init__(self, folder: Path, margin: float | None = BEAM_MARGIN) -> None:
        settings = json.loads((folder / "settings.json").read_bytes())
        self._start, self._end, self._margin = settings["start"], settings["end"], margin
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self._session = cache(lambda name: open_session(folder / f"{name}.onnx"))
        backend = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer = QuestionTokenizer(backend, settings["limit"])

    def entailment_logits(self, pairs: Tokens) -> list[float]:
        """The uncalibrated logit of each pair."""
        logits = []
        for pair in pairs:
            feed = self._embedded([[self._start, *pair[:-1]]]) | self._encoded(pair)
            feed["kept"] = np.array(faq_positions(pair, self._end))
            logits.append(self._session("entailment").run(None, feed)[0].item())
        return logits

    def generate(self, chqs: Tokens, decoding: Decoding) -> list[list[int]]:
        """The best summary of each question."""
        return [summary.ids for summary in self.scored(chqs, decoding)]

    def scored(self, chqs: Tokens, decoding: Decoding) -> list[Generated]:
        """The best summary of each question, with its log-probability."""
        return self._search(chqs, decoding, [None] * len(chqs))

    def alternatives(
        self, chq: Sequence[int], decoding: Decoding, first_tokens: Sequence[int]
    ) -> list[Generated]:
        """The best summary that starts with each token. Very unlikely starts are left out."""
        found = self._search([chq] * len(first_tokens), decoding, first_tokens)
        return [summary for summary in found if summary.ids != self.tokenizer.prompt]

    def _search(
        self, chqs: Tokens, decoding: Decoding, first_tokens: Sequence[int | None]
    ) -> list[Generated]:
        prompt = [self._start, *self.tokenizer.prompt]
        searches = [BeamSearch(prompt, self._end, decoding, self._margin, t) for t in first_tokens]
        memory = self._memory(chqs)
        _, heads, _, width = memory["memory0"].shape
        caches = [np.zeros((1, heads, 0, width), np.float32)] * (len(memory) - 1)
        count = np.array([min(options_needed(decoding), len(self._embeddings))])
        slots, first_rows, done = searches, dict.fromkeys(searches, 0), 0
        while active := [search for search in slots if search.live]:
            if len(active) <= len(slots) // 2:  # stop attending for finished questions
                kept = [slots.index(search) for search in active]
                slots, memory = active, {name: array[kept] for name, array in memory.items()}
            rows = [(search, hypothesis) for search in active for hypothesis in search.live]
            feed = self._embedded([hypothesis.tokens[done:] for _, hypothesis in rows], done)
            feed |= memory | _layout([len(search.live) for search in slots])
            feed |= {f"past{n}": array for n, array in enumerate(caches)}
            feed |= {"parents": np.array([first_rows[s] + h.parent for s, h in rows])}
            scores, tokens, *caches = self._session("step").run(None, feed | {"count": count})
            done, row = len(rows[0][1].tokens), 0
            for search in active:
                first_rows[search], row = row, row + len(search.live)
                own = slice(first_rows[search], row)
                search.advance(tokens[own].tolist(), scores[own].tolist())
        return [search.best for search in searches]

    def _embedded(self, rows: Tokens, start: int = 0) -> dict[str, Array]:
        positions = np.arange(start, start + len(rows[0]))
        return {"tokens": self._embeddings[np.array(rows)], "positions": positions}

    def _encoded(self, ids: Sequence[int]) -> dict[str, Array]:
        return {"encoded": self._session("encoder").run(None, self._embedded([ids]))[0]}

    def _memory(self, chqs: Tokens) -> dict[str, Array]:
        """The questions' keys and values for each decoder layer, padded to one length."""
        lengths = np.array([len(chq) for chq in chqs])
        memory = {"attention_mask": (np.arange(lengths.max()) < lengths[:, None]).astype(np.int32)}
        for row, chq in enumerate(chqs):
            if row == 0 or chq != chqs[row - 1]:  # alternatives share their question
                arrays = self._session("memory").run(None, self._encoded(chq))
            for n, array in enumerate(arrays):
                if row == 0:
                    shape = (len(chqs), array.shape[1], lengths.max(), array.shape[3])
                    memory[f"memory{n}"] = np.zeros(shape, np.float32)
                memory[f"memory{n}"][row, :, : len(chq)] = array[0]
        return memory


def _layout(sizes: list[int]) -> dict[str, Array]:
    """Where each row stands in a [question, beam] grid. Spare cells repeat row 0, unused."""
    used = np.arange(max(sizes)) < np.array(sizes)[:, None]
    grid = np.zeros(used.shape, np.int64)
    grid[used] = np.arange(sum(sizes))
    return {"grid": grid, "cells": np.flatnonzero(used)}
