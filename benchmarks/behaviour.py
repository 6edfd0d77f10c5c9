"""A behavioural suite of model-written cases, kept apart from the training pairs.

A case passes if the summary matches every pattern in `must` and not `must_not`. Text that is no
English question passes if the demo would tell the reader to check the summary.
"""

import re
from pathlib import Path

import medqu
from medqu.support import support
from storage.read_table import read_table


def passes(case, summary: str, probability: float) -> bool:
    if not case.must:
        return probability < 0.5 or bool(support(case.question, summary).unsupported)
    wanted = all(re.search(pattern, summary, re.IGNORECASE) for pattern in case.must.split(" & "))
    return wanted and not (case.must_not and re.search(case.must_not, summary, re.IGNORECASE))


if __name__ == "__main__":
    cases = read_table(Path(__file__).with_suffix(".tsv")).frame
    cases["question"] = cases["question"].str.replace("\\n", "\n")
    mtl = medqu.load("mtl")
    for name, model in (("baseline", medqu.load("baseline")), ("mtl", mtl)):
        summaries = model.summarize(cases["question"])
        chances = [
            v.probability for v in mtl.entail(zip(cases["question"], summaries, strict=True))
        ]
        cases[name] = list(map(passes, cases.itertuples(), summaries, chances))
    for case, summary in zip(cases.itertuples(), summaries, strict=True):
        if not case.mtl:
            print(f"mtl fails ({case.kind}): {case.question[:70]!r} -> {summary}")
    print(cases.groupby("kind", sort=False)[["baseline", "mtl"]].agg(["sum", "count"]))
    print(cases[["baseline", "mtl"]].sum().to_string(), f"of {len(cases)}")
