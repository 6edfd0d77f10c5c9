"""The tables of the study database. A change here needs a migration."""

from datetime import UTC, datetime

from sqlalchemy import ForeignKey, Index, MetaData, Text, UniqueConstraint, false
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

# An annotator's role. Only the first gives the ratings that scores and agreement rest on.
ANNOTATOR, ADJUDICATOR, MODEL_JUDGE = "annotator", "adjudicator", "model"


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
    planned_annotators: Mapped[int | None]  # how many were named at creation
    ratings_per_item: Mapped[int | None]  # set for a pool; otherwise everyone rates everything
    items_per_annotator: Mapped[int | None]
    link_salt: Mapped[str | None]  # of the open link, while there is one
    link_hash: Mapped[str | None] = mapped_column(unique=True)
    completion_code: Mapped[str] = mapped_column(default="")
    created_at: Mapped[datetime] = mapped_column(default=now)
    closed_at: Mapped[datetime | None]
    # While this is set, adjudicators may rate even though the study is closed.
    adjudicating: Mapped[bool] = mapped_column(default=False, server_default=false())

    criteria: Mapped[list["Criterion"]] = relationship(
        order_by="Criterion.id", cascade="all, delete-orphan"
    )
    systems: Mapped[list["System"]] = relationship(order_by="System.id")
    annotators: Mapped[list["Annotator"]] = relationship(
        order_by="Annotator.number", back_populates="study"
    )
    notes: Mapped[list["Note"]] = relationship(order_by="Note.id")


class Note(Base):
    """What was done to the user's table on its way in, for the methods paragraph."""

    __tablename__ = "note"

    study_id: Mapped[int] = mapped_column(ForeignKey("study.id"), index=True)
    kind: Mapped[str]  # dropped or normalised
    text: Mapped[str]  # a whole sentence, fit for a paper
    rows: Mapped[int | None]  # how many rows it concerns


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
    row_id: Mapped[str | None]  # the id in the user's own table, as written there
    text: Mapped[str | None]  # imported ratings may come without texts
    reference: Mapped[str | None]


class Output(Base):
    __tablename__ = "output"
    __table_args__ = (UniqueConstraint("question_id", "system_id"),)

    question_id: Mapped[int] = mapped_column(ForeignKey("question.id"))
    system_id: Mapped[int] = mapped_column(ForeignKey("system.id"))
    text: Mapped[str | None]


class MetricScore(Base):
    """An automatic metric's score of one output. Higher is better."""

    __tablename__ = "metric_score"
    __table_args__ = (UniqueConstraint("output_id", "metric"),)

    output_id: Mapped[int] = mapped_column(ForeignKey("output.id"))
    metric: Mapped[str]
    value: Mapped[float]


class Unit(Base):
    """What is rated at once: a question with one output, or with an unordered pair.

    Where summaries are rated alone, an `identical` unit's first output takes the ratings of its
    second, which has the same text and is shown in its place.
    """

    __tablename__ = "unit"
    __table_args__ = (
        Index(None, "study_id", "kind"),
        Index(None, "study_id", "slot"),
        Index(None, "study_id", "taken", "slot"),
    )

    study_id: Mapped[int] = mapped_column(ForeignKey("study.id"))
    question_id: Mapped[int] = mapped_column(ForeignKey("question.id"), index=True)
    first_id: Mapped[int] = mapped_column(ForeignKey("output.id"), index=True)
    second_id: Mapped[int | None] = mapped_column(ForeignKey("output.id"), index=True)
    kind: Mapped[str]  # rated; identical, which is never shown; or check
    decoy: Mapped[str | None]  # the nonsense that an attention check shows
    slot: Mapped[int | None]  # in a pool, its place in a random order of the rated units, from 0
    taken: Mapped[int | None]  # in a pool, its ratings made or under way

    question: Mapped[Question] = relationship(lazy="joined")
    first: Mapped[Output] = relationship(foreign_keys=[first_id], lazy="joined")
    second: Mapped[Output | None] = relationship(foreign_keys=[second_id], lazy="joined")


