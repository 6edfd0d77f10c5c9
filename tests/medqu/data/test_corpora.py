"""The corpora that users bring, on small model-written files in their formats."""

import json
import shutil

import pytest

from medqu.data.corpora import medquad
from medqu.data.corpora.registry import read_corpus
from medqu.data.faqs import Faq
from medqu.data.pairs import Pair
from storage.errors import InputError


@pytest.fixture
def bring(tmp_path, monkeypatch):
    monkeypatch.setenv("MEDQU_DATA", str(tmp_path))

    def save(name, text, encoding="utf-8"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode(encoding))

    return save


def dialogue(number, description, patient):
    return (
        f"id={number}\nhttps://clinic.example/{number}\n\nDescription\n{description}\n\nDialogue\n"
        f"Patient:\n{patient}\nDoctor:\nRest.\nPatient:\nThanks.\nDoctor:\nWelcome.\n\n"
    )


def every_pair(corpus):
    return [pair for pairs in corpus.splits.values() for pair in pairs]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_icliniq_is_first_turn_to_description_without_repeats(bring, encoding, newline):
    records = [dialogue(n, f"Q. Why {n}?", f"Hello,\nit hurts {n} times.") for n in range(50)]
    records += [dialogue(50, "Q. Again?", "hello, it hurts 7 times"), dialogue(51, "", "No title.")]
    records += ["id=52\nhttps://clinic.example/52\n\nDescription\nQ. No dialogue?\n"]
    bring("meddialog/icliniq_dialogue.txt", "".join(records).replace("\n", newline), encoding)
    corpus = read_corpus("icliniq")
    assert [len(corpus.splits[name]) for name in ("train", "dev", "test")] == [40, 5, 5]
    expected = {Pair(f"Hello, it hurts {n} times.", f"Why {n}?") for n in range(50)}
    assert set(every_pair(corpus)) == expected
    bring("meddialog/icliniq_dialogue.txt", "".join(records[49::-1]))
    assert read_corpus("icliniq") == corpus


def test_healthcaremagic_needs_its_four_files_whose_ids_restart(bring, tmp_path):
    for n in range(1, 5):
        with pytest.raises(InputError, match=f"github.com.* {tmp_path}/meddialog/h.*_{n}.txt"):
            read_corpus("healthcaremagic")
        bring(f"meddialog/healthcaremagic_dialogue_{n}.txt", dialogue(0, f"Cure {n}", f"Pain {n}"))
    pairs = every_pair(read_corpus("healthcaremagic"))
    assert sorted(pair.faq for pair in pairs) == ["Cure 1", "Cure 2", "Cure 3", "Cure 4"]


def test_quora_keeps_medical_duplicates_that_shorten(bring, monkeypatch):
    faqs = [
        Faq("", "", "", "", ("Vitamin C", "ascorbic acid", "C")),
        Faq("", "", "", "", ("Gout",)),
    ]
    monkeypatch.setattr(medquad, "read_faqs", lambda: faqs)
    rows = [
        ("I eat oranges. Do I need more?", "How much vitamin C do I need?", 1),
        ("Does Dr. Who have gout?", '"I have ""gout"".\nWhat now?"', 1),
        ("I have gout. What now?", "What is gout?", 0),
        ("What is gout?", "What does gout mean?", 1),
        ("I code in C. Is it hard?", "Is C hard?", 1),
        ("I have gout. Why?", "Gout again. Why?", 1),
    ]
    lines = [f"{n}\t1\t2\t{a}\t{b}\t{same}" for n, (a, b, same) in enumerate(rows)]
    header = "id\tqid1\tqid2\tquestion1\tquestion2\tis_duplicate"
    bring("quora/quora_duplicate_questions.tsv", "\n".join([header, *lines]))
    assert read_corpus("quora").splits["train"] == [
        Pair(*rows[0][:2]),
        Pair('I have "gout".\nWhat now?', "Does Dr. Who have gout?"),
    ]


