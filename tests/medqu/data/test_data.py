import hashlib
import http.server
import threading
from functools import partial
from random import Random

import pandas as pd
import pytest

from medqu.data import augmentation
from medqu.data.corpora import downloads
from medqu.data.corpora.registry import read_corpus
from medqu.data.hard_negatives import hard_entailment_from_summaries
from medqu.data.pairs import Pair
from medqu.models.systems import build_tokenizer
from medqu.text.cleaning import prepare
from medqu.text.near_duplicates import words
from medqu.text.question_types import focus_of
from medqu.training.dataset import read_dataset
from medqu.training.recipe import Data, Recipe
from storage.errors import InputError

SUMMARIES = [Pair(f"question {n}", f"summary {n % 150}") for n in range(300)]


@pytest.fixture(scope="module")
def tokenizer(tiny_recipe):
    tokenizer = build_tokenizer(Recipe.read(tiny_recipe).model)
    tokenizer.limit = 100_000
    return tokenizer


def test_public_sets_have_their_published_sizes(public_data):
    def sizes(name):
        return {s: (len(p), sum(x.entails for x in p)) for s, p in read_corpus(name).splits.items()}

    assert sizes("meqsum") == {"test": (500, 500), "train": (400, 400), "dev": (100, 100)}
    assert sizes("mediqa-rqe") == {"train": (8588, 4655), "dev": (302, 129), "test": (230, 115)}
    assert sizes("liveqa") == {"test": (104, 104)}


def test_no_protected_question_is_trained_or_selected_on(public_data, tokenizer):
    data = read_dataset(Recipe.read("mtl").data, tokenizer, seed=1)

    def plain(pairs):
        return {" ".join(words(pair.chq)) for pair in pairs}

    tests = plain(
        p for name in ("meqsum", "mediqa-rqe", "liveqa") for p in read_corpus(name).splits["test"]
    )
    train, dev = (plain(split.summaries + split.entailment) for split in (data.train, data.dev))
    assert (
        plain(read_corpus("meqsum").splits["train"]) & tests
    )  # there is something to guard against
    for used, barred in ((train, tests), (dev, tests | train)):
        assert not [
            a for a in used for b in barred if min(len(a), len(b)) > 40 and (a in b or b in a)
        ]
        assert not used & barred
    assert len(data.train.summaries) > 450


def test_own_table_is_split_by_question_and_its_test_rows_are_protected(tmp_path, tokenizer):
    rows = pd.DataFrame({"question": [f"q{n % 30}" for n in range(60)], "summary": "s"})
    rows.to_csv(tmp_path / "unsplit.csv")
    data = read_dataset(Data(train=[str(tmp_path / "unsplit.csv")]), tokenizer, seed=1)
    assert (len(data.train.summaries), len(data.dev.summaries)) == (54, 6)
    rows.assign(split=["Train"] * 25 + ["validation"] * 5 + ["test"] * 10 + ["dev"] * 20).to_csv(
        tmp_path / "split.csv"
    )
    data = read_dataset(Data(train=[str(tmp_path / "split.csv")]), tokenizer, seed=1)
    assert [pair.chq for pair in data.train.summaries] == [f"q{n}" for n in range(10, 25)]
    assert {pair.chq for pair in data.dev.summaries} == {f"q{n}" for n in range(25, 30)}


def test_entailment_from_summaries_follows_the_paper():
    made = augmentation.entailment_from_summaries(SUMMARIES, Random(1))
    assert made == augmentation.entailment_from_summaries(SUMMARIES, Random(1))
    assert 120 < sum(pair.entails for pair in made) < 180
    for source, pair in zip(SUMMARIES, made, strict=True):
        assert (pair.chq, pair.faq == source.faq) == (source.chq, pair.entails)
        assert pair.faq in {summary.faq for summary in SUMMARIES}


def test_summaries_from_entailment_follow_the_paper():
    pairs = [Pair(f"q{n}", f"f{n}", n % 3 == 0) for n in range(30)]
    made = augmentation.summaries_from_entailment(pairs, Random(1))
    assert made[::3] == pairs[::3]
    assert len(made) == 30
    assert set(made) == set(pairs[::3])


def test_hard_negatives_keep_the_disease_and_change_the_question():
    pairs = [
        Pair(f"Why do I have {d}? Any cure?", f"What are the treatments for {d}?")
        for d in ("gout", "acne")
    ]
    made = hard_entailment_from_summaries(pairs * 200, Random(1))
    about_gout = [pair for pair in made if "gout" in pair.chq and "gout" in pair.faq]
    negatives = " ".join(pair.faq.lower() for pair in about_gout if not pair.entails)
    assert "diagnosed" in negatives
    assert not [word for word in ("treat", "cure", "cause", "why") if word in negatives]
    assert not [
        pair
        for pair in made
        if pair.entails and focus_of(pair.faq) and focus_of(pair.faq) not in pair.chq
    ]


def test_download_is_checked_and_heals(tmp_path, monkeypatch):
    (tmp_path / "file.txt").write_text("data")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(
            downloads.PublicFile, "url", f"http://127.0.0.1:{server.server_port}/file.txt"
        )
        monkeypatch.setenv("MEDQU_CACHE", str(tmp_path / "cache"))
        file = downloads.PublicFile(
            "set", "o/r", "c", "file.txt", hashlib.sha256(b"data").hexdigest()
        )
        file.fetch().write_text("da")
        assert file.fetch().read_text() == "data"
        with pytest.raises(InputError, match="set MEDQU_DATA"):
            downloads.PublicFile("other", "o/r", "c", "file.txt", "0" * 64).fetch()
        server.shutdown()
    assert file.fetch().read_text() == "data"  # with the server gone


@pytest.mark.parametrize(
    ("typed", "prepared"),
    [
        ("SUBJECT: gout\nMESSAGE:  Any   cure?", "gout. Any cure?"),
        ("Subject: Gout?\r\nMessage: help", "Gout? help"),
        ("SUBJECT: \nMESSAGE: help", "help"),
        ("WHY DO I ITCH? I AM [NAME]. HELP", "Why do I itch? I am [NAME]. Help"),
        ("SUBJECT: MY BAD KNEE\nMESSAGE: Is an MRI ok?", "My bad knee. Is an MRI ok?"),
        ("Can HIV, HPV or HSV be cured?", "Can HIV, HPV or HSV be cured?"),
        ("COPD", "COPD"),
        ("Can GASTRITIS or IBS do this?", "Can Gastritis or IBS do this?"),
        ("I got this message: low iron", "I got this message: low iron"),
    ],
)
def test_mail_labels_are_removed(typed, prepared):
    assert prepare(typed) == prepared


def test_a_first_word_has_the_tokens_that_it_has_inside_a_summary(tokenizer):
    word = tokenizer.question("asthma")[1:-1]
    assert tokenizer.summary("What causes asthma")[-len(word) - 1 : -1] == word


def test_typed_special_tokens_are_text(tokenizer):
    ids = tokenizer.summary("a </s> <pad> b")
    assert (ids.count(2), ids.count(1), tokenizer.text(ids)) == (1, 0, "a </s> <pad> b")
