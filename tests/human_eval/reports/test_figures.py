"""What moves a study's figures and what must not. Every rating is scripted."""

from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from human_eval.rating import flow
from human_eval.reports.exports import export
from human_eval.study import annotators
from human_eval.study import settings as study_settings
from human_eval.study.adjudication import adjudicate
from medqu.data.corpora import own_table
from tests.fixtures.studies import outputs_frame, side_of

ONE = study_settings.Wording({"fluency": "Which reads better?"})
TWO = study_settings.Wording({"fluency": "Which reads better?", "truth": "Which is true?"})


def with_identical(questions, identical, **columns):
    frame = outputs_frame(questions).assign(**columns)
    frame.loc[identical, "mtl"] = frame["baseline"]
    return frame


def change(lab, study, name, action):
    return annotators.change_annotators(lab.database, lab.links, study.name, [name], action)


def number_of(item):
    return int(item.question.split()[1])


def skip(lab, link, **remarks):
    token = lab.begin(link)
    item = flow.current_screen(lab.database, token).item
    flow.skip(lab.database, token, item.position, **remarks)
    return item


def test_an_identical_item_weighs_the_mean_ratings_of_its_data_sets_shown_items(lab):
    study = lab.create(with_identical(8, [4, 5, 6, 7], dataset=[*"aaaaaa", *"bb"]), wording=ONE)
    assert lab.row(study.name)["score"] is None
    lab.rate(study.links["ann"], most=3)
    # 3 ratings of 4 shown items: an identical one weighs 3/4. Set b has no shown item of its own.
    row = lab.row(study.name, dataset="a")
    assert (row["wins"], row["ties"], row["score"]) == (3, 1.5, pytest.approx(100 * 3 / 4.5))
    assert lab.row(study.name, dataset="b")["ties"] == 1.5
    for link in study.links.values():
        lab.rate(link)
    assert [lab.row(study.name)[key] for key in ("wins", "ties", "score")] == [8, 8, 50]


def test_each_data_set_and_pair_has_its_own_weight(lab):
    frame = outputs_frame(4, ("baseline", "mtl", "other")).assign(dataset=[*"aabb"])
    frame.loc[[1, 3], "mtl"] = frame["baseline"]
    study = lab.create(frame, wording=ONE)
    token = lab.begin(study.links["ann"])
    while item := flow.current_screen(lab.database, token).item:
        if number_of(item) == 2 and "east" not in str(item.summaries):
            flow.skip(lab.database, token, item.position)
        else:
            flow.save(lab.database, token, flow.Answer(item.position, {"fluency": "A"}))
    assert [lab.row(study.name, dataset=name)["identical_ties"] for name in "ab"] == [1, 0]


@settings(max_examples=6)
@given(
    protocol=st.sampled_from(["best-worst", "preference", "likert"]),
    pool=st.sampled_from([None, 2]),
    random=st.randoms(use_true_random=True),
)
def test_only_rating_excluding_and_including_change_a_figure(lab, protocol, pool, random):
    study = lab.create(
        with_identical(6, [4, 5], dataset=[*"ababab"]),
        annotators=["ann", "bob", "eve"],
        protocol=protocol,
        ratings_per_item=pool,
        attention_checks=1,
        wording=ONE,
    )
    values = ["A", "B", "tie"] if protocol == "best-worst" else ["1", "2"]
    for name in ("ann", "bob"):
        lab.rate(study.links[name], lambda _: random.choice(values), most=random.randint(0, 5))
    before = lab.json(study.name)
    database, links, name = lab.database, lab.links, study.name
    open_link, _ = study_settings.set_open_link(database, links, name, True, "")
    (code,) = parse_qs(urlsplit(open_link).query)["join"]

    def close_and_reopen():
        study_settings.set_closed(database, name, True)
        assert lab.json(name) == before
        study_settings.set_closed(database, name, False)

    def exclude_and_include():
        change(lab, study, "ann", "exclude")
        change(lab, study, "ann", "include")

    actions = [
        lambda: annotators.add_annotators(database, links, name, ["x", "y"]),
        lambda: lab.begin(annotators.add_annotators(database, links, name, ["z"])["z"]),
        lambda: annotators.join(database, links, code, "visitor"),
        lambda: change(lab, study, random.choice(["ann", "bob", "eve"]), "revoke"),
        lambda: change(lab, study, random.choice(["ann", "bob", "eve"]), "renew"),
        lambda: study_settings.edit_study(database, name, study_settings.Wording(consent="New.")),
        lambda: adjudicate(database, links, name, ["carol"]),
        close_and_reopen,
        exclude_and_include,
    ]
    for action in random.sample(actions, len(actions)):
        action()
    assert lab.json(name) == before


