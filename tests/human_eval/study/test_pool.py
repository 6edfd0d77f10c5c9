"""Pools and crowd workers. Every rating is scripted."""

from collections import Counter
from contextlib import contextmanager
from datetime import timedelta
from math import ceil
from random import Random

import pytest
from hypothesis import HealthCheck, example, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from sqlalchemy import event

from human_eval.rating import flow
from human_eval.study import annotators, pool, settings
from storage.errors import InputError
from tests.fixtures.studies import CRITERIA

ALL_A = dict.fromkeys(CRITERIA, "A")


class Crowd:
    """A pool with an open link."""

    def __init__(self, lab, items, ratings, cap=None, **plan):
        self.lab, self.database = lab, lab.database
        self.name = lab.create(
            items, annotators=(), ratings_per_item=ratings, items_per_annotator=cap, **plan
        ).name
        link, _ = settings.set_open_link(lab.database, lab.links, self.name, True, "C0DE")
        self.code = link.split("join=")[1].split("&")[0]

    def join(self, worker, held=()):
        return annotators.join(self.database, self.lab.links, self.code, worker, held)

    def begin(self, worker):
        return self.lab.begin(self.join(worker))

    def screen(self, token):
        return flow.current_screen(self.database, token)

    def save(self, token, position):
        return flow.save(self.database, token, flow.Answer(position, ALL_A))

    def change(self, worker, change):
        return annotators.change_annotators(
            self.database, self.lab.links, self.name, [worker], change
        )[worker]


