"""What the fast path costs `mtl` on guarded dev, and what reranking would add.

`rounding` compares with unrounded float32; `batches` compares a file with one question at a time;
`reranking` picks among the beam's summaries with the entailment head, and `reranked_test` does
so on MeQSum test at the weight that was best on dev.
"""

import os
import sys

import numpy as np

import medqu
from medqu.data.corpora.registry import read_split
from medqu.evaluation import metrics
from medqu.inference.batching import map_batches
from medqu.inference.onnx.conversion import converted
from medqu.inference.onnx.runtime import OnnxRuntime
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


def beams(questions):
    """The best four summaries of each, their mean log-probabilities, and those of entailment."""
    runtime, tokenizer = OnnxRuntime(converted(MODEL.folder, print), margin=None), MODEL.tokenizer
    rows = list(map(tokenizer.question, questions))
    searches = map_batches(lambda batch: runtime.search(batch, MODEL.config.decoding), rows, 1024)
    for question, search in zip(questions, searches, strict=True):
        scores, ids = zip(*sorted(search.finished, reverse=True)[:4], strict=True)
        texts = [tokenizer.text(tokens[1:]) for tokens in ids]
        chances = [verdict.probability for verdict in MODEL.entail((question, t) for t in texts)]
        yield texts, np.array(scores), np.log(chances)


def reranking(pairs=DEV.summaries, weights=(0.25, 1, 100)) -> None:
    """A summary's score is its mean log-probability, plus a weight times that of entailment."""
    questions, references = [p.chq for p in pairs], [p.faq for p in pairs]
    found = list(beams(questions))
    plain = metrics.rouge(references, [texts[0] for texts, _, _ in found])
    print(f"Unpruned beam: {plain.mean().round(1).tolist()}")
    for weight in weights:
        picked = [texts[np.argmax(own + weight * rqe)] for texts, own, rqe in found]
        scores = metrics.rouge(references, picked)
        low, high = metrics.bootstrap_interval((scores - plain)["rougeL"], questions)
        means = scores.mean().round(1).tolist()
        print(f"Weight {weight}: {means}, ROUGE-L gain [{low:+.1f}, {high:+.1f}]")


def reranked_test() -> None:
    reranking(read_split("meqsum")[2], weights=[1])


if __name__ == "__main__":
    commands = {f.__name__: f for f in (rounding, batches, reranking, reranked_test)}
    for name in sys.argv[1:]:
        commands[name]()
