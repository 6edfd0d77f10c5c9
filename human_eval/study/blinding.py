"""Keeping the demo, which names its systems, from unblinding a study."""

from functools import lru_cache

from storage.database import studies
from storage.database.connection import Database
from storage.near_duplicates import QuestionIndex


def in_open_study(database: Database, question: str) -> bool:
    """Whether an open study other than the example holds this question, or nearly this one."""
    with database.reading() as session:
        study_ids = studies.blinded_study_ids(session)
    return question in _index(database, study_ids)


@lru_cache(maxsize=1)
def _index(database: Database, study_ids: tuple[int, ...]) -> QuestionIndex:
    with database.reading() as session:
        return QuestionIndex(studies.question_texts(session, study_ids))
