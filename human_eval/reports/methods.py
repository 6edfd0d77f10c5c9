"""The status, the methods paragraph and the instructions as shown, filled from the study."""

from importlib.metadata import version

from human_eval.reports.collect import Collected
from human_eval.reports.report import Report
from human_eval.statistics import resampling
from human_eval.statistics.agreement import level_of
from human_eval.study import protocols
from human_eval.study.labels import IDENTICAL
from storage.database.schema import ADJUDICATOR, MODEL_JUDGE
from storage.errors import counted, listing

_BEST_WORST = "A best-worst score is 100 × (wins − losses) / comparisons."
# For each protocol: what annotators did, and how that becomes a score.
_PROTOCOLS = {
    "best-worst": ("chose the better of two summaries, or a tie,", _BEST_WORST),
    "preference": (
        "said which of two summaries was better and by how much, from {lowest:+g} to {highest:+g},",
        f"We give the mean preference, and the best-worst score of its signs. {_BEST_WORST}",
    ),
    "grading": (
        "graded each summary as incorrect (0), acceptable (1) or perfect (2)",
        "A score is the mean grade over 2, in percent.",
    ),
    "likert": ("rated each summary from {lowest:g} to {highest:g}", "A score is the mean rating."),
}


def unknown(what: str) -> str:
    """A gap for the author to fill."""
    return f"[NOT RECORDED: {what}]"


def signature(report: Report) -> str:
    """How the figures were computed."""
    parts = {
        "medqu": version("medqu"),
        "protocol": report.data.protocol.name,
        "interval": "bayesian-bootstrap",
        "draws": resampling.DRAWS,
        "seed": resampling.SEED,
        "test": "sign,holm" if report.scale.three_point else "wilcoxon,holm",
        "alpha": level_of(report.scale),
    }
    return "|".join(f"{name}:{value}" for name, value in parts.items())


def study_size(report: Report) -> dict[str, int | None]:
    """Planned and achieved ratings, where a rating is one annotator's answer to one item.

    The plan is that made at creation, raised only when more people than that have rated.
    """
    data, study, people = report.data, report.data.study, report.tables["annotators"]
    rating = people[~people["excluded"] & (people["items"] > 0)]
    per_item = study.ratings_per_item or max(study.planned_annotators or 0, len(rating))
    planned = len(data.items_of("rated")) * per_item
    return {
        "questions": sum(data.questions.values()),
        "planned_ratings": None if study.origin == "imported" else planned,
        "achieved_ratings": int(rating["items"].sum()),
        "annotators": len(rating),
        "excluded_annotators": int(people["excluded"].sum()),
        "skipped": len(report.tables["skips"]),
        "short_items": len(report.tables["short_items"]),
    }


def status(report: Report) -> str:
    """How complete the study is, and who is left out."""
    size, people = study_size(report), report.tables["annotators"]
    planned, achieved = size["planned_ratings"], size["achieved_ratings"] or 0
    if planned:
        ratings = f"{achieved:,} of {counted(planned, 'planned item rating')}"
    else:
        ratings = counted(achieved, "item rating")
    sentences = [f"{ratings}, by {counted(size['annotators'] or 0, 'annotator')}."]
    if short := size["short_items"]:
        wanted = counted(report.data.study.ratings_per_item or 0, "rating")
        sentences.append(f"The pool has {counted(short, 'item')} short of {wanted}.")
    answered = achieved + (size["skipped"] or 0)
    if short or answered < (planned or 0):
        sentences.append("The study is unfinished: stopping when a result looks good inflates it.")
    if skipped := size["skipped"]:
        sentences.append(f"Annotators skipped {counted(skipped, 'item')}.")
    if excluded := people.loc[people["excluded"], "rater"].tolist():
        sentences.append(f"Excluded from all results: {listing(excluded, 30)}.")
    return " ".join(sentences)


def methods_paragraph(report: Report) -> str:
    """What a paper must say of the study. What the study does not record is marked."""
    data, study, scale = report.data, report.data.study, report.scale
    task = _PROTOCOLS[study.protocol][0].format(lowest=scale.lowest, highest=scale.highest)
    sentences = [
        f"We evaluated {_in_words(data.systems)} on {sample(data)}.",
        *data.snapshot["note"]["text"],
        f"Annotators {task} for {_in_words(list(data.criteria))}.",
        procedure(data),
        attention_checks(report),
        _identical(data),
        f"We collected {status(report)}",
        adjudication(report),
        _judges(data),
        aggregation(report),
        significance(report),
        f"Agreement is Krippendorff's {level_of(scale)} alpha.",
        f"Recruitment: {study.recruitment or unknown('who the annotators were, and how found')}",
        f"Pay: {study.pay or unknown('pay')}",
        f"Ethical approval: {study.approval or unknown('approval or exemption')}",
        _consent(report),
    ]
    return " ".join(text if text[-1] in ".!?" else f"{text}." for text in sentences if text)