def test_rte_takes_quotes_as_text_and_names_a_bad_line(bring):
    text = 'Index\tSentence1\tSentence2\tLabel\r\n0\t"Go, he said.\tHe spoke.\tentailment\r\n\r\n'
    text += "1\tIt rained.\tIt was dry.\tNOT_ENTAILMENT\r\n"
    bring("rte/train.tsv", text, "utf-8-sig")
    expected = [Pair('"Go, he said.', "He spoke."), Pair("It rained.", "It was dry.", False)]
    assert read_corpus("rte").splits == {"train": expected}
    bring("rte/train.tsv", f'RTE\n\n{text}2\t"A ""no"" came."\t"No."\tentailment')
    assert read_corpus("rte").splits["train"] == [*expected, Pair('A "no" came.', '"No."')]
    for broken, encoding, message in [
        (text.replace("\t", ";"), "utf-8", "no header with sentence1, sentence2, label"),
        (text + "2\tCut short", "utf-8", "row 5: it has no 'sentence2'"),
        (text + "2\tA.\tB.\tmaybe", "utf-8", "label 'maybe'"),
        (text, "utf-16", "not UTF-8"),
    ]:
        bring("rte/train.tsv", broken, encoding)
        with pytest.raises(InputError, match=message):
            read_corpus("rte")


def test_xsum(bring):
    line = json.dumps({"document": "A river rose.\nRoads shut.", "summary": "Floods.", "id": 1})
    bring("xsum/train.jsonl", f"{line}\n\n")
    assert read_corpus("xsum").splits == {"train": [Pair("A river rose.\nRoads shut.", "Floods.")]}
    bring("xsum/train.jsonl", f"{line}\n{line[:20]}")
    with pytest.raises(InputError, match="row 2: each row must be one JSON object"):
        read_corpus("xsum")


def test_squad_asks_about_the_sentence_that_holds_the_answer(bring):
    context = "Otters swim. They eat fish in the U.S. and Canada. They sleep."
    asked = [
        {"question": "What do they eat? ", "answers": [{"text": "fish", "answer_start": 22}]},
        {"question": "Who swims?", "answers": [{"text": "Otters", "answer_start": 0}]},
        {"question": "Do they fly?", "answers": []},
    ]
    paragraphs = [{"context": context, "qas": asked}]
    bring("squad/train-v2.0.json", json.dumps({"data": [{"paragraphs": paragraphs}]}))
    assert read_corpus("squad").splits["train"] == [
        Pair("They eat fish in the U.S. and Canada.", "What do they eat?"),
        Pair("Otters swim.", "Who swims?"),
    ]


def test_snli_reads_the_same_in_both_its_formats(public_data, bring, tmp_path):
    (tmp_path / "snli").mkdir()
    read = []
    for suffix in ("txt", "jsonl"):
        head = public_data / f"auxiliary/snli_1.0_dev_head.{suffix}"
        shutil.copy(head, tmp_path / f"snli/snli_1.0_train.{suffix}")
        read.append(read_corpus("snli").splits["train"][:9])
    assert read[0] == read[1]
    assert [pair.entails for pair in read[0][:3]] == [False, True, False]


def test_auxiliary_sets_have_their_published_sizes(public_data):
    sizes = {n: len(read_corpus(n).splits["train"]) for n in ("clinical", "xquad", "mediqa-qa")}
    assert sizes == {"clinical": 4655, "xquad": 1190, "mediqa-qa": 839}


def test_graded_faqs_stay_in_their_questions_splits(public_data):
    graded, meqsum = read_corpus("graded-faqs").splits, read_corpus("meqsum").splits
    assert set(graded) == {"train", "dev"}
    for split, pairs in graded.items():
        assert {pair.chq for pair in pairs} <= {pair.chq for pair in meqsum[split]}
    asked = meqsum["train"][321].chq
    assert {pair.faq: pair.entails for pair in graded["train"] if pair.chq == asked} == {
        "What are the treatments for Pubic lice ?": True,
        "How to diagnose Pubic lice ?": False,
        "What is (are) Pubic lice ?": False,
    }
