"""An epoch of summarization on MedQU's loop and on transformers' stock `Seq2SeqTrainer`."""

import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import pandas as pd
import torch
from transformers import AutoTokenizer, DataCollatorForSeq2Seq, Seq2SeqTrainer
from transformers import Seq2SeqTrainingArguments as Arguments

from medqu.models.multitask import MultiTaskBart
from medqu.models.systems import build_network
from medqu.progress import console
from medqu.training.batches import epoch_batches, summary_examples
from medqu.training.loop import Run
from medqu.training.recipe import Recipe


def run(base: str) -> pd.DataFrame:
    """The same pairs, adapters, batch size and precision. Loading is not timed on either side."""
    recipe = Recipe.read("small", [f"base={base}", "rqe=false", "epochs=1"])
    with tempfile.TemporaryDirectory() as scratch:
        ours = Run(recipe, Path(scratch))
        console.print(
            "Running: transformers"
        )  # first, before our updates change anything in the process
        theirs = _stock_seconds(ours, scratch)
        console.print("Running: medqu")
        start = time.perf_counter()
        for batch in epoch_batches(ours.data, recipe, ours.tokenizer, 1):
            ours.update(batch)
        seconds = time.perf_counter() - start
    row = {
        "work": f"training epoch, {len(ours.data.train.summaries)} pairs",
        "peer": "Seq2SeqTrainer",
    }
    return pd.DataFrame(
        [row | {"seconds": seconds, "peer_seconds": theirs, "ratio": theirs / seconds}]
    )


def _stock_seconds(ours: Run, scratch: str) -> float:
    architecture, settings = ours.recipe.model, ours.recipe.training
    torch.manual_seed(settings.seed)
    model = build_network(architecture, settings.dropout)
    assert isinstance(model, MultiTaskBart)
    tokenizer = AutoTokenizer.from_pretrained(architecture.base, revision=architecture.revision)
    arguments = Arguments(
        output_dir=scratch,
        num_train_epochs=1,
        per_device_train_batch_size=settings.batch_size,
        learning_rate=settings.learning_rate,
        label_smoothing_factor=ours.recipe.loss.label_smoothing,
        bf16=ours.bf16,
        use_cpu=ours.accelerator.device.type == "cpu",
        save_strategy="no",
        disable_tqdm=True,
    )
    examples = summary_examples(ours.data.train.summaries, ours.tokenizer)
    trainer = Seq2SeqTrainer(
        model.bart,
        arguments,
        DataCollatorForSeq2Seq(tokenizer, model.bart),
        [{"input_ids": example.source, "labels": example.target} for example in examples],
    )
    with redirect_stdout(sys.stderr):
        start = time.perf_counter()
        trainer.train()
    return time.perf_counter() - start
