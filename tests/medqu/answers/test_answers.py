from dataclasses import replace

import pytest

import medqu
from medqu.answers.collection import Collection, open_collection
from medqu.answers.index import FaqIndex
from medqu.answers.matching import DISCLAIMER, answer
from medqu.data.faqs import Faq
from medqu.inference.results import Summary
from medqu.inference.urgency import Urgency
from medqu.notices import NO_QUESTION, NOT_ENGLISH
from medqu.text.words import plain_words
from tests.fixtures.answers import TOPICS, judge, topic_faqs
from tests.fixtures.models import PAIRS, write_faqs

FAQS = [faq for names in TOPICS for faq in topic_faqs(names)]
CHATTER = "I hope that you are well, and I am sorry to write again so soon after my last. " * 2


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    FaqIndex.build(FAQS).save(folder)
    return Collection(FaqIndex.load(folder), "A dated snapshot.")


def ask(faqs, message, summary="", model=None, **options):
    opened = faqs if isinstance(faqs, Collection) else Collection(FaqIndex.build(faqs), "")
    summary = summary if isinstance(summary, Summary) else Summary(summary or message)
    return answer(model or judge(), message, summary, opened, **{"most": 3} | options)


def answers(*arguments, **options):
    return [match.answer for match in ask(*arguments, **options).matches]


@pytest.mark.parametrize(
    ("message", "first"),
    [
        ("Why do I have ringing in my ears?", "causes of Tinnitus"),
        ("What are the treatments for hepatitis A?", "treatment of Hepatitis A"),
        ("Is there a cure for hepatitis B?", "treatment of Hepatitis B"),
        ("Where can I find information on amoxicilin?", "information of Amoxicillin"),
        ("Where can I find information on Amoxil?", "information of Amoxicillin"),
        ("What causes ALL?", "causes of Acute lymphoblastic leukemia (ALL)"),
        ("why do i keep getting utis", "causes of Urinary tract infection (UTI)"),
        ("What can I take for heart burn?", "treatment of Heartburn"),
        ("How can I lower my potassium?", "treatment of High potassium level"),
        ("How can I raise my potassium?", "treatment of Low potassium level"),
        ("IS THAT ALL?", None),
        ("When does the pharmacy close?", None),
    ],
)
def test_the_topic_and_the_type_are_found(collection, message, first):
    assert next(iter(answers(collection, message)), None) == first


def test_an_acronym_that_is_also_a_word_needs_its_capitals(collection):
    assert not [text for text in answers(collection, "What causes all of this?") if "ALL" in text]


def test_both_parts_of_a_question_are_answered_even_if_one_is_less_likely(collection):
    model = judge(lambda faq: 0.3 if "treatments" in faq else 0.99)
    found = answers(collection, "What causes gout and how is it treated?", model=model, most=2)
    assert set(found) == {"causes of Gout", "treatment of Gout"}


def test_a_text_comes_before_a_link_and_each_page_is_shown_once():
    linked = [*topic_faqs(("Gout",), False, "b"), *topic_faqs(("Gout - self-care",), False, "c")]
    found = ask([*linked, *FAQS], "How is gout treated?", threshold=0, most=5).matches
    assert found[0].answer == "treatment of Gout"
    assert len({match.url for match in found}) == len(found) > 1


def test_entailment_informs_and_does_not_veto(collection):
    doubted, believed = (
        ask(collection, "What causes gout?", model=judge(lambda faq, p=p: p)).matches[0]
        for p in (0.2, 0.9)
    )
    assert doubted.answer == believed.answer == "causes of Gout"
    assert doubted.probability < believed.probability


def test_the_threshold_decides_no_match(collection):
    (best, *_) = ask(collection, "What causes gout?").matches
    assert ask(collection, "What causes gout?", threshold=best.probability).matches == [best]
    nothing = ask(collection, "What causes gout?", threshold=best.probability + 1e-9)
    assert all(text in str(nothing) for text in ("No match", DISCLAIMER, "A dated snapshot."))


@pytest.mark.parametrize(
    ("message", "summary", "premises"),
    [
        ("Is Amoxil safe?", "What is gout?", {"Is Amoxil (amoxicillin) safe?"}),
        (f"{CHATTER}Why gout?", "What causes gout?", {"What causes gout?"}),
        (f"{CHATTER}Send the leaflet.", NO_QUESTION, {f"{CHATTER}Send the leaflet."}),
        ("- " * 300 + "Why gout?", "?", {"Why gout?"}),
        ("¿Qué es gout?", NOT_ENGLISH, set()),
    ],
)
def test_what_the_faqs_are_checked_against(collection, message, summary, premises):
    model = judge()
    ask(collection, message, summary, model)
    assert {premise for premise, _ in model.asked} == premises
    assert len(model.asked) <= 4


