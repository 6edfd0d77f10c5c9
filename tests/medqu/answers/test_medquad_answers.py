import re

import pytest

import medqu
from medqu.data.corpora import covid_faq, faq_ranking, medquad


@pytest.fixture(scope="module")
def faqs(public_data):
    return medquad.read_faqs()


def test_medquad_is_read_whole_and_its_ids_are_those_judged(faqs):
    assert len(faqs) == 47_457
    assert all(faq.url and faq.names[0] for faq in faqs)
    assert not [faq for faq in faqs if re.fullmatch(r"What is \(are\) +\?", faq.question)]
    assert not any(faq.answer for faq in faqs if faq.id.startswith("ADAM"))
    by_id = {faq.id: faq.question for faq in faqs}
    assert by_id["ADAM_0003147_Sec1"] == "What is (are) Polycystic ovary syndrome ?"
    assert {key for grades in medquad.read_judgements().values() for key in grades} <= set(by_id)


def test_grades_name_real_faqs_and_no_question_is_in_two_splits(faqs):
    train, dev = map(faq_ranking.medquad_questions, ("train", "dev"))
    graded = {key for question in train + dev for key in question.grades}
    assert graded - {faq.id for faq in faqs} == {faq_ranking.OTHERS}
    assert not {question.text for question in train} & {question.text for question in dev}


def test_each_covid_faq_has_its_rewordings_in_one_split(public_data):
    splits = [covid_faq.read_rewordings(split) for split in ("train", "dev", "test")]
    assert sum(map(len, splits)) == 244
    assert sum(len({faq_id for _, faq_id in split}) for split in splits) == 92
    assert (len(covid_faq.read_faqs()), len(covid_faq.read_reworded_faqs())) == (213, 92)


EVERYDAY = {
    "How can I lower my blood pressure?": r"(treatments for|prevent) High Blood Pressure",
    "What are the side effects of prednisone?": r"side effects or risks of Prednisone \?",
    "How do I get rid of head lice?": r"treatments for Parasites - Lice - Head Lice",
    "What causes kidney stones?": r"What causes Kidney Stones in Adults",
    "My chicken was undercooked last night and now my stomach hurts. Is this food poisoning?": (
        r"Food poisoning|Foodborne"
    ),
    "My dog has ringworm and now there is a red ring on my arm. How do I treat it?": (
        r"Ringworm|Tinea"
    ),
    "Why is my period late?": r"Menstruation|amenorrhea",  # the second would be better
    "What time does the cafeteria close?": r"^$",
}


@pytest.mark.shipped
def test_everyday_questions_get_their_faq_first(public_data):
    found = medqu.load("mtl").answer(EVERYDAY)
    firsts = [answer.matches[0].question if answer.matches else "" for answer in found]
    pairs = zip(EVERYDAY.values(), firsts, strict=True)
    assert [(pattern, first) for pattern, first in pairs if not re.search(pattern, first)] == []
