"""How good the answers are: `python -m benchmarks.answers COMMAND [MODEL]`.

`dev` and `tables-dev` are for tuning. `liveqa`, `tables-test` and `unanswerable` are test sets.
Except on LiveQA the search is measured alone, as if no message were urgent.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import medqu
from medqu.answers.collection import Collection, open_collection
from medqu.answers.embeddings import embed
from medqu.answers.index import FaqIndex
from medqu.answers.matching import DEFAULT_THRESHOLD, matches
from medqu.answers.query import is_long
from medqu.data.corpora import covid_faq, faq_ranking, medquad
from medqu.data.corpora.faq_ranking import OTHERS, USEFUL
from medqu.data.corpora.registry import read_split
from medqu.evaluation.metrics import bootstrap_interval, calibration_error
from medqu.inference.urgency import urgency
from storage.tables.reading import read_table


def search(model, questions, collection, most=3):
    """Each question's best FAQs, before the threshold."""
    long = [question for question in questions if is_long(question)]
    summaries = dict(zip(long, model.summarize(long), strict=True))
    return [matches(model, q, summaries.get(q, ""), collection, most) for q in questions]


def first_matches(model, questions, collection):
    """A row for each graded question. A first match with no grade counts as 0."""
    found = search(model, [question.text for question in questions], collection)
    return pd.DataFrame(
        {
            "source": question.source,
            "answerable": max(question.grades.values()) >= USEFUL,
            "probability": first.probability,
            "graded": first.id in question.grades or OTHERS in question.grades,
            "useful": question.grades.get(first.id, 0) >= USEFUL,
        }
        for question, (first, *_) in zip(questions, found, strict=True)
    )


def summary(rows, threshold=DEFAULT_THRESHOLD):
    answered, answerable = rows["probability"] >= threshold, rows["answerable"]
    return {
        "questions": len(rows),
        "answerable": answerable.sum(),
        "useful first answer": (answered & rows["useful"])[answerable].mean(),
        "no match for the rest": (~answered)[~answerable].mean(),
        "precision": rows["useful"][answered].mean(),
        "ungraded": (answered & ~rows["graded"]).sum(),
    }


def report(rows):
    by_source = {source: summary(own) for source, own in rows.groupby("source")}
    by_threshold = {f"all at {t}": summary(rows, t) for t in (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)}
    print(pd.DataFrame(by_source | by_threshold).T.round(2).to_string())
    print(f"Calibration error {calibration_error(rows['useful'], rows['probability']):.3f}")


def dev(model):
    report(first_matches(model, faq_ranking.medquad_questions("dev"), open_collection()))


def tables(model, split):
    """Each table's errors, beside those of plain MiniLM when it answers as many messages."""
    labelled = faq_ranking.labelled_tables(split)
    if split == "test":
        labelled.append((covid_faq.read_faqs(), labelled[-1][1]))
    for faqs, questions in labelled:
        rows = first_matches(model, questions, Collection(FaqIndex.build(faqs), ""))
        cosines = embed([q.text for q in questions]) @ embed([faq.question for faq in faqs]).T
        nearest = zip(questions, cosines.argmax(axis=1), strict=True)
        plain_right = np.array([question.grade(faqs[n]) >= USEFUL for question, n in nearest])
        plain_right = plain_right[np.argsort(-cosines.max(axis=1), kind="stable")]
        print(f"{questions[0].source}: {len(faqs)} FAQs, {len(questions)} messages")
        for threshold in (0, 0.3, DEFAULT_THRESHOLD, 0.5, 0.7):
            right = rows["useful"][rows["probability"] >= threshold]
            print(
                f"  threshold {threshold}: {len(right)} answered, {(~right).sum()} wrong; "
                f"plain MiniLM {(~plain_right[: len(right)]).sum()} wrong"
            )


def liveqa(model):
    """Unjudged answers and no match score 0. MRR counts grades 2 and 3."""
    questions, judged = [p.chq for p in read_split("liveqa")[2]], medquad.read_judgements()
    found = search(model, questions, open_collection())
    urgent = [one.urgent for one in urgency(questions)]
    found = [[] if is_urgent else best for best, is_urgent in zip(found, urgent, strict=True)]
    print(f"{sum(urgent)} of {len(questions)} are marked urgent, and get no match")
    for threshold in (DEFAULT_THRESHOLD, 0):
        rows = []
        for number, best in enumerate(found, start=1):
            grades = [judged.get(number, {}).get(m.id) for m in best if m.probability >= threshold]
            ranks = [rank for rank, grade in enumerate(grades, 1) if (grade or 0) >= USEFUL]
            rows.append(
                {
                    "first grade": (grades[0] or 0) if grades else 0,
                    "MRR@3": 1 / ranks[0] if ranks else 0,
                    "unjudged": grades[:1] == [None],
                    "no match": not grades,
                }
            )
        scores = pd.DataFrame(rows)
        low, high = bootstrap_interval(scores["first grade"], questions)
        print(f"Threshold {threshold}: first grade from {low:.2f} to {high:.2f}")
        print(scores.agg(["mean", "sum"]).round(2).to_string())


def unanswerable(model):
    table = read_table(Path(__file__).with_name("cases") / "unanswerable_test.tsv")
    questions = table[table.header("question", "message", "text")].tolist()
    firsts = [first for first, *_ in search(model, questions, open_collection())]
    pairs = zip(questions, firsts, strict=True)
    matched = [(q, first) for q, first in pairs if first.probability >= DEFAULT_THRESHOLD]
    print(f"No match for {len(questions) - len(matched)} of {len(questions)}")
    for question, first in matched:
        print(f"  {question} -> {first.question} ({first.probability:.2f})")


def speed(model):
    def timed(name, work, inputs):
        seconds = []
        for each in inputs:
            start = time.perf_counter()
            work(each)
            seconds.append(time.perf_counter() - start)
        print(f"{name}: median {np.median(seconds):.3f} s, p95 {np.percentile(seconds, 95):.3f} s")

    timed("Read and index MedQuAD", lambda _: FaqIndex.build(medquad.read_searchable_faqs()), [0])
    model.answer(["What is gout?"])
    questions = [question.text for question in faq_ranking.medquad_questions("dev")[::5]]
    timed("Question to answers", lambda question: model.answer([question]), questions)


COMMANDS = {
    "dev": dev,
    "tables-dev": lambda model: tables(model, "dev"),
    "liveqa": liveqa,
    "tables-test": lambda model: tables(model, "test"),
    "unanswerable": unanswerable,
    "speed": speed,
}

if __name__ == "__main__":
    COMMANDS[sys.argv[1]](medqu.load(*sys.argv[2:]))