def test_an_urgent_message_gets_advice_and_no_faq(collection):
    summary = Summary("What causes gout?", Urgency(True, "Call now."))
    found = ask(collection, "What causes gout?", summary, threshold=0)
    assert (found.matches, found.urgent, found.advice) == ([], True, "Call now.")
    assert str(found).startswith("Call now.")


def test_a_sick_animal_is_less_likely_to_be_answered_than_its_owner(collection):
    pet, owner = (
        ask(collection, message, threshold=0).matches[0].probability
        for message in ("My dog has gout. How is it treated?", "I have gout. How is it treated?")
    )
    assert pet < owner


@pytest.mark.parametrize(
    ("message", "start"),
    [
        ("What is gout?", "Gout is a kind of arthritis."),
        ("How is gout treated?", "Doctors treat it with colchicine."),
        ("Does beer matter in gout?", "Beer can bring on an attack."),
    ],
)
def test_a_long_answer_opens_at_the_passage_that_matters(message, start):
    filler = " It  often begins in the big toe." * 25
    text = (
        f"Gout is a kind of arthritis.{filler} Doctors treat it with colchicine.{filler}"
        f"\n\nBeer can bring on an attack.{filler}"
    )
    others = [faq for faq in FAQS if faq.names != ("Gout",)]
    overview = replace(topic_faqs(("Gout",))[0], answer=text)
    first = ask([overview, *others], message, threshold=0).matches[0]
    assert first.answer == text
    assert first.passage.startswith(start)
    assert first.passage in text
    assert len(first.passage) < 700


CLINIC = [
    Faq("What are your opening hours?", "Weekdays, 8 to 5.", "", "", id="hours"),
    Faq("Where can I park?", "Behind the building.", "", "", id="north"),
    Faq("Where can I park?", "At the south clinic, in the street.", "", "", id="south"),
    Faq("Which plans do you accept?", "Aetna and Cigna.", "", "", id="plans"),
]


@pytest.mark.parametrize(
    ("message", "ids"),
    [
        ("When are you open?", {"hours"}),
        ("Is there a parking garage for cars?", {"north", "south"}),
        ("Do you take Aetna?", {"plans"}),
    ],
)
def test_a_clinics_faq_is_found_in_other_words_or_by_its_answer(message, ids):
    found = ask(CLINIC, message, threshold=0, most=len(ids)).matches
    assert {match.id for match in found} == ids


def test_a_tables_index_is_kept_until_the_table_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("MEDQU_CACHE", str(tmp_path / "cache"))
    file, shares = tmp_path / "secret-name.csv", []
    file.write_text("question,answer\nWhere can I park?,Outside.\n")
    opened = open_collection(file, shares.append)
    assert sum(shares) == pytest.approx(1)
    assert "secret-name" not in str(ask(opened, "Where can I park?", threshold=0))
    assert (opened.examples, opened.has_ids) == (["Where can I park?"], False)

    assert open_collection(file, pytest.fail).index.faqs == opened.index.faqs
    file.write_text("question,answer\nWhere can I park?,Inside.\n")
    assert open_collection(file).index.faqs[0].answer == "Inside."
    assert len(list((tmp_path / "cache").rglob("faqs.json"))) == 1


def test_roman_numerals_are_numbers():
    assert plain_words("Factor XII, type I, I said") == ["factor", "12", "type", "1", "i", "said"]


@pytest.mark.parametrize(
    "options", [{"most": 0}, {"threshold": 1.5}, {"threshold": -1}, {"threshold": float("nan")}]
)
def test_impossible_options_are_refused(tiny_model, options):
    with pytest.raises(medqu.InputError, match=r"one match at least|from 0 to 1"):
        medqu.load(tiny_model).answer(["What is gout?"], **options)


def test_given_summaries_replace_the_models_own(tiny_model, tmp_path):
    (found,) = medqu.load(tiny_model).answer(
        [PAIRS[1][1]], write_faqs(tmp_path), threshold=0, summaries=[Summary("Given.")]
    )
    assert (found.summary, bool(found.matches)) == ("Given.", True)
