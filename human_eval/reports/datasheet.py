"""The answers to the Human Evaluation Datasheet (Shimorina and Belz 2022) that a study knows."""

import pandas as pd

from human_eval.reports import formatting as show
from human_eval.reports import methods
from human_eval.reports.methods import unknown
from human_eval.reports.report import Report
from human_eval.statistics.power import power_statement
from human_eval.study.labels import ALL, QUESTION
from storage.documents.sections import Section

Answers = dict[str, str]  # by the question's number and subject; empty where it is not known


def datasheet(report: Report) -> list[Section]:
    """The design and ethics, then the questions that are asked once for each criterion."""
    about = (
        "Numbers are those of the questions in the Human Evaluation Datasheet (Shimorina and Belz "
        "2022). The study does not record the answers to the others; its authors must give them."
    )
    return [
        _section("Sample, evaluators and design", _design(report), about),
        *(
            _section(f"Criterion: {name}", _criterion(report, name))
            for name in report.data.criteria
        ),
    ]


def _section(title: str, answers: Answers, *about: str) -> Section:
    rows = [(question, answer or unknown("to be added")) for question, answer in answers.items()]
    return Section(title, about, pd.DataFrame(rows, columns=["Question", "Answer"]), 2, prose=True)


def _hosted(report: Report, answer: str) -> str:
    """What is true of MedQU's rating page may not be true of imported ratings."""
    return "" if report.data.study.origin == "imported" else answer


def _design(report: Report) -> Answers:
    data, study, size = report.data, report.data.study, methods.study_size(report)
    ratings = data.ratings.merge(report.tables["annotators"].query("not excluded")[["rater"]])
    outputs = pd.concat(
        ratings[[*QUESTION, side]].rename(columns={side: "system"})
        for side in ("system_a", "system_b")
    )
    evaluated = outputs.drop_duplicates()["system"].value_counts()
    to_rate = len(data.items_of("rated").drop_duplicates(QUESTION))
    excluded = f"Annotators excluded: {size['excluded_annotators']}."
    summaries = "two summaries" if data.protocol.paired else "one summary"
    return {
        "3.1.1 Outputs evaluated for each system": ", ".join(
            f"{system}: {evaluated.get(system, 0):,}" for system in data.systems
        ),
        "3.1.2 Selection of outputs": methods.sample(data),
        "3.1.3 Statistical power": power_statement(to_rate),
        "3.2.1 Number of evaluators": str(size["annotators"]),
        "3.2.2 Kind of evaluators": study.pay and f"Pay: {study.pay}",
        "3.2.3 Recruitment": study.recruitment,
        "3.2.4 Training and practice": _hosted(
            report, "Written instructions, and one practice item with an explanation."
        ),
        "3.3.2 Collection of responses": _hosted(report, "MedQU's rating page, in a browser."),
        "3.3.3 Quality assurance": f"{methods.attention_checks(report)} {excluded}".strip(),
        "3.3.4 What evaluators see": _hosted(
            report, f"A question and {summaries}. {methods.procedure(data)}"
        ),
        "3.3.5 Time limits": _hosted(report, "None; the work can be resumed in another sitting."),
        "3.3.6 Questions and feedback": _hosted(report, "Each item has a box for comments."),
        "5.1 Ethical approval": study.approval,
    }


def _criterion(report: Report, name: str) -> Answers:
    data, protocol = report.data, report.data.protocol
    alphas = show.rows_of(report, "agreement", overall=True)
    alphas = alphas[(alphas["criterion"] == name) & (alphas["pair"] == ALL)]
    return {
        "4.2.1 Objective or subjective": "Subjective",
        "4.2.2 Absolute or relative": "Relative" if protocol.paired else "Absolute",
        "4.2.3 Intrinsic or extrinsic": "Intrinsic",
        "4.3.1 Name of the criterion": name,
        "4.3.2 Definition given": data.criteria[name],
        "4.3.3 Size of the scale": _hosted(report, str(len(protocol.choices))),
        "4.3.4 Values of the scale": _hosted(report, ", ".join(c.label for c in protocol.choices)),
        "4.3.5 Presentation of the scale": _hosted(report, "Multiple-choice options"),
        "4.3.7 Prompt": data.criteria[name],
        "4.3.8 Form of elicitation": (
            "Relative quality estimation" if protocol.paired else "Direct quality estimation"
        ),
        "4.3.9 Aggregation": methods.aggregation(report),
        "4.3.10 Effect size and significance": methods.significance(report),
        "4.3.11 Agreement": "".join(
            f"Krippendorff's {row.level} alpha between annotators: {show.THREE(row.alpha)}. "
            "Agreement of an annotator with themselves was not measured."
            for row in alphas.itertuples()
        ),
    }
