"""Joining a study's snapshot into the tables that a report is computed from."""

from dataclasses import dataclass

import pandas as pd

from human_eval.statistics.coding import Scale, system_order
from human_eval.statistics.identical import identical_copies, identical_ties
from human_eval.study import protocols
from human_eval.study.labels import IDENTICAL, QUESTION
from storage.database.schema import ADJUDICATOR, ANNOTATOR, Study
from storage.database.snapshots import Snapshot
from storage.database.studies import records

QUESTION_IDS = [*QUESTION, "row_id"]
REMARKS = ["tags", "comment", "better_summary"]
_RATING_COLUMNS = [
    *("criterion", "rater", "item", "system_a", "system_b", "choice", "dataset", "source"),
    *("excluded", "seconds", "tags", "comment", "question", "summary_a", "summary_b"),
    *("row_id", "better_summary", "weight", "points", "role", "shown_id"),
]


@dataclass(frozen=True)
class Collected:
    """A study as it stood at one moment. Annotators appear by pseudonym only."""

    snapshot: Snapshot
    study: Study
    protocol: protocols.Protocol
    criteria: dict[str, str]
    systems: list[str]
    questions: dict[str, int]  # by data set
    outputs: pd.DataFrame  # each system's summary of each question, with the reference
    items: pd.DataFrame  # what can be shown, by `kind`: rated, identical or check
    answers: pd.DataFrame  # every current judgement with its sides as shown; checks and skips too
    ratings: pd.DataFrame  # those that rate an item, and what stands in for identical summaries

    def items_of(self, kind: str) -> pd.DataFrame:
        """The items of one kind."""
        return self.items[self.items["kind"] == kind]

    def scale(self, ratings: pd.DataFrame) -> Scale:
        """The protocol's scale, widened where imported ratings go beyond it."""
        points = [*map(self.protocol.points, self.protocol.values), *ratings["points"].unique()]
        if self.protocol.paired:
            return Scale(True, -max(map(abs, points)), max(map(abs, points)))
        return Scale(False, min(points), max(points))


def collect(snapshot: Snapshot) -> Collected:
    """The snapshot's tables, joined."""
    (settings,) = records(snapshot["study"])
    study = Study(**settings)
    protocol = protocols.protocol_named(study.protocol)
    outputs = _outputs(snapshot)
    items = _items(snapshot, outputs)
    answers = _answers(snapshot, items, protocol)
    given = answers[(answers["kind"] == "rated") & (answers["state"] == "done")]
    ratings = pd.concat([given, *_for_identical(given, items, study, protocol)])
    ratings = ratings.sort_values("shown_id", kind="stable", ignore_index=True)
    # Rounded, so that an exported weight reads back as the same number.
    ratings = ratings[_RATING_COLUMNS].round({"weight": 12})
    return Collected(
        snapshot,
        study,
        protocol,
        criteria=dict(snapshot["criterion"][["name", "description"]].to_numpy().tolist()),
        systems=system_order(snapshot["system"]["name"]),
        questions={
            str(k): n for k, n in snapshot["question"].value_counts("dataset", sort=False).items()
        },
        outputs=outputs,
        items=items,
        answers=answers,
        ratings=ratings,
    )


def _names(table: pd.DataFrame) -> "pd.Series[str]":
    return table.set_index("id")["name"]


def _outputs(snapshot: Snapshot) -> pd.DataFrame:
    questions = snapshot["question"].rename(columns={"id": "question_id", "text": "question"})
    outputs = snapshot["output"].rename(columns={"id": "output_id", "text": "summary"})
    outputs = outputs.merge(questions, on="question_id")
    outputs["system"] = outputs["system_id"].map(_names(snapshot["system"]))
    texts = ["question", "reference", "summary"]
    outputs[texts] = outputs[texts].fillna("")
    return outputs.set_index("output_id")[[*QUESTION_IDS, "system", *texts]]


def _items(snapshot: Snapshot, outputs: pd.DataFrame) -> pd.DataFrame:
    """Each unit with its outputs as sides A and B stand when it is not flipped."""
    units = snapshot["unit"]
    first, second = (
        outputs.reindex(units[side]).set_axis(units.index) for side in ("first_id", "second_id")
    )
    return first[[*QUESTION_IDS, "question"]].assign(
        shown_id=units["id"],
        kind=units["kind"],
        system_a=first["system"],
        system_b=second["system"].fillna(""),
        summary_a=first["summary"],
        summary_b=second["summary"].fillna(""),
    )


def _answers(snapshot: Snapshot, items: pd.DataFrame, protocol: protocols.Protocol) -> pd.DataFrame:
    people = snapshot["annotator"].rename(columns={"id": "annotator_id", "name": "rater"})
    shown = snapshot["assignment"].rename(columns={"id": "assignment_id", "unit_id": "shown_id"})
    rows = (
        snapshot["judgement"].rename(columns={"value": "choice"}).merge(shown, on="assignment_id")
    )
    rows = rows.merge(people, on="annotator_id").merge(items, on="shown_id")
    for name in ("system", "summary"):
        a, b = rows[f"{name}_a"], rows[f"{name}_b"]
        sides = {f"{name}_a": a.mask(rows["flipped"], b), f"{name}_b": b.mask(rows["flipped"], a)}
        rows = rows.assign(**sides)
    given = rows.loc[rows["state"] == "done", "choice"].unique()
    return rows.assign(
        criterion=rows["criterion_id"].map(_names(snapshot["criterion"])),
        points=rows["choice"].map({value: protocol.points(value) for value in given}).astype(float),
    )


def _for_identical(
    given: pd.DataFrame, items: pd.DataFrame, study: Study, protocol: protocols.Protocol
) -> list[pd.DataFrame]:
    given = given[given["role"] != ADJUDICATOR]
    shown, identical = items[items["kind"] == "rated"], items[items["kind"] == IDENTICAL]
    if given.empty or identical.empty:
        return []
    if not protocol.paired:
        return [identical_copies(given, identical)]
    tie = next(value for value in protocol.values if protocol.points(value) == 0)
    ties = []
    for (role, excluded), own in given.groupby(["role", "excluded"]):
        pooled = role == ANNOTATOR and study.ratings_per_item is not None
        if not (pooled and excluded):
            rows = identical_ties(own, shown, identical, pooled)
            ties.append(rows.assign(role=str(role), excluded=bool(excluded)))
    blank = dict.fromkeys(REMARKS, "")
    return [rows.assign(choice=tie, seconds=float("nan"), **blank) for rows in ties]
