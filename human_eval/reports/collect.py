"""Reading from the database all that a report rests on. Annotators appear by pseudonym only."""

from dataclasses import dataclass

import pandas as pd

from human_eval.statistics.coding import IDENTICAL, QUESTION, system_order
from human_eval.study import protocols, settings
from human_eval.study.annotators import pseudonym
from storage.database import frames, studies
from storage.database.connection import Database
from storage.database.schema import Study

RATING_COLUMNS = [
    *("criterion", "rater", "item", "system_a", "system_b", "choice", "dataset", "source"),
    *("excluded", "seconds", "tags", "comment", "question", "summary_a", "summary_b"),
]


@dataclass(frozen=True)
class Collected:
    """A study as it stood at one moment."""

    study: Study
    protocol: protocols.Protocol
    criteria: dict[str, str]
    systems: list[str]
    questions: dict[str, int]  # by data set
    items_to_rate: int
    planned_per_item: int
    ratings: pd.DataFrame  # one row for each current judgement, in RATING_COLUMNS
    checks: pd.DataFrame  # rater, passed: one row for each attention check taken
    skips: pd.DataFrame  # rater, dataset, item, comment


def collect(database: Database, name: str) -> Collected:
    """The study of that name."""
    with database.reading() as session:
        study = studies.find_study(session, name)
        units = frames.unit_frame(session, study)
        judgements = frames.judgement_frame(session, study)
        people = pd.DataFrame(
            [(a.id, pseudonym(a), a.excluded, a.link_hash is not None) for a in study.annotators],
            columns=["annotator", "rater", "excluded", "invited"],
        ).astype({"annotator": int, "rater": str, "excluded": bool, "invited": bool})
        criteria = settings.criteria_of(study)
        names = {criterion.id: criterion.name for criterion in study.criteria}
        systems = system_order(system.name for system in study.systems)
        questions = studies.question_counts(session, study)
    protocol = protocols.protocol_named(study.protocol)
    rows = _as_shown(judgements.merge(units, on="unit").merge(people, on="annotator"))
    answers = rows[rows["choice"] != "skip"]
    answers = answers.assign(criterion=answers["criterion"].map(names))
    planned = _planned_raters(study, people, answers)
    ties = units[units["kind"] == IDENTICAL].merge(planned, how="cross")
    ties = ties.merge(pd.DataFrame({"criterion": list(criteria)}), how="cross")
    ties = ties.assign(choice="tie", source=IDENTICAL, tags="", comment="", seconds=float("nan"))
    ratings = pd.concat([answers[answers["kind"] == "rated"], ties])
    return Collected(
        study,
        protocol,
        criteria,
        systems,
        questions,
        items_to_rate=int((units["kind"] == "rated").sum()),
        planned_per_item=int((~planned["excluded"]).sum()),
        ratings=ratings.sort_values("unit", kind="stable")[RATING_COLUMNS].reset_index(drop=True),
        checks=_checks(answers[answers["kind"] == "check"], protocol),
        skips=rows.loc[rows["state"] == "skipped", ["rater", *QUESTION, "comment"]],
    )


def _as_shown(rows: pd.DataFrame) -> pd.DataFrame:
    sides: dict[str, pd.Series[str]] = {}
    for name in ("system", "summary"):
        a, b = rows[f"{name}_a"], rows[f"{name}_b"]
        sides |= {f"{name}_a": a.mask(rows["flipped"], b), f"{name}_b": b.mask(rows["flipped"], a)}
    return rows.assign(**sides)


def _planned_raters(study: Study, people: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Whose ties an identical pair stands for: not someone revoked before they rated anything."""
    if study.ratings_per_item:
        slots = [f"planned-{n + 1}" for n in range(study.ratings_per_item)]
        return pd.DataFrame({"rater": slots, "excluded": False})
    taking_part = people["invited"] | people["annotator"].isin(answers["annotator"])
    return people.loc[taking_part, ["rater", "excluded"]]


def _checks(rows: pd.DataFrame, protocol: protocols.Protocol) -> pd.DataFrame:
    """Passing is preferring the real summary on balance, or grading the nonsense 0."""
    if protocol.paired:
        points = rows["choice"].map({"A": 1, "tie": 0, "B": -1}) * (1 - 2 * rows["flipped"])
    else:
        points = 2 * (rows["choice"] == "0") - 1
    balance = points.groupby([rows["rater"], rows["unit"]]).sum()
    return (balance > 0).rename("passed").reset_index()[["rater", "passed"]]