@hypothesis_settings(
    max_examples=12, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(st.integers(2, 8), st.integers(1, 3), st.integers(1, 6), st.integers(0, 2), st.integers())
@example(20, 3, 10, 0, 1)
@example(10, 3, 5, 2, 2)
def test_just_enough_workers_fill_a_pool_at_any_pace(lab, items, ratings, cap, drop_outs, seed):
    """Each drop-out leaves an item in hand, and is replaced once that claim has lapsed."""
    rng, crowd, rated = Random(seed), Crowd(lab, items, ratings, cap), Counter()
    waiting = [f"w{n}" for n in range(ceil(items * ratings / min(cap, items)))]
    leaves_at = {name: rng.randint(1, cap) for name in waiting[:drop_outs]}
    pace = {name: rng.choice([1, 30]) for name in waiting}
    tokens = {}
    while waiting:
        (name,) = rng.choices(waiting, [pace.get(name, 5) for name in waiting])
        token = tokens[name] = tokens.get(name) or crowd.begin(name)
        item = crowd.screen(token).item
        if item is None:
            waiting.remove(name)
        elif item.position == leaves_at.get(name):
            crowd.change(name, "revoke")  # frees the claim, as the passing of time does
            waiting[waiting.index(name)] = f"{name} replaced"
        else:
            crowd.save(token, item.position)
            rated[item.question] += 1
    assert list(rated.values()) == [ratings] * items
    assert "complete" in annotators.pool_status(lab.database, crowd.name)[0]


def test_a_late_worker_takes_over_the_share_that_was_abandoned(lab, monkeypatch):
    crowd = Crowd(lab, 6, 2, 3)
    crowd.begin("gone")
    slow = crowd.begin("slow")
    for name in ("quick", "quicker"):
        lab.rate(crowd.join(name))
    with monkeypatch.context() as patch:
        patch.setattr(pool, "CLAIM", timedelta(0))
        late = crowd.join("late")
        crowd.screen(late)
    crowd.screen(slow)
    assert (len(lab.rate(late)), len(lab.rate(slow))) == (3, 3)
    assert "complete" in annotators.pool_status(lab.database, crowd.name)[0]


def test_sizes_that_cannot_fill_a_pool_are_told():
    assert pool.size_notices(20, 3, 10, 6) == ["The pool needs at least 6 annotators."]
    assert "add 1 more" in pool.size_notices(20, 3, 10, 5)[0]
    assert "at least 3 " in pool.size_notices(2, 3, 10, 1)[0]  # nobody rates an item twice
    with pytest.raises(InputError, match="at most 10,000"):
        pool.size_notices(5, 2_000_000_000, None, 2)


def test_an_item_with_a_rating_too_many_does_not_hide_one_with_none(lab, monkeypatch):
    crowd = Crowd(lab, 2, 1, 1)
    slow, skipper = crowd.begin("slow"), crowd.begin("skipper")
    monkeypatch.setattr(pool, "CLAIM", timedelta(0))
    (taken_over,) = lab.rate(crowd.join("late"))
    assert taken_over.question == crowd.screen(slow).item.question
    crowd.save(slow, 1)
    left = int(crowd.screen(skipper).item.question.split()[1]) + 1
    assert annotators.pool_status(lab.database, crowd.name) == [
        f"Short of ratings, 1 item: item {left} has 0 of 1."
    ]


def test_every_worker_gets_every_check_at_places_of_their_own(lab):
    crowd, places = Crowd(lab, 20, 1, 5, attention_checks=3), set()
    for worker in "abcd":
        token = crowd.begin(worker)
        assert crowd.screen(token).total == 8
        seen = lab.rate(token)
        checks = tuple(i.position for i in seen if max(len(s.split()) for s in i.summaries) > 2)
        assert (len(seen), len(checks)) == (8, 3)
        places.add(checks)
    assert len(places) > 1


def test_the_code_needs_half_of_the_items_rated(lab):
    crowd = Crowd(lab, 8, 1, 4)
    token = crowd.begin("w")
    crowd.save(token, 1)
    for position in (2, 3, 4):
        screen = flow.skip(lab.database, token, position)
    assert (screen.kind, screen.completion_code, screen.code_withheld) == ("finished", "", True)
    assert crowd.save(token, screen.first_skipped).completion_code == "C0DE"


def test_a_finished_worker_returns_to_the_code_not_to_new_items_or_terms(lab):
    crowd = Crowd(lab, 3, 1)
    crowd.begin("gone")
    token = crowd.join("w")
    assert len(lab.rate(token)) == 2
    crowd.change("gone", "revoke")
    settings.edit_study(lab.database, crowd.name, settings.Wording(consent="New terms"))
    assert crowd.screen(token).completion_code == "C0DE"
    settings.set_closed(lab.database, crowd.name, True)
    assert crowd.screen(crowd.join("w", [token])).completion_code == "C0DE"
    with pytest.raises(InputError, match="closed"):
        crowd.join("new")


def test_a_full_pool_is_announced_before_consent(lab):
    crowd = Crowd(lab, 1, 1)
    lab.rate(crowd.join("first"))
    screen = crowd.screen(crowd.join("second"))
    assert (screen.kind, screen.answered, screen.completion_code) == ("finished", 0, "")


@contextmanager
def counted_steps(lab):
    """Count SQLite's virtual machine steps, in hundreds: a measure of work that needs no clock."""
    steps = []

    def watch(connection, *_):
        connection.set_progress_handler(lambda: steps.append(1), 100)

    event.listen(lab.database.engine, "checkout", watch)
    yield steps
    event.remove(lab.database.engine, "checkout", watch)
    lab.database.engine.dispose()


@pytest.mark.parametrize("cap", [None, 50])
def test_a_pool_save_takes_the_same_work_at_any_size(lab, cap):
    work = []
    for items in (100, 2000):
        token = Crowd(lab, items, 3, cap, attention_checks=2).begin("w")
        with counted_steps(lab) as steps:
            lab.rate(token, most=10)
        work.append(len(steps))
    assert 0 < work[1] < 1.5 * work[0]


def test_enrolment_work_grows_with_the_people_and_not_with_the_items(lab):
    work = []
    for items, people in ((2, 100), (200, 1000)):
        study = lab.create(items)
        with counted_steps(lab) as steps:
            annotators.add_annotators(
                lab.database, lab.links, study.name, [*map(str, range(people))]
            )
        work.append(len(steps))
    assert 0 < work[1] < 12 * work[0]
    assert set(annotators.roster(lab.database, lab.links, study.name)["assigned"]) == {200}