class Annotator(Base):
    __tablename__ = "annotator"
    __table_args__ = (
        UniqueConstraint("study_id", "name"),
        UniqueConstraint("study_id", "number"),
        Index(None, "study_id", "seat"),
    )

    study_id: Mapped[int] = mapped_column(ForeignKey("study.id"))
    number: Mapped[int]  # from 1; makes the pseudonym
    name: Mapped[str]
    role: Mapped[str] = mapped_column(default=ANNOTATOR, server_default=ANNOTATOR)
    from_open_link: Mapped[bool] = mapped_column(default=False)
    link_salt: Mapped[str | None]
    link_hash: Mapped[str | None] = mapped_column(unique=True)  # none once revoked
    excluded: Mapped[bool] = mapped_column(default=False)
    background: Mapped[str] = mapped_column(default="")
    practised: Mapped[bool] = mapped_column(default=False)
    seat: Mapped[int | None]  # in a capped pool, which share of the items is theirs, from 0
    last_seen_at: Mapped[datetime | None]  # in a pool, when they last asked for an item
    finished_at: Mapped[datetime | None]  # in a pool, when they were told that they had finished

    study: Mapped[Study] = relationship(back_populates="annotators")
    acceptances: Mapped[list["Acceptance"]] = relationship(
        order_by="Acceptance.id", cascade="all, delete-orphan"
    )

    @property
    def accepted_consent(self) -> str | None:
        """The consent text that they accepted last."""
        return self.acceptances[-1].text if self.acceptances else None


class Acceptance(Base):
    """A consent text exactly as one person saw and accepted it."""

    __tablename__ = "acceptance"

    annotator_id: Mapped[int] = mapped_column(ForeignKey("annotator.id"), index=True)
    text: Mapped[str]
    accepted_at: Mapped[datetime] = mapped_column(default=now)


class Assignment(Base):
    """A unit in one annotator's order, with its sides, which never change."""

    __tablename__ = "assignment"
    __table_args__ = (
        UniqueConstraint("annotator_id", "position"),
        Index(None, "annotator_id", "state", "position"),
        Index(None, "unit_id", "annotator_id"),
    )

    annotator_id: Mapped[int] = mapped_column(ForeignKey("annotator.id"))
    unit_id: Mapped[int] = mapped_column(ForeignKey("unit.id"))
    position: Mapped[int]  # from 1
    flipped: Mapped[bool]  # the unit's second output is side A
    state: Mapped[str] = mapped_column(default="open")  # open, done or skipped
    # In a pool, when it was last shown; cleared once it is answered or the claim lapses.
    claimed_at: Mapped[datetime | None] = mapped_column(index=True)

    unit: Mapped[Unit] = relationship()


class Judgement(Base):
    """Append-only: of an assignment's rows for one criterion, the latest counts."""

    __tablename__ = "judgement"
    __table_args__ = (Index(None, "assignment_id", "criterion_id"),)

    assignment_id: Mapped[int] = mapped_column(ForeignKey("assignment.id"))
    criterion_id: Mapped[int | None] = mapped_column(ForeignKey("criterion.id"))  # none for a skip
    value: Mapped[str]  # as shown: A, B or tie; a preference for A; a grade; or skip
    tags: Mapped[str] = mapped_column(default="")  # separated by semicolons
    comment: Mapped[str] = mapped_column(default="")
    better_summary: Mapped[str] = mapped_column(default="", server_default="")
    seconds: Mapped[float | None]
    # Other than 1 only for imported ties of identical summaries.
    weight: Mapped[float] = mapped_column(default=1.0, server_default="1")
    source: Mapped[str] = mapped_column(default="human")
    created_at: Mapped[datetime] = mapped_column(default=now)


class Installation(Base):
    """What a backup needs to show its links again. Only a backup has this table's one row."""

    __tablename__ = "installation"

    secret: Mapped[str]
    url: Mapped[str]
