"""The overlap guard. The public sets share questions, so test questions must be kept out."""

from collections.abc import Iterable

from medqu.data.corpora.registry import read_split
from medqu.data.pairs import Pair
from medqu.text.near_duplicates import QuestionIndex


def protected_questions(sources: Iterable[str]) -> list[str]:
    """The questions in the test split of each source."""
    return [pair.chq for source in sources for pair in read_split(source)[2]]


def without(pairs: Iterable[Pair], questions: QuestionIndex) -> list[Pair]:
    """The pairs whose question is not among `questions`, exactly or nearly."""
    return [pair for pair in pairs if pair.chq not in questions]
