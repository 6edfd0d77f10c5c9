"""What the fast path costs `mtl` on its dev sets, less the questions that overlap training or test.

`rounding` compares with unrounded float32; `batches` compares a file with one question at a time.
"""

import os
import sys

import numpy as np

import medqu
from medqu.evaluation import metrics
from medqu.training.dataset import read_dataset
from medqu.training.recipe import Recipe

MODEL = medqu.load("mtl")
DEV = read_dataset(Recipe.read("mtl").data, MODEL.tokenizer, seed=1).dev
QUESTIONS, REFERENCES = [p.chq for p in DEV.summaries], [p.faq for p in DEV.summaries]


def rouge_l(summaries):
    return metrics.rouge(REFERENCES, summaries)["rougeL"]


def same(first, second) -> str:
    return f"{np.equal(first, second).sum()} of {len(first)} the same"


def rounding() -> None:
    os.environ["MEDQU_RUNTIME"] = "torch"
    models = {"int8": MODEL, "float32": medqu.load("mtl")}
    summaries = [model.summarize(QUESTIONS) for model in models.values()]
    pairs, labels = [(p.chq, p.faq) for p in DEV.entailment], [p.entails for p in DEV.entailment]
    verdicts = [[verdict.entails for verdict in model.entail(pairs)] for model in models.values()]
    for name, written, said in zip(models, summaries, verdicts, strict=True):
        accuracy = np.equal(said, labels).mean()
        print(f"{name}: ROUGE-L {rouge_l(written).mean():.1f}, accuracy {accuracy:.1%}")
    print(f"Summaries: {same(*summaries)}. Verdicts: {same(*verdicts)}.")


def batches() -> None:
    alone = [MODEL.summarize([question])[0] for question in QUESTIONS]
    print(f"Alone and in a file: {same(alone, MODEL.summarize(QUESTIONS))}")


if __name__ == "__main__":
    commands = {f.__name__: f for f in (rounding, batches)}
    for name in sys.argv[1:]:
        commands[name]()
