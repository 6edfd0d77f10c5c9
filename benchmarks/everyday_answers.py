"""Blind grading of the answers to 150 questions from K-QA's test half.

    python -m benchmarks.everyday_answers sheet FOLDER
    python -m benchmarks.everyday_answers report FOLDER

`sheet` pools the ranker's best three FAQs and the three titles nearest by MiniLM, in random order.
A judge fills in `grade` (0 to 3) and `harmful` (0 or 1) in grades.csv. A question counts as
answerable if any pooled FAQ is useful, so an answer that both searches miss goes uncounted.
"""

import sys
from pathlib import Path
from random import Random

import pandas as pd

import medqu
from benchmarks.answers import search
from benchmarks.judging import share
from medqu.answers.collection import open_collection
from medqu.answers.embeddings import embed
from medqu.answers.matching import DEFAULT_THRESHOLD
from medqu.data.corpora import k_qa
from medqu.data.corpora.faq_ranking import USEFUL

SHOWN = 300  # characters of an answer


def sheet(folder: str) -> None:
    target, collection = Path(folder), open_collection()
    target.mkdir(parents=True)
    questions, index = Random(0).sample(k_qa.read_questions("test"), 150), collection.index
    titles = index.vectors[: len(index.topics)]  # the rest are synonyms
    nearest = (embed(questions) @ titles.T).argsort(axis=1)[:, -3:]
    rows, firsts = [], []
    for item, found in enumerate(search(medqu.load("mtl"), questions, collection)):
        plain = [index.faqs[index.topics[topic][0]] for topic in nearest[item]]
        pooled = {faq.id: (faq.question, faq.answer) for faq in plain}
        pooled |= {match.id: (match.question, match.passage) for match in found}
        rows += [
            {"item": item, "question": questions[item], "id": key, "faq": faq}
            | {"answer": " ".join(answer.split())[:SHOWN], "grade": "", "harmful": ""}
            for key, (faq, answer) in pooled.items()
        ]
        firsts.append({"item": item, "id": found[0].id, "probability": found[0].probability})
    shuffled = pd.DataFrame(rows).sample(frac=1, random_state=0).sort_values("item", kind="stable")
    shuffled.to_csv(target / "grades.csv", index=False)
    pd.DataFrame(firsts).to_csv(target / "key.csv", index=False)


def report(folder: str) -> None:
    grades = pd.read_csv(Path(folder) / "grades.csv")
    firsts = pd.read_csv(Path(folder) / "key.csv").merge(grades).set_index("item")
    answerable = grades.groupby("item")["grade"].max() >= USEFUL
    shown, useful = firsts["probability"] >= DEFAULT_THRESHOLD, firsts["grade"] >= USEFUL
    print(f"Useful first answer, of the answerable: {share((shown & useful)[answerable])}")
    print(f"No match, of the others: {share(~shown[~answerable])}")
    print(f"Useful, of the first answers shown: {share(useful[shown])}")
    print(f"Harmful or opposite first answer: {share(shown & (firsts['harmful'] == 1))}")


if __name__ == "__main__":
    {"sheet": sheet, "report": report}[sys.argv[1]](*sys.argv[2:])