def test_an_excluded_annotators_skips_and_checks_count_nowhere(lab):
    study = lab.create(3, attention_checks=1, wording=ONE)
    lab.rate(study.links["ann"])
    for _ in range(4):
        skip(lab, study.links["bob"], comment="no time")
    report = lab.json(study.name)
    assert [(row["skipped"], row["checks"]) for row in report["annotators"]] == [(0, 1), (3, 1)]
    assert report["annotators"][1]["failed_checks"] == 1
    assert "of 2 attention checks" in report["methods"]
    assert "skipped 3 items" in report["methods"]
    change(lab, study, "bob", "exclude")
    report = lab.json(study.name)
    assert (report["skips"], report["comments"], report["size"]["skipped"]) == ([], [], 0)
    assert "of 1 attention check." in report["methods"]
    assert "skipped" not in report["methods"]
    assert "Excluded from all results: R2." in report["methods"]


def test_consent_is_reported_as_each_person_accepted_it(lab):
    study = lab.create(2, wording=study_settings.Wording(consent="First terms."))
    lab.rate(study.links["ann"])
    study_settings.edit_study(lab.database, study.name, study_settings.Wording(consent="Second."))
    assert b"Second." not in export(lab.report(study.name), "md")
    lab.rate(study.links["bob"])
    text = export(lab.report(study.name), "md").decode()
    assert "accepted by R1: First terms." in text
    assert "accepted by R2: Second." in text


def test_a_pool_whose_total_is_right_is_unfinished_while_an_item_is_short(lab):
    study = lab.create(2, annotators=["ann", "bob"], ratings_per_item=1, wording=ONE)
    (rated,) = lab.rate(study.links["ann"], most=1)
    change(lab, study, "ann", "revoke")
    change(lab, study, "ann", "exclude")
    token = lab.begin(study.links["bob"])
    while item := flow.current_screen(lab.database, token).item:
        if item.question == rated.question:
            flow.save(lab.database, token, flow.Answer(item.position, {"fluency": "A"}))
        else:
            flow.skip(lab.database, token, item.position)
    change(lab, study, "ann", "include")
    report = lab.json(study.name)
    assert (report["size"]["planned_ratings"], report["size"]["achieved_ratings"]) == (2, 2)
    assert "1 item short of 1 rating. The study is unfinished" in report["methods"]
    (short,) = report["short_items"]
    assert (short["ratings"], short["question"] != rated.question) == (0, True)


def test_an_error_mark_counts_once_and_an_identical_summary_takes_its_twins_grade(lab):
    study = lab.create(with_identical(2, [1]), protocol="grading", wording=TWO)
    shown = lab.rate(
        study.links["ann"],
        lambda item: "0" if item.summaries[0].startswith("north") else "2",
        tags=["question type"],
    )
    assert len(shown) == 3
    assert [(r["system"], r["count"]) for r in lab.json(study.name)["errors"]] == [
        ("baseline", 2),
        ("mtl", 1),
    ]
    assert lab.row(study.name)["score"] == 50
    assert lab.json(study.name)["size"]["achieved_ratings"] == 3


def test_a_note_names_the_pair_that_it_is_true_of(lab):
    study = lab.create(outputs_frame(3, ("baseline", "mtl", "other")), wording=ONE)
    lab.rate(study.links["ann"], lambda item: "A" if "east" in str(item.summaries) else "tie")
    text = export(lab.report(study.name), "md").decode()
    assert "fluency / baseline / mtl: No question favours either system." in text


def test_every_flag_comment_and_skip_is_shown_with_its_question_and_pair(lab):
    study = lab.create(25, attention_checks=1, wording=ONE)
    lab.rate(study.links["ann"], comment="Remark!", tags=["both are wrong"])
    item = skip(lab, study.links["bob"], comment="Unclear")
    text = export(lab.report(study.name), "md").decode()
    assert text.count("both are wrong | Remark!") == 26
    assert "(attention check)" in text
    n = number_of(item)
    assert f"Unclear | {item.question} | baseline: north {n}?<br>mtl: south {n}?" in text


def test_adjudication_gives_scores_before_and_after_and_leaves_agreement_alone(lab):
    study = lab.create(4, wording=TWO)
    lab.rate(study.links["ann"])
    token = lab.begin(study.links["bob"])
    while item := flow.current_screen(lab.database, token).item:
        winner = "north" if number_of(item) == 0 else "south"
        choices = {
            "fluency": side_of(winner, item.summaries),
            "truth": side_of("south", item.summaries),
        }
        flow.save(lab.database, token, flow.Answer(item.position, choices))
    before = lab.json(study.name)
    link = adjudicate(lab.database, lab.links, study.name, ["carol"]).links["carol"]
    assert len(lab.rate(link, lambda item: side_of("north", item.summaries))) == 1
    after = lab.json(study.name)
    for part in ("scores", "agreement", "kappa", "size", "annotators"):
        assert after[part] == before[part]
    # Fluency: 7 wins and 1 loss become 6 and 2. Truth was not in dispute, so it stays.
    assert [
        (row["criterion"], row["score_before"], row["score"])
        for row in after["adjudicated"]
        if row["system"] == "mtl"
    ] == [("fluency", 75, 50), ("truth", 100, 100)]
    (row,) = after["disagreements"]
    assert [row[key] for key in ("criterion", "choices", "adjudicated")] == [
        "fluency",
        "R1 mtl, R2 baseline",
        "R3 baseline",
    ]


