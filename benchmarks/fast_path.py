"""What the fast path costs `mtl` on guarded dev, and what reranking would add.

`rounding` compares with unrounded float32; `batches` compares a file with one question at a time;
`reranking` picks among the beam's summaries with the entailment head.
"""

import os
import sys

import numpy as np

import medqu
from medqu import metrics
from medqu.inference.batching import map_batches
from medqu.inference.conversion import converted
from medqu.inference.onnx_runtime import OnnxRuntime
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


def reranking() -> None:
    """A summary's score is its mean log-probability, plus a weight times that of entailment."""
    runtime, tokenizer = OnnxRuntime(converted(MODEL.folder, print), margin=None), MODEL.tokenizer
    rows = list(map(tokenizer.question, QUESTIONS))
    searches = map_batches(lambda batch: runtime.search(batch, MODEL.config.decoding), rows, 1024)
    beams = []
    for question, search in zip(QUESTIONS, searches, strict=True):
        scores, ids = zip(*sorted(search.finished, reverse=True)[:4], strict=True)
        texts = [tokenizer.text(tokens[1:]) for tokens in ids]
        chances = [verdict.probability for verdict in MODEL.entail((question, t) for t in texts)]
        beams.append((texts, np.array(scores), np.log(chances)))
    plain = rouge_l([texts[0] for texts, _, _ in beams])
    for weight in (0, 0.25, 1, 100):
        picked = rouge_l([texts[np.argmax(own + weight * rqe)] for texts, own, rqe in beams])
        low, high = metrics.bootstrap_interval(picked - plain, QUESTIONS)
        print(f"Weight {weight}: ROUGE-L {picked.mean():.1f}, gain [{low:+.1f}, {high:+.1f}]")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        {"rounding": rounding, "batches": batches, "reranking": reranking}[name]()
