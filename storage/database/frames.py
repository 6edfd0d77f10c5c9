"""A study's units as a DataFrame, for matching imported rows to them."""

import pandas as pd
from sqlalchemy import func, select
from sqlalchemy.orm import Session, aliased

from storage.database.schema import Output, Question, Study, System, Unit


def unit_frame(session: Session, study: Study) -> pd.DataFrame:
    """Each unit with its question, and its systems as sides A and B stand when not flipped."""
    first, second = aliased(Output), aliased(Output)
    first_system, second_system = aliased(System), aliased(System)
    rows = session.connection().execute(
        select(
            Unit.id.label("unit"),
            Unit.kind,
            Question.dataset,
            Question.item,
            func.coalesce(Question.text, "").label("question"),
            first_system.name.label("system_a"),
            func.coalesce(second_system.name, "").label("system_b"),
        )
        .select_from(Unit)
        .join(Question, Question.id == Unit.question_id)
        .join(first, first.id == Unit.first_id)
        .join(first_system, first_system.id == first.system_id)
        .outerjoin(second, second.id == Unit.second_id)
        .outerjoin(second_system, second_system.id == second.system_id)
        .where(Unit.study_id == study.id)
        .order_by(Unit.id)
    )
    return pd.DataFrame(list(map(tuple, rows)), columns=list(rows.keys())).astype({"unit": int})
