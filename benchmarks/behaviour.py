"""A behavioural suite of model-written cases, kept apart from the training pairs.

A case passes if the summary matches every pattern in `must` and not `must_not`. Text that is no
English question passes if it gets a notice and no summary. Failures of the `dev` cases have guided
which training pairs were written; those of the `test` cases have not.
"""

import re
from pathlib import Path

import medqu
from medqu.notices import NOT_ENGLISH, NOTICES
from storage.tables.reading import read_table


def passes(case, summary: str) -> bool:
    if not case.must:
        return summary in NOTICES
    wanted = all(re.search(pattern, summary, re.IGNORECASE) for pattern in case.must.split(" & "))
    return wanted and not (case.must_not and re.search(case.must_not, summary, re.IGNORECASE))


if __name__ == "__main__":
    cases = read_table(Path(__file__).with_suffix(".tsv"), ["question"]).frame
    cases["question"] = cases["question"].str.replace("\\n", "\n")
    for name in ("baseline", "mtl"):
        model = medqu.load(name)
        summaries = model.summarize(cases["question"])
        cases[name] = list(map(passes, cases.itertuples(), summaries))
    for case, summary in zip(cases.itertuples(), summaries, strict=True):
        if not case.mtl:
            print(f"mtl fails ({case.kind}): {case.question[:70]!r} -> {summary}")
    print(cases.groupby("kind", sort=False)[["baseline", "mtl"]].agg(["sum", "count"]))
    print(cases.groupby("set")[["baseline", "mtl"]].agg(["sum", "count"]))
    foreign = read_table(Path(__file__).with_name("cases") / "languages.tsv")["message"]
    noticed = model.summarize(foreign).count(NOT_ENGLISH)
    print(f"mtl gives the notice for {noticed} of {len(foreign)} messages in other languages")
