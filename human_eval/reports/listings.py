"""The report's tables that list things: items, people, remarks and raw ratings."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import pandas as pd

from human_eval.reports.collect import QUESTION_IDS, REMARKS, Collected
from human_eval.statistics import diagnostics
from human_eval.statistics.coding import PAIR, Scale, in_system_order
from human_eval.study.labels import IDENTICAL, QUESTION
from storage.database.schema import ANNOTATOR, MODEL_JUDGE

ATTENTION_CHECK = "attention check"
_TEXTS = ["question", "first_summary", "second_summary"]
_ANSWER_COLUMNS = {"preference": "preference", "grading": "grade", "likert": "rating"}


def raw_ratings(data: Collected, role: str) -> pd.DataFrame:
    """One role's ratings, in the columns that an import reads."""
    ratings = data.ratings[data.ratings["role"] == role].reset_index(drop=True)
    ratings = ratings.drop(columns=["points", "role", "shown_id"])
    if column := _ANSWER_COLUMNS.get(data.protocol.name):
        ratings["choice"] = pd.to_numeric(ratings["choice"])
        ratings = ratings.rename(columns={"choice": column})
    if data.protocol.paired:
        return ratings
    single = {"system_a": "system", "summary_a": "summary"}
    return ratings.drop(columns=["system_b", "summary_b"]).rename(columns=single)


def checks(data: Collected) -> pd.DataFrame:
    """Each attention check that was taken. Skipping one fails it.

    Passing is preferring the real summary on balance, or rating the nonsense in the lowest quarter
    of the scale.
    """
    rows = data.answers[data.answers["kind"] == "check"]
    rows = rows.assign(points=rows["points"].mask(rows["flipped"], -rows["points"]))
    taken = rows.drop_duplicates("assignment_id")
    mean = taken["assignment_id"].map(rows.groupby("assignment_id")["points"].mean())
    scale = data.scale(rows.iloc[:0])
    passed = mean > 0 if scale.paired else mean <= (3 * scale.lowest + scale.highest) / 4
    table = taken.assign(passed=passed, skipped=taken["state"] == "skipped")
    return table[["rater", *QUESTION_IDS, "passed", "skipped", "excluded"]].reset_index(drop=True)


def annotators(data: Collected, coded: pd.DataFrame, taken: pd.DataFrame) -> pd.DataFrame:
    """Everyone who answered anything, excluded or not, given their ratings and their checks."""
    answers = data.answers[(data.answers["role"] == ANNOTATOR)]
    answers = answers[answers["source"] != IDENTICAL]
    people = answers.drop_duplicates("rater").sort_values("number").set_index("rater")
    skipped = answers[(answers["state"] == "skipped") & (answers["kind"] == "rated")]
    table = diagnostics.annotator_habits(coded).reindex(people.index)
    counts = {
        "items": table["items"],
        "skipped": skipped["rater"].value_counts(),
        "checks": taken["rater"].value_counts(),
        "failed_checks": taken.loc[~taken["passed"], "rater"].value_counts(),
    }
    whole = {name: n.reindex(people.index).fillna(0).astype(int) for name, n in counts.items()}
    return table.assign(**whole, excluded=people["excluded"]).reset_index()


def responses(data: Collected) -> pd.DataFrame:
    """One row for each item that a counted person answered or skipped, with their remarks.

    `kind` is rating, skip or attention check.
    """
    rows = data.answers[(data.answers["role"] != MODEL_JUDGE) & ~data.answers["excluded"]]
    rows = rows[rows["source"] != IDENTICAL]
    remarked = (rows[REMARKS] != "").any(axis="columns")
    rows = rows[remarked | (rows["state"] == "skipped")]
    # A grade's error marks are stored with the incorrect criteria only.
    rows = rows.sort_values("tags", ascending=False, kind="stable")
    rows = rows.drop_duplicates(["assignment_id", "comment", "better_summary"]).sort_index()
    kind = rows["state"].map({"done": "rating", "skipped": "skip"})
    rows = _in_system_order(rows).assign(kind=kind.mask(rows["kind"] == "check", ATTENTION_CHECK))
    rows.loc[rows["kind"] == ATTENTION_CHECK, [*PAIR, *_TEXTS[1:]]] = ""
    columns = ["rater", "role", "kind", *QUESTION_IDS, *PAIR, *REMARKS, *_TEXTS]
    return rows[columns].reset_index(drop=True)


def skips(answered: pd.DataFrame) -> pd.DataFrame:
    """From `responses`: the real items that annotators skipped."""
    skipped = answered[(answered["kind"] == "skip") & (answered["role"] == ANNOTATOR)]
    return skipped.drop(columns=["role", "kind"]).reset_index(drop=True)


def comments(answered: pd.DataFrame) -> pd.DataFrame:
    """From `responses`: every flag, comment and better summary."""
    return answered[(answered[REMARKS] != "").any(axis="columns")].reset_index(drop=True)


def better_summaries(answered: pd.DataFrame) -> pd.DataFrame:
    """From `responses`: a table of `question` and `summary`, as `medqu train` reads."""
    written = answered[(answered["better_summary"] != "") & (answered["question"] != "")]
    written = written.rename(columns={"better_summary": "summary"})
    written = written.drop_duplicates(["question", "summary"], ignore_index=True)
    return written[["question", "summary", *QUESTION_IDS, "rater"]]


