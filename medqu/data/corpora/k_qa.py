"""K-QA: 1,212 short, everyday questions by patients. Manes et al. 2024; MIT."""

import json

from medqu.data.corpora.downloads import PublicFile

_QUESTIONS = PublicFile(
    "k-qa",
    "Itaymanes/K-QA",
    "ef403d012e199fcfa0d8c02b38a96ff95164f4d0",
    "dataset/questions.jsonl",
    "8038e1f0a173ffcbf918de3d7161e09d16c6ef77252d54995d0ffe6b07770887",
)


def read_questions(split: str) -> list[str]:
    """A split's questions. K-QA has no splits, so `dev` is its even rows and `test` the odd."""
    lines = _QUESTIONS.fetch().read_bytes().splitlines()
    return [json.loads(line)["Question"] for line in lines[("dev", "test").index(split) :: 2]]
