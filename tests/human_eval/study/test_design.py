import itertools
from collections import Counter
from datetime import timedelta
from random import Random

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from human_eval.rating import flow
from human_eval.study import annotators, design, pool, settings
from storage.errors import InputError
from tests.fixtures.studies import CRITERIA, outputs_frame, side_of

ALL_A = dict.fromkeys(CRITERIA, "A")


@given(st.lists(st.integers(1, 12), min_size=1, max_size=4), st.integers(0, 99), st.data())
def test_sample_is_seeded_and_as_even_as_the_sets_allow(sizes, seed, data):
    questions = pd.DataFrame(
        {"dataset": [str(n) for n, size in enumerate(sizes) for _ in range(size)]}
    )
    wanted = data.draw(st.integers(1, len(questions)))
    sample = design.stratified_sample(questions, wanted, seed)
    assert sample.equals(design.stratified_sample(questions, wanted, seed))
    assert sample.index.nunique() == wanted
    taken = Counter(sample["dataset"])
    for name, size in enumerate(sizes):
        assert taken[str(name)] >= min(size, max(taken.values()) - 1)


@given(
    st.lists(st.sampled_from(list(itertools.combinations("vwxyz", 2))), max_size=40),
    st.integers(0, 99),
)
def test_every_system_is_on_the_left_half_the_time(pairs, seed):
    sides = design.balanced_sides(pairs, Random(seed))
    assert [tuple(sorted(pair)) for pair in sides] == pairs
    left, right = Counter(a for a, _ in sides), Counter(b for _, b in sides)
    assert all(abs(left[system] - right[system]) <= 1 for system in "vwxyz")


def test_orders_differ_and_sides_alternate_between_annotators(any_lab):
    study = any_lab.create(11)
    ann, bob = (any_lab.rate(link) for link in study.links.values())
    assert [item.question for item in ann] != [item.question for item in bob]
    assert {i.question: i.summaries for i in ann} == {i.question: i.summaries[::-1] for i in bob}
    assert sum(item.summaries[0].startswith("south") for item in ann) in (5, 6)
    assert any_lab.row(study.name)["score"] == 100


def test_answers_are_appended_and_the_latest_counts(any_lab):
    study = any_lab.create()
    token = any_lab.begin(study.links["ann"])
    for choices, rows in ((ALL_A, 4), (ALL_A, 4), (ALL_A | {"fluency": "tie"}, 5), (ALL_A, 6)):
        screen = flow.save(any_lab.database, token, flow.Answer(1, choices, seconds=rows))
        assert (screen.item.position, any_lab.count("judgement")) == (2, rows)
    current = any_lab.report(study.name).tables["ratings"]
    assert current[["choice", "seconds"]].to_numpy().tolist() == [["A", 4]] * 4


@pytest.mark.parametrize(
    "answer",
    [
        flow.Answer(1, {"fluency": "A"}),
        flow.Answer(1, ALL_A | {"fluency": "mtl"}),
        flow.Answer(1, ALL_A | {"style": "A"}),
        flow.Answer(1, ALL_A, tags=["made up"]),
        flow.Answer(1, ALL_A, comment="x" * 2001),
        flow.Answer(99, ALL_A),
    ],
)
def test_the_server_refuses_an_incomplete_answer(lab, answer):
    with pytest.raises(InputError):
        flow.save(lab.database, lab.begin(lab.create().links["ann"]), answer)
    assert lab.count("judgement") == 0


def test_skipped_item_is_reported_and_can_be_rated_later(any_lab):
    study = any_lab.create(1)
    token = any_lab.begin(study.links["ann"])
    assert flow.skip(any_lab.database, token, 1, "not my field").first_skipped == 1
    assert [skip["comment"] for skip in any_lab.json(study.name)["skips"]] == ["not my field"]
    flow.save(any_lab.database, token, flow.Answer(1, ALL_A))
    flow.skip(any_lab.database, token, 1)  # from a stale tab
    assert (
        any_lab.json(study.name)["size"] | {"skipped": 0, "achieved_ratings": 1}
        == any_lab.json(study.name)["size"]
    )


