"""Deleting a study with everything that belongs to it."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from storage.database.schema import (
    Acceptance,
    Annotator,
    Assignment,
    Criterion,
    Judgement,
    MetricScore,
    Note,
    Output,
    Question,
    Study,
    System,
    Unit,
)


def delete_rows(session: Session, study: Study) -> None:
    """Delete the study's rows, children first. `Database.erase_deleted` clears their traces."""
    people = select(Annotator.id).filter_by(study_id=study.id)
    items = select(Assignment.id).where(Assignment.annotator_id.in_(people))
    questions = select(Question.id).filter_by(study_id=study.id)
    outputs = select(Output.id).where(Output.question_id.in_(questions))
    for statement in (
        delete(Judgement).where(Judgement.assignment_id.in_(items)),
        delete(Assignment).where(Assignment.annotator_id.in_(people)),
        delete(Acceptance).where(Acceptance.annotator_id.in_(people)),
        delete(Unit).filter_by(study_id=study.id),
        delete(MetricScore).where(MetricScore.output_id.in_(outputs)),
        delete(Output).where(Output.question_id.in_(questions)),
        *(
            delete(table).filter_by(study_id=study.id)
            for table in (Annotator, Question, System, Criterion, Note)
        ),
        delete(Study).filter_by(id=study.id),
    ):
        session.connection().execute(statement)
