"""How good the answers are. Its commands `dev` and `graded` are for tuning; `test` is not."""

import sys
import time
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd

import medqu
from medqu.answers.collection import open_collection
from medqu.answers.index import FaqIndex, interleaved
from medqu.answers.matching import entailed
from medqu.data.corpora import medquad
from medqu.data.corpora.graded import graded_faqs
from medqu.data.corpora.mediqa_qa import graded_answers
from medqu.data.corpora.registry import read_split
from medqu.data.overlap import protected_questions
from medqu.evaluation.metrics import bootstrap_interval
from storage.near_duplicates import QuestionIndex


def measures(ranked: list[str], grades: dict[str, int]) -> dict[str, float]:
    """Unjudged answers and no match score 0. Grades 2 and 3 are correct.

    As in Ben Abacha and Demner-Fushman 2019, average precision is over the correct answers found.
    """
    ranks = [rank for rank, key in enumerate(ranked[:10], start=1) if grades.get(key, 0) >= 2]
    return {
        "first grade": grades.get(ranked[0], 0) if ranked else 0,
        "MRR@10": 1 / ranks[0] if ranks else 0,
        "MAP@10": np.mean([n / rank for n, rank in enumerate(ranks, start=1)]) if ranks else 0,
        "unjudged": bool(ranked) and ranked[0] not in grades,
        "no match": not ranked,
    }


def rankings(questions: list[str], references: list[str] | None) -> dict[str, list[list]]:
    """Each system's FAQs for each question."""
    collection, mtl = open_collection(), medqu.load("mtl")
    summaries = {"mtl summary": mtl.summarize(questions)}
    if references:
        summaries["baseline summary"] = medqu.load("baseline").summarize(questions)
        summaries["reference summary"] = references
    found = {"raw question": [interleaved(collection.index.search(q)) for q in questions]}
    for name, texts in summaries.items():
        found[name] = list(map(interleaved, map(collection.index.search, texts, questions)))
    found["mtl with RQE"] = [
        [candidate for candidate, _ in entailed(mtl, question, summary, collection)]
        for question, summary in zip(questions, summaries["mtl summary"], strict=True)
    ]
    return {name: [[c.faq for c in each] for each in lists] for name, lists in found.items()}


def report(keys: dict[str, list[list[str]]], grades: list[dict[str, int]]) -> None:
    scores = {name: pd.DataFrame(map(measures, lists, grades)) for name, lists in keys.items()}
    table = pd.DataFrame({name: frame.mean() for name, frame in scores.items()}).T
    table[["unjudged", "no match"]] *= len(grades)
    for name, frame in scores.items():
        gain = frame["first grade"] - scores["raw question"]["first grade"]
        interval = bootstrap_interval(gain, list(map(str, gain.index)))
        table.loc[name, "over raw"] = "[{:+.2f}, {:+.2f}]".format(*interval)
    print(f"{len(grades)} questions\n{table.round(3).to_string()}")


def dev() -> None:
    """MEDIQA QA's validation set judges web pages, so an FAQ takes its page's best grade."""

    def page(url: str) -> str:
        return urlsplit(url).path.removeprefix("/medlineplus").lower().rstrip("/")

    barred = QuestionIndex(protected_questions(["meqsum", "mediqa-rqe", "liveqa"]))
    judged = {}
    for answer in sorted(graded_answers("dev"), key=lambda answer: answer.grade):
        if answer.question not in barred:
            judged.setdefault(answer.question, {})[page(answer.url)] = answer.grade
    found = rankings(list(judged), None)
    report(
        {n: [[page(f.url) for f in each] for each in found[n]] for n in found},
        list(judged.values()),
    )
    unanswerable("unanswerable_dev.txt")


def graded() -> None:
    """Guarded MeQSum dev, by a model's grades of what earlier searches found."""
    judged = {}
    for row in graded_faqs():
        if row.split == "dev":
            judged.setdefault(row.asked, {})[row.faq.question.casefold()] = row.grade
    found = rankings([pair.chq for pair in judged], None)
    report(
        {n: [[f.question.casefold() for f in each] for each in found[n]] for n in found},
        list(judged.values()),
    )


def test() -> None:
    pairs, judgements = read_split("liveqa")[2], medquad.read_judgements()
    found = rankings([pair.chq for pair in pairs], [pair.faq for pair in pairs])
    grades = [judgements.get(number, {}) for number in range(1, len(pairs) + 1)]
    keys = {name: [[faq.key for faq in each] for each in lists] for name, lists in found.items()}
    indexed = {faq.key for faq in open_collection().index.faqs}
    keys["perfect ranker"] = [
        sorted(indexed & set(own), key=own.get, reverse=True) for own in grades
    ]
    report(keys, grades)
    unanswerable("unanswerable.txt")


def unanswerable(file: str) -> None:
    questions = Path(__file__).with_name(file).read_text("utf-8").splitlines()[1:]
    answers = medqu.load("mtl").answer(questions)
    print(f"No match for {sum(not a.matches for a in answers)} of {len(answers)} unanswerable ones")
    for question, answer in zip(questions, answers, strict=True):
        if answer.matches:
            print(f"  {question} -> {answer.matches[0].question}")


def speed() -> None:
    def timed(name: str, work, inputs) -> None:
        seconds = []
        for each in inputs:
            start = time.perf_counter()
            work(each)
            seconds.append(time.perf_counter() - start)
        print(f"{name}: median {np.median(seconds):.3f} s, p95 {np.percentile(seconds, 95):.3f} s")

    pairs, model = read_split("liveqa")[2], medqu.load("mtl")
    timed("Read and index MedQuAD", lambda _: FaqIndex.build(medquad.read_faqs()), [None])
    model.answer(["What is gout?"])
    timed("Question to answers", lambda pair: model.answer([pair.chq]), pairs[::3])
    # Each copy of a topic has one more name of its own, so that it stays a topic of its own.
    faqs = open_collection().index.faqs
    larger = FaqIndex.build(
        [replace(f, names=(*f.names, f"copy{n}")) for n in range(10) for f in faqs]
    )
    timed(f"Retrieval in {len(larger.faqs):,} FAQs", lambda p: larger.search(p.faq, p.chq), pairs)


if __name__ == "__main__":
    {"dev": dev, "graded": graded, "test": test, "speed": speed}[sys.argv[1]]()