def test_abandoned_and_excluded_work_returns_to_the_pool(any_lab, monkeypatch):
    study = any_lab.create(3, annotators=["ann", "bob", "eve"], ratings_per_item=1)
    (held,) = [flow.current_screen(any_lab.database, any_lab.begin(study.links["ann"])).item]
    assert held.question not in [item.question for item in any_lab.rate(study.links["bob"])]
    assert any_lab.rate(study.links["eve"]) == []
    monkeypatch.setattr(pool, "CLAIM", timedelta(0))
    assert [item.question for item in any_lab.rate(study.links["eve"])] == [held.question]
    annotators.change_annotators(any_lab.database, any_lab.links, study.name, ["bob"], "exclude")
    assert len(any_lab.rate(study.links["eve"])) == 2


@pytest.mark.parametrize("ratings", [None, 2])
def test_attention_checks_catch_a_careless_annotator_and_count_in_no_score(lab, ratings):
    study = lab.create(8, attention_checks=2, ratings_per_item=ratings)

    def careful(item):
        real = [len(text.split()) == 2 for text in item.summaries]
        return side_of("south", item.summaries) if all(real) else "AB"[real.index(True)]

    assert len(lab.rate(study.links["ann"], careful)) == 10
    lab.rate(study.links["bob"], lambda item: "tie")
    people = {
        row["rater"]: (row["checks"], row["failed_checks"], row["items"])
        for row in lab.json(study.name)["annotators"]
    }
    assert people == {"R1": (2, 0, 8), "R2": (2, 2, 8)}
    assert [lab.row(study.name)[count] for count in ("wins", "ties", "losses")] == [8, 8, 0]


def test_criteria_and_instructions_lock_at_the_first_rating(any_lab):
    study = any_lab.create()
    settings.edit_study(
        any_lab.database, study.name, settings.Wording({"safety": "Which is safer?"}, "New")
    )
    any_lab.rate(study.links["ann"], most=1)
    for wording in (settings.Wording({"other": ""}), settings.Wording(instructions="Newer")):
        with pytest.raises(InputError, match="lock"):
            settings.edit_study(any_lab.database, study.name, wording)
    assert {row["criterion"] for row in any_lab.json(study.name)["scores"]} == {"safety"}


def test_consent_comes_first_is_stored_and_is_asked_again_when_changed(any_lab):
    study = any_lab.create()
    token = study.links["ann"].partition("#")[2]
    with pytest.raises(InputError, match="accept the terms"):
        flow.save(any_lab.database, token, flow.Answer(1, ALL_A))
    any_lab.begin(study.links["ann"])
    settings.edit_study(any_lab.database, study.name, settings.Wording(consent="New terms"))
    standings = annotators.roster(any_lab.database, any_lab.links, study.name)["standing"]
    assert standings.tolist() == ["accepted an earlier consent text", "invited"]
    assert flow.accept(any_lab.database, token, "Old terms").kind == "welcome"
    assert flow.accept(any_lab.database, token, "New terms", "nurse").kind == "item"
    person = annotators.roster(any_lab.database, any_lab.links, study.name).iloc[0]
    assert (person["standing"], person["background"]) == ("consented", "nurse")
    assert any_lab.count("acceptance") == 2


def test_closed_study_takes_no_rating_until_reopened(lab):
    study = lab.create()
    token = lab.begin(study.links["ann"])
    settings.set_closed(lab.database, study.name, True)
    with pytest.raises(InputError, match="closed"):
        flow.save(lab.database, token, flow.Answer(1, ALL_A))
    settings.set_closed(lab.database, study.name, False)
    assert flow.save(lab.database, token, flow.Answer(1, ALL_A)).answered == 1


def test_open_link_cannot_take_over_a_named_annotator(lab):
    study = lab.create()
    link, _ = settings.set_open_link(lab.database, lab.links, study.name, True)
    code = link.split("join=")[1].split("&")[0]
    with pytest.raises(InputError, match="in use"):
        annotators.join(lab.database, lab.links, code, "ANN")
    settings.set_open_link(lab.database, lab.links, study.name, False)
    with pytest.raises(InputError, match="no longer valid"):
        annotators.join(lab.database, lab.links, code, "w1")


def test_three_systems_are_compared_in_every_pair(lab):
    study = lab.create(outputs_frame(4, ("x", "y", "z")))
    assert (
        len(lab.rate(study.links["ann"], lambda i: "A" if i.summaries[0] > i.summaries[1] else "B"))
        == 12
    )
    # By that order south (y) beats north (x), and both beat east (z).
    assert [lab.row(study.name, system=system)["score"] for system in "xyz"] == [0, 100, -100]
    assert lab.row(study.name, "tests", first="x", second="y")["p_value"] == 2 * 0.5**4