def instructions_as_shown(report: Report) -> list[str]:
    """The paragraphs that annotators read, with each consent text and who accepted it."""
    data, study, protocol = report.data, report.data.study, report.data.protocol
    accepted = report.tables["consent"].groupby("text", sort=False)["rater"]
    consents = [f"Consent, as accepted by {listing(who, 30)}: {text}" for text, who in accepted]
    if study.origin == "imported":
        return [unknown("the instructions"), *consents]
    paragraphs = [
        study.instructions,
        *(f"{name}: {question}" for name, question in data.criteria.items()),
        f"Answers: {', '.join(choice.label for choice in protocol.choices)}.",
        f"Flags: {', '.join(protocol.tags)}." if protocol.tags else "",
        *consents,
        study.background_question and f"Background (optional): {study.background_question}",
        f"Practice item (model-written): {protocols.PRACTICE_QUESTION} "
        f"Summaries: {' / '.join(protocol.practice_summaries)} {protocol.practice_lesson}",
    ]
    return [paragraph for paragraph in paragraphs if paragraph]


def sample(data: Collected) -> str:
    """How many questions there are, and how they were drawn."""
    study, total = data.study, sum(data.questions.values())
    size = counted(total, "model-written question" if study.origin == "example" else "question")
    if named := [f"{count:,} from {name}" for name, count in data.questions.items() if name]:
        size += f" ({', '.join(named)})"
    if study.origin == "imported":
        return f"{size}; {unknown('how they were sampled')}"
    if study.sampled_from and study.sampled_from > total:
        strata = ", stratified by data set" if len(named) > 1 else ""
        return f"{size}, drawn at random from {study.sampled_from:,}{strata} (seed {study.seed})"
    return f"{size}, with seed {study.seed} for the order of presentation"


def procedure(data: Collected) -> str:
    """Who was shown what."""
    study = data.study
    if study.origin == "imported":
        return unknown("blinding, order and assignment")
    sides = ", with sides counterbalanced" if data.protocol.paired else ""
    if study.ratings_per_item:
        annotators = counted(study.ratings_per_item, "annotator")
        share = f"Each item was assigned to {annotators} from a pool"
    else:
        share = "Every annotator was assigned every item"
    return f"{share}, in random order{sides}; system names were hidden."


def attention_checks(report: Report) -> str:
    """How the annotators who count did on them; empty if they took none."""
    checks = report.tables["checks"]
    passed = checks.loc[~checks["excluded"], "passed"]
    if passed.empty:
        return ""
    return f"They passed {passed.sum():,} of {counted(len(passed), 'attention check')}."


def aggregation(report: Report) -> str:
    """How ratings become a score."""
    return _PROTOCOLS[report.data.protocol.name][1]


def significance(report: Report) -> str:
    """The interval and the test."""
    interval = (
        f"A 95% interval is a Bayesian bootstrap over questions ({resampling.DRAWS:,} draws, seed "
        f"{resampling.SEED}) with a prior of one pseudo-question at each end of the scale."
    )
    if len(report.data.systems) < 2:
        return interval
    if report.scale.three_point:
        test = "an exact two-sided sign test on each question's net preference"
    else:
        test = "a two-sided Wilcoxon signed-rank test on each question's mean"
    family = "criteria" if len(report.data.systems) == 2 else "criteria and pairs"
    return f"{interval} Systems were compared by {test}, with Holm's correction across {family}."


def adjudication(report: Report) -> str:
    """How many disputes were decided; empty if none was."""
    if report.tables["adjudicated"].empty:
        return ""
    disputes = report.tables["disagreements"].query("disputed")
    decided = int((disputes["adjudicated"] != "").sum())
    adjudicators = counted(len(_raters(report.data, ADJUDICATOR)), "adjudicator")
    return (
        f"Of {counted(len(disputes), 'disputed answer')} (an item on one criterion), "
        f"{adjudicators} decided {decided:,} without seeing the first ratings. Scores are given "
        "before and after; agreement is that of the first ratings."
    )


def _in_words(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _raters(data: Collected, role: str) -> list[str]:
    ratings = data.ratings
    return list(ratings.loc[(ratings["role"] == role) & ~ratings["excluded"], "rater"].unique())


def _judges(data: Collected) -> str:
    if judges := _raters(data, MODEL_JUDGE):
        return (
            f"Ratings by {counted(len(judges), 'model judge')} ({', '.join(judges)}) are reported "
            "apart, and count in none of the annotators' figures."
        )
    return ""


def _identical(data: Collected) -> str:
    imported = data.answers[data.answers["source"] == IDENTICAL]
    number = len(data.items_of(IDENTICAL)) + imported["shown_id"].nunique()
    if not number:
        return ""
    if not data.protocol.paired:
        return (
            f"A summary identical to another system's ({counted(number, 'item')}) was not shown "
            "again; it takes the same ratings, which stay out of agreement."
        )
    return (
        f"Identical summaries ({counted(number, 'item')}) were not shown; each counts as a tie, "
        "weighted by the mean number of ratings of a shown item, and stays out of agreement."
    )


def _consent(report: Report) -> str:
    accepted = report.tables["consent"]
    accepted = accepted[~accepted["excluded"]]
    people = report.tables["annotators"]
    if accepted.empty or not people.loc[~people["excluded"], "rater"].isin(accepted["rater"]).all():
        return unknown("consent")
    texts = accepted["text"].nunique()
    versions = f" It had {texts} versions, as it was edited during the study." if texts > 1 else ""
    return f"Annotators accepted a consent text before rating.{versions}"
