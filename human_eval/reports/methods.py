"""The methods paragraph and the instructions as shown, filled from the study."""

from human_eval.reports.collect import Collected
from human_eval.reports.report import Report
from human_eval.statistics import resampling
from human_eval.statistics.coding import IDENTICAL
from human_eval.study import protocols


def unknown(what: str) -> str:
    """A gap for the author to fill."""
    return f"[NOT RECORDED: {what}]"


def study_size(report: Report) -> dict[str, int | None]:
    """Planned and achieved ratings, where a rating is one annotator's answer to one item."""
    data, people = report.data, report.tables["annotators"]
    counted = people[~people["excluded"]]
    imported = data.study.origin == "imported"
    return {
        "questions": sum(data.questions.values()),
        "planned_ratings": None if imported else data.items_to_rate * data.planned_per_item,
        "achieved_ratings": int(counted["items"].sum()),
        "annotators": len(counted),
        "excluded_annotators": len(people) - len(counted),
        "skipped": len(data.skips),
    }


def status(report: Report) -> str:
    """How complete the study is, and who is left out."""
    size, people = study_size(report), report.tables["annotators"]
    planned, achieved = size["planned_ratings"], size["achieved_ratings"] or 0
    of_planned = "" if planned is None else f" of {planned:,} planned"
    sentences = [
        f"{achieved:,}{of_planned} item ratings, by {_count(size['annotators'], 'annotator')}."
    ]
    if planned and achieved < planned:
        sentences.append(
            "The study was closed short of its planned size."
            if report.data.study.closed_at
            else "The study is unfinished: stopping when a result looks good inflates it."
        )
    if size["skipped"]:
        sentences.append(f"Annotators skipped {_count(size['skipped'], 'item')}.")
    if excluded := people.loc[people["excluded"], "rater"].tolist():
        sentences.append(f"Excluded from all results: {', '.join(excluded)}.")
    return " ".join(sentences)


def methods_paragraph(report: Report) -> str:
    """What a paper must say of the study. What the study does not record is marked."""
    data, study = report.data, report.data.study
    if data.protocol.paired:
        task = "chose the better of two summaries, or a tie,"
        score = "A score is 100 × (wins − losses) / comparisons."
    else:
        task = "graded each summary as incorrect (0), acceptable (1) or perfect (2)"
        score = "A score is the mean grade over 2, in percent."
    sentences = [
        f"We evaluated {', '.join(data.systems)} on {_sample(data)}.",
        f"Annotators {task} for {', '.join(data.criteria)}.",
        _procedure(data),
        _identical(data),
        f"We collected {status(report)}",
        f"{score} Its 95% interval is a Bayesian bootstrap over questions ({resampling.DRAWS:,} "
        f"draws, seed {resampling.SEED}) with one imagined question at each extreme.",
        "Each pair of systems was compared by an exact two-sided sign test on each question's net "
        "preference, with Holm's correction across criteria. Agreement is Krippendorff's "
        f"{'nominal' if data.protocol.paired else 'ordinal'} alpha.",
        f"Recruitment: {study.recruitment or unknown('who the annotators were, and how found')}",
        f"Pay: {study.pay or unknown('pay')}",
        f"Ethical approval: {study.approval or unknown('approval or exemption')}",
        "Annotators accepted a consent text before rating."
        if study.consent
        else unknown("consent"),
    ]
    return " ".join(text if text[-1] in ".!?" else f"{text}." for text in sentences if text)


def instructions_as_shown(data: Collected) -> list[str]:
    """The paragraphs that annotators read."""
    study, protocol = data.study, data.protocol
    if study.origin == "imported":
        return [unknown("the instructions")]
    paragraphs = [
        study.instructions,
        *(f"{name}: {question}" for name, question in data.criteria.items()),
        f"Answers: {', '.join(choice.label for choice in protocol.choices)}. "
        f"Flags: {', '.join(protocol.tags)}.",
        study.consent and f"Consent: {study.consent}",
        study.background_question and f"Background (optional): {study.background_question}",
        f"Practice item (model-written): {protocols.PRACTICE_QUESTION} "
        f"Summaries: {' / '.join(protocol.practice_summaries)} {protocol.practice_lesson}",
    ]
    return [paragraph for paragraph in paragraphs if paragraph]


def _count(number: int | None, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def _sample(data: Collected) -> str:
    study, total = data.study, sum(data.questions.values())
    sample = _count(total, "model-written question" if study.origin == "example" else "question")
    if named := [f"{count:,} from {name}" for name, count in data.questions.items() if name]:
        sample += f" ({', '.join(named)})"
    if study.origin == "imported":
        return f"{sample}; {unknown('how they were sampled')}"
    if study.sampled_from and study.sampled_from > total:
        strata = ", stratified by data set" if len(named) > 1 else ""
        return f"{sample}, drawn at random from {study.sampled_from:,}{strata} (seed {study.seed})"
    return f"{sample} (seed {study.seed} for the order and sides)"


def _procedure(data: Collected) -> str:
    study = data.study
    if study.origin == "imported":
        return unknown("blinding, order and assignment")
    sides = ", with sides counterbalanced" if data.protocol.paired else ""
    if study.ratings_per_item:
        share = (
            f"Each item was assigned to {_count(study.ratings_per_item, 'annotator')} from a pool"
        )
    else:
        share = "Every annotator was assigned every item"
    checks = ""
    if len(data.checks):
        checks = (
            f" They passed {data.checks['passed'].sum()} of {len(data.checks)} attention checks."
        )
    return f"{share}, in random order{sides}; system names were hidden.{checks}"


def _identical(data: Collected) -> str:
    ties = data.ratings[data.ratings["source"] == IDENTICAL]
    items = len(ties.drop_duplicates(["dataset", "item", "system_a", "system_b"]))
    if not items:
        return ""
    return (
        f"Identical summaries ({_count(items, 'item')}) were not shown; they count as one tie per "
        "planned rating and stay out of agreement."
    )