def short_items(data: Collected, coded: pd.DataFrame) -> pd.DataFrame:
    """In a pool: the items that have fewer ratings than planned."""
    people = coded[coded["by_person"]].drop_duplicates(["shown_id", "rater"])
    items = _in_system_order(data.items_of("rated"))
    ratings = items["shown_id"].map(people["shown_id"].value_counts()).fillna(0).astype(int)
    wanted = data.study.ratings_per_item or 0
    items = items.assign(ratings=ratings, planned=wanted)[ratings < wanted]
    return items[[*QUESTION_IDS, *PAIR, "ratings", "planned", "question"]].reset_index(drop=True)


def consent(data: Collected) -> pd.DataFrame:
    """Each consent text that a person who took part accepted."""
    people = data.snapshot["annotator"].rename(columns={"id": "annotator_id", "name": "rater"})
    accepted = data.snapshot["acceptance"].merge(people, on="annotator_id")
    accepted = accepted.loc[accepted["text"] != "", ["rater", "text", "excluded"]]
    return accepted.drop_duplicates(ignore_index=True)


def disagreements(
    coded: pd.DataFrame, decisions: pd.DataFrame, disputed: pd.DataFrame, scale: Scale
) -> pd.DataFrame:
    """Who chose what, for each item and criterion on which annotators differ."""
    key = ["shown_id", "criterion"]
    people = coded[coded["by_person"]]
    differing = people[people.groupby(key)["points"].transform("nunique") > 1]
    rows = differing.drop_duplicates(key)
    keys = list(rows[key].itertuples(index=False, name=None))
    choices, decided = (_who_chose_what(given, scale) for given in (differing, decisions))
    in_dispute = set(disputed.itertuples(index=False, name=None))
    table = rows[["shown_id", *QUESTION_IDS, *PAIR, "criterion"]].assign(
        choices=[choices[k] for k in keys],
        disputed=[k in in_dispute for k in keys],
        adjudicated=[decided.get(k, "") for k in keys],
    )
    return table.astype(dict.fromkeys(PAIR, str)).reset_index(drop=True)


def items(coded: pd.DataFrame, differing: pd.DataFrame, remarks: pd.DataFrame) -> pd.DataFrame:
    """Rated items with their texts, `disagreements` and `comments`, most disputed first."""
    rows = coded[coded["by_person"]].drop_duplicates("unit")
    rows = _in_system_order(rows.assign(question=rows["text"]))
    choices = _joined(
        (
            (row.shown_id, f"{row.criterion}: {row.choices}{_verdict(row.adjudicated)}")
            for row in differing.itertuples()
        ),
        "\n",
    )
    item = [*QUESTION, *PAIR]
    said = _joined(
        (
            (tuple(key), " ".join(filter(None, [f"{rater}:", tags and f"[{tags}]", comment])))
            for *key, rater, tags, comment in remarks[[*item, "rater", *REMARKS[:2]]].to_numpy()
            if tags or comment
        ),
        "\n",
    )
    table = rows[[*QUESTION_IDS, *PAIR]].assign(
        disagreement=rows["unit"].map(diagnostics.disagreement(coded)),
        **rows[_TEXTS],
        choices=[choices.get(shown_id, "") for shown_id in rows["shown_id"]],
        comments=[said.get(tuple(key), "") for key in rows[item].to_numpy()],
    )
    return table.sort_values("disagreement", ascending=False, kind="stable", ignore_index=True)


def examples(data: Collected, coded: pd.DataFrame) -> pd.DataFrame:
    """Each system's clear wins and losses, with the texts."""
    questions = coded.drop_duplicates("question").set_index("question")[QUESTION]
    cases = diagnostics.clear_cases(coded).join(questions, on="question").drop(columns="question")
    outputs = data.outputs.drop(columns="reference")
    opponents = outputs[[*QUESTION, "system", "summary"]]
    opponents = opponents.rename(columns={"system": "opponent", "summary": "opponent_summary"})
    cases = cases.merge(outputs, on=[*QUESTION, "system"])
    return cases.merge(opponents, on=[*QUESTION, "opponent"])


def _in_system_order(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.assign(**in_system_order(rows))
    a, b, as_shown = rows["summary_a"], rows["summary_b"], rows["first"] == rows["system_a"]
    return rows.assign(first_summary=a.where(as_shown, b), second_summary=b.where(as_shown, a))


def _who_chose_what(coded: pd.DataFrame, scale: Scale) -> dict[Any, str]:
    def answer(first: str, second: str, points: float) -> str:
        if not scale.paired:
            return f"{points:g}"
        if points == 0:
            return "tie"
        winner = first if points > 0 else second
        return winner if scale.three_point else f"{winner} by {abs(points):g}"

    rows = coded[["shown_id", "criterion", "rater", *PAIR, "points"]].to_numpy()
    return _joined(
        (
            ((shown, criterion), f"{rater} {answer(*given)}")
            for shown, criterion, rater, *given in rows
        ),
        ", ",
    )


def _verdict(adjudicated: object) -> str:
    return f"; adjudicated: {adjudicated}" if adjudicated else ""


def _joined(texts: Iterable[tuple[Any, str]], separator: str) -> dict[Any, str]:
    by_key = defaultdict(list)
    for key, text in texts:
        by_key[key].append(text)
    return {key: separator.join(own) for key, own in by_key.items()}
