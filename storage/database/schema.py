"""The tables of the study database. A change here needs a migration."""

from datetime import UTC, datetime

from sqlalchemy import ForeignKey, Index, MetaData, Text, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship


def now() -> datetime:
    """UTC without a zone, as every database can store it."""
    return datetime.now(UTC).replace(tzinfo=None)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {str: Text}  # noqa: RUF012 (declared so by SQLAlchemy)

    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)


class Study(Base):
    __tablename__ = "study"

    name: Mapped[str] = mapped_column(unique=True)
    protocol: Mapped[str]
    origin: Mapped[str]  # created, example or imported
    instructions: Mapped[str] = mapped_column(default="")
    consent: Mapped[str] = mapped_column(default="")
    background_question: Mapped[str] = mapped_column(default="")
    recruitment: Mapped[str] = mapped_column(default="")
    pay: Mapped[str] = mapped_column(default="")
    approval: Mapped[str] = mapped_column(default="")
    seed: Mapped[int | None]
    sampled_from: Mapped[int | None]
    ratings_per_item: Mapped[int | None]  # set for a pool; otherwise everyone rates everything
    items_per_annotator: Mapped[int | None]
    link_salt: Mapped[str | None]  # of the open link, while there is one
    link_hash: Mapped[str | None] = mapped_column(unique=True)
    completion_code: Mapped[str] = mapped_column(default="")
    created_at: Mapped[datetime] = mapped_column(default=now)
    closed_at: Mapped[datetime | None]

    criteria: Mapped[list["Criterion"]] = relationship(
        order_by="Criterion.id", cascade="all, delete-orphan"
    )
    systems: Mapped[list["System"]] = relationship(order_by="System.id")
    annotators: Mapped[list["Annotator"]] = relationship(
        order_by="Annotator.number", back_populates="study"
    )


class Criterion(Base):
    __tablename__ = "criterion"

    study_id: Mapped[int] = mapped_column(ForeignKey("study.id"), index=True)
    name: Mapped[str]
    description: Mapped[str] = mapped_column(default="")


class System(Base):
    __tablename__ = "system"
    __table_args__ = (UniqueConstraint("study_id", "name"),)

    study_id: Mapped[int] = mapped_column(ForeignKey("study.id"))
    name: Mapped[str]


class Question(Base):
    __tablename__ = "question"
    __table_args__ = (UniqueConstraint("study_id", "dataset", "item"),)

    study_id: Mapped[int] = mapped_column(ForeignKey("study.id"))
    dataset: Mapped[str]
    item: Mapped[str]  # the question's name in reports
    text: Mapped[str | None]  # imported ratings may come without texts
    reference: Mapped[str | None]


class Output(Base):
    __tablename__ = "output"
    __table_args__ = (UniqueConstraint("question_id", "system_id"),)

    question_id: Mapped[int] = mapped_column(ForeignKey("question.id"))
    system_id: Mapped[int] = mapped_column(ForeignKey("system.id"))
    text: Mapped[str | None]


class Unit(Base):
    """What is rated at once: a question with one output, or with an unordered pair."""

    __tablename__ = "unit"

    study_id: Mapped[int] = mapped_column(ForeignKey("study.id"), index=True)
    question_id: Mapped[int] = mapped_column(ForeignKey("question.id"))
    first_id: Mapped[int] = mapped_column(ForeignKey("output.id"))
    second_id: Mapped[int | None] = mapped_column(ForeignKey("output.id"))
    kind: Mapped[str]  # rated; identical, which is never shown; or check
    decoy: Mapped[str | None]  # the nonsense that an attention check shows

    question: Mapped[Question] = relationship(lazy="joined")
    first: Mapped[Output] = relationship(foreign_keys=[first_id], lazy="joined")
    second: Mapped[Output | None] = relationship(foreign_keys=[second_id], lazy="joined")


class Annotator(Base):
    __tablename__ = "annotator"
    __table_args__ = (UniqueConstraint("study_id", "name"), UniqueConstraint("study_id", "number"))

    study_id: Mapped[int] = mapped_column(ForeignKey("study.id"))
    number: Mapped[int]  # from 1; makes the pseudonym
    name: Mapped[str]
    from_open_link: Mapped[bool] = mapped_column(default=False)
    link_salt: Mapped[str | None]
    link_hash: Mapped[str | None] = mapped_column(unique=True)  # none once revoked
    excluded: Mapped[bool] = mapped_column(default=False)
    accepted_consent: Mapped[str | None]
    accepted_at: Mapped[datetime | None]
    background: Mapped[str] = mapped_column(default="")
    practised: Mapped[bool] = mapped_column(default=False)

    study: Mapped[Study] = relationship(back_populates="annotators")


class Assignment(Base):
    """A unit in one annotator's order, with its sides, which never change."""

    __tablename__ = "assignment"
    __table_args__ = (
        UniqueConstraint("annotator_id", "position"),
        Index(None, "annotator_id", "state", "position"),
    )

    annotator_id: Mapped[int] = mapped_column(ForeignKey("annotator.id"))
    unit_id: Mapped[int] = mapped_column(ForeignKey("unit.id"), index=True)
    position: Mapped[int]  # from 1
    flipped: Mapped[bool]  # the unit's second output is side A
    state: Mapped[str] = mapped_column(default="open")  # open, done or skipped
    claimed_at: Mapped[datetime | None]  # in a pool, when it was last shown

    unit: Mapped[Unit] = relationship()


class Judgement(Base):
    """Append-only: of an assignment's rows for one criterion, the latest counts."""

    __tablename__ = "judgement"
    __table_args__ = (Index(None, "assignment_id", "criterion_id"),)

    assignment_id: Mapped[int] = mapped_column(ForeignKey("assignment.id"))
    criterion_id: Mapped[int | None] = mapped_column(ForeignKey("criterion.id"))  # none for a skip
    value: Mapped[str]  # A, B or tie as shown; a grade; or skip
    tags: Mapped[str] = mapped_column(default="")  # separated by semicolons
    comment: Mapped[str] = mapped_column(default="")
    seconds: Mapped[float | None]
    source: Mapped[str] = mapped_column(default="human")
    created_at: Mapped[datetime] = mapped_column(default=now)
