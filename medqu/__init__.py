"""Summarize patients' health questions and recognise question entailment.

>>> model = medqu.load("mtl")
>>> model.summarize(["I take warfarin and my knee hurts. Can I use ibuprofen?"])
>>> model.entail([("Is there any cure for my gout?", "How is gout treated?")])
"""

from pathlib import Path
from typing import TYPE_CHECKING

from storage.errors import InputError

if TYPE_CHECKING:
    from medqu.pipeline import Pipeline

__all__ = ["InputError", "load"]


def load(model: str | Path = "mtl", prompt: str | None = None) -> "Pipeline":
    """`mtl`, `baseline`, a model's folder, or a sequence-to-sequence model on huggingface.co.

    `prompt` is for a model that MedQU did not train: text before, or around, `{question}`.
    """
    from medqu.pipeline import Pipeline

    return Pipeline(model, prompt=prompt)