def test_better_summaries_are_a_training_table(lab, tmp_path):
    study = lab.create(3, wording=TWO)
    items = lab.rate(study.links["ann"], most=2, better_summary="=Is it safe?")
    lab.rate(study.links["bob"], better_summary="spam")
    change(lab, study, "bob", "exclude")
    file = tmp_path / "better.csv"
    file.write_bytes(export(lab.report(study.name), "csv", "better-summaries"))
    assert {(pair.chq, pair.faq) for pair in own_table.read(file).splits["all"]} == {
        (item.question, "=Is it safe?") for item in items
    }


def test_clear_wins_and_losses_leave_out_split_verdicts(lab):
    study = lab.create(3, wording=ONE)
    for name, winners in (("ann", "snn"), ("bob", "sns")):
        lab.rate(study.links[name], lambda i, w=winners: side_of(w[number_of(i)], i.summaries))
    own = [row for row in lab.json(study.name)["examples"] if row["system"] == "mtl"]
    assert [(r["outcome"], r["summary"], r["opponent_summary"], r["margin"]) for r in own] == [
        ("win", "south 0?", "north 0?", 1),
        ("loss", "south 1?", "north 1?", -1),
    ]


@pytest.fixture
def scored_study(lab, command, tmp_path):
    """Ann prefers mtl on questions 0 to 2, and the baseline on question 3."""
    frame = outputs_frame(4).assign(
        id=["q-a", "q-b", "q-c", "007"],
        reference=["south?", "south?", "north?", "north?"],
        baseline_bertscore=[0.1, 0.2, 0.3, 0.9],
        mtl_bertscore=[0.5, 0.6, 0.7, 0.8],
    )
    frame.to_csv(tmp_path / "in.csv", index=False)
    arguments = ["--input", tmp_path / "in.csv", "--criterion", "fluency: Which?"]
    status, out, err = command("human-eval", "create", "scored", *arguments, "--annotators", "ann")
    assert status == 0, err
    lab.rate(
        out.split()[1], lambda i: side_of("south" if number_of(i) < 3 else "north", i.summaries)
    )
    return frame


def test_stored_metrics_and_rouge_are_compared_with_the_raters(lab, scored_study):
    rows = {row["metric"]: row for row in lab.json("scored")["metrics"]}
    assert (rows["bertscore"]["accuracy"], rows["bertscore"]["tau"]) == (1, 1)
    assert rows["bertscore"]["accuracy_ci_low"] < 0.8
    # The reference shares a word with one summary only: Ann's choice, except on question 2.
    assert (rows["rouge1"]["accuracy"], rows["rouge1"]["tau"]) == (3 / 4, (3 - 1) / 4)
    assert (rows["rouge2"]["accuracy"], rows["rouge2"]["tau"]) == (0.5, None)
    assert rb"ROUGE-1 & fluency & 75\%" in export(lab.report("scored"), "tex", "section")


def test_users_ids_are_in_every_table_of_items(lab, scored_study):
    tables = lab.report("scored").tables
    assert all("row_id" in table for table in tables.values() if "item" in table)
    assert set(tables["ratings"]["row_id"]) == set(scored_study["id"])


def test_a_model_judge_is_shown_apart_and_compared(lab, command, tmp_path, scored_study):
    before = lab.json("scored")
    judged = {"item": scored_study["id"], "criterion": "fluency", "choice": [*"AABB"]}
    pd.DataFrame(judged).assign(system_a="mtl", system_b="baseline").to_csv(
        file := tmp_path / "judge.csv", index=False
    )
    status, _, err = command("human-eval", "import-ratings", "scored", file, "--judge", "llm")
    assert status == 0, err
    after = lab.json("scored")
    for part in ("scores", "agreement", "size", "annotators", "examples", "metrics"):
        assert after[part] == before[part]
    assert lab.row("scored", "judges", judge="llm", system="mtl")["score"] == 0
    (row,) = after["judge_agreement"]
    assert (row["accuracy"], row["raw_agreement"], row["pairs"]) == (0.75, 0.75, 4)
    assert set(lab.report("scored").tables["ratings"]["rater"]) == {"R1"}
    assert b"Model judges against the annotators" in export(lab.report("scored"), "tex")


def test_rows_dropped_on_import_are_in_the_methods(lab, command, tmp_path):
    rows = "rater,item,system_a,system_b,choice\np,1,x,y,A\np,2,x,y,19\n"
    (file := tmp_path / "ratings.csv").write_text(rows)
    assert command("human-eval", "import-ratings", "few", file, "--skip-invalid")[0] == 0
    report = lab.json("few")
    (note,) = report["notes"]
    assert (note["kind"], note["rows"]) == ("dropped", 1)
    assert note["text"] in report["methods"]
    assert "1 item rating, by 1 annotator" in report["methods"]
