import json
import re
from types import SimpleNamespace

import pytest

import medqu
from medqu.answers.collection import Collection
from medqu.answers.index import FaqIndex, interleaved
from medqu.answers.matching import DISCLAIMER, Answer, Match, answer
from medqu.data.corpora import medquad
from medqu.data.faqs import Faq
from medqu.inference.model import Verdict
from medqu.notices import NO_QUESTION, NOT_ENGLISH
from medqu.serving.display import answer_html
from medqu.text.words import plain_words
from storage.tables.reading import read_table
from tests.fixtures.models import PAIRS, write_faqs

FORMS = {
    "information": "What is {} ?",
    "causes": "What causes {} ?",
    "treatment": "How to treat {} ?",
}
TOPICS = [
    ("Tinnitus", "Ringing in the ears"),
    ("Hepatitis A",),
    ("Hepatitis B",),
    ("Amoxicillin",),
    ("Acute lymphoblastic leukemia (ALL)",),
    ("Gout",),
    ("Morphine overdose",),
    ("Morphine Oral",),
    ("Heroin", "Horse"),
]
FAQS = [
    Faq(form.format(names[0]), f"{kind} of {names[0]}", "", "test", names, kind)
    for names in TOPICS
    for kind, form in FORMS.items()
]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    FaqIndex.build(FAQS).save(folder)
    return FaqIndex.load(folder)


def judge(entails):
    """Stands in for a model, entailing the FAQs that `entails` accepts."""
    return SimpleNamespace(
        tokenizer=SimpleNamespace(question=str.split, limit=1024),
        entail=lambda pairs: [
            Verdict(entails(faq), 0.9 if entails(faq) else 0.1) for _, faq in pairs
        ],
    )


@pytest.mark.parametrize(
    ("summary", "first"),
    [
        ("Why do I have ringing in my ears?", "What causes Tinnitus ?"),
        ("What are the treatments for hepatitis A?", "How to treat Hepatitis A ?"),
        ("Is there a cure for hepatitis B?", "How to treat Hepatitis B ?"),
        ("Where can I find information on amoxicilin?", "What is Amoxicillin ?"),
        ("Where can I find information on Amoxil?", "What is Amoxicillin ?"),
        ("Where can I find information on morphine?", "What is Morphine Oral ?"),
        ("What causes ALL?", "What causes Acute lymphoblastic leukemia (ALL) ?"),
        ("What causes all of this?", None),
        ("IS THAT ALL?", None),
    ],
)
def test_retrieval_finds_the_topic_and_the_type(index, summary, first):
    found = interleaved(index.search(summary))
    assert (found[0].faq.question if found else None) == first


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("What causes gout and how is it treated?", {"causes of Gout", "treatment of Gout"}),
        ("What causes gout, and what is tinnitus?", {"causes of Gout", "information of Tinnitus"}),
    ],
)
def test_both_parts_of_a_question_are_answered_first(index, summary, expected):
    found = answer(judge(lambda faq: True), summary, summary, Collection(index, ""), most=2)
    assert {match.answer for match in found.matches} == expected


def test_the_original_is_searched_when_the_summary_names_the_wrong_topic(index):
    found = index.search("What causes gout?", "Why do I have tinnitus? Tinnitus is all I hear.")
    assert "What causes Tinnitus ?" in [candidate.faq.question for candidate in found[0]]


def test_of_equal_faqs_an_answer_comes_first_and_a_list_of_titles_last():
    answers = ["Rest it.", "", "These resources address the diagnosis or management of gout: ..."]
    faqs = [Faq("How to treat Gout ?", text, "", "", ("Gout",), "treatment") for text in answers]
    (found,) = FaqIndex.build(faqs[::-1]).search("How is gout treated?")
    assert [candidate.faq.answer for candidate in found] == answers


def test_roman_numerals_are_numbers():
    assert plain_words("Factor XII, type I, I said") == ["factor", "12", "type", "1", "i", "said"]


def test_a_clinics_faq_is_found_in_other_words():
    questions = ["What are your opening hours?", "Where can I park?", "Do you take my insurance?"]
    own = FaqIndex.build([Faq(question, "", "", "") for question in questions])
    assert (
        interleaved(own.search("Is there a parking garage for cars?"))[0].faq.question
        == questions[1]
    )
    assert (
        interleaved(own.search("Which health plans are accepted?"))[0].faq.question == questions[2]
    )


def test_a_clinics_general_faq_is_offered_for_a_particular_question():
    questions = ["Do you offer video visits?", "How do I prepare for a fasting blood test?"]
    own = FaqIndex.build([Faq(question, "", "", "") for question in questions])
    assert own.search("Can I have coffee before labs?")[0][0].faq.question == questions[1]


@pytest.mark.parametrize("texts", [("Where can I park?", "Zzz"), ("Zzz", "Where can I park?")])
def test_a_clinics_faq_may_share_words_with_only_one_of_summary_and_original(texts):
    own = FaqIndex.build([Faq("Where can I park?", "", "", "")])
    assert own.search(*texts)[0][0].faq.question == "Where can I park?"


def test_only_entailed_faqs_are_shown_and_never_the_nearest_miss(index):
    asked, collection = "What causes gout?", Collection(index, "A dated snapshot.")
    found = answer(judge(lambda faq: "information about" in faq), asked, asked, collection, most=3)
    assert [match.question for match in found.matches] == ["What is Gout ?"]
    nothing = answer(judge(lambda faq: False), asked, asked, collection, most=3)
    for shown in (str(nothing), answer_html(nothing)):
        assert all(text in shown for text in ("No match", DISCLAIMER, "A dated snapshot."))


@pytest.mark.parametrize(
    ("asked", "topic", "matches"),
    [("Why is there ringing in the ears?", "Ringing", 3), ("Why is my horse lame?", "Horse", 0)],
)
def test_a_synonym_stands_for_its_topic_unless_it_is_an_everyday_word(index, asked, topic, matches):
    found = answer(judge(lambda faq: topic in faq), asked, asked, Collection(index, ""), most=3)
    assert len(found.matches) == matches


@pytest.mark.parametrize(
    ("question", "summary", "premises"),
    [
        ("Is Amoxil safe?", "Is Amoxil safe?", {"Is Amoxil (amoxicillin) safe?"}),
        ("My gout is back. " * 60, "What causes gout?", {"What causes gout?"}),
        ("Send me the gout leaflet.", NO_QUESTION, {"Send me the gout leaflet."}),
        ("¿Qué es gout?", NOT_ENGLISH, set()),
    ],
)
def test_what_the_faqs_are_checked_against(index, question, summary, premises):
    model, seen = judge(lambda faq: True), []
    model.entail = lambda pairs: seen.extend(pairs) or [Verdict(True, 0.9)] * len(pairs)
    found = answer(model, question, summary, Collection(index, ""), most=3)
    assert ({premise for premise, _ in seen}, bool(found.matches)) == (premises, bool(premises))


@pytest.mark.parametrize(
    ("asked", "answered"),
    [
        ("My old dog has gout. What causes gout?", False),
        ("Can I give my cat amoxicillin?", False),
        ("My dog has gout. Can I catch gout?", True),
        ("My cat is heavy and I have gout. What causes gout?", True),
    ],
)
def test_an_animal_gets_no_answer_that_was_written_for_people(index, asked, answered):
    for collection, expected in (
        (Collection(index, "", True), answered),
        (Collection(index, ""), True),
    ):
        assert bool(answer(judge(bool), asked, asked, collection, most=1).matches) == expected


def test_asking_for_no_match_is_refused(tiny_model):
    with pytest.raises(medqu.InputError, match="one match at least"):
        medqu.load(tiny_model).answer(["What is gout?"], most=0)


def test_answers_stay_text_and_only_web_addresses_are_links():
    matches = [
        Match("<i>q", "<b>a", "javascript:x()", 0.9, "<u>s"),
        Match("q", "", 'https://a.example/"', 0.9, "s"),
    ]
    page = answer_html(Answer("<s>", matches, ""))
    assert not [tag for tag in ("<i>", "<b>a", "<u>", "<s>", 'href="java') if tag in page]
    assert 'href="https://a.example/&quot;"' in page
    assert "The answer is at the link." in page


def test_own_faqs_for_one_question_and_an_inbox(command, tiny_model, tmp_path, monkeypatch):
    def entail(_, pairs):  # the tiny model's own verdicts are no better than chance
        return [Verdict(pair in PAIRS, float(pair in PAIRS)) for pair in pairs]

    monkeypatch.setattr("medqu.inference.model.Model.entail", entail)
    options = ["--faq", write_faqs(tmp_path), "--model", tiny_model]
    question, summary = PAIRS[4]
    found = json.loads(command("medqu", "answer", question, "--json", *options)[1])
    assert found["summary"] == summary
    assert found["matches"] == [
        {"question": summary, "answer": f"<b>Answer</b> to {summary}", "probability": 1}
        | {"url": "https://clinic.example/faq", "source": "faqs.csv"}
    ]
    (tmp_path / "inbox.csv").write_text(f'id,question\n1,"{question}"\n2,\n3,Zzz?\n')
    options += ["--input", tmp_path / "inbox.csv", "--overwrite", "--output"]
    assert command("medqu", "answer", *options, tmp_path / "faqs.csv")[0] == 2
    assert command("medqu", "answer", *options, tmp_path / "routed.csv")[0] == 0
    routed = read_table(tmp_path / "routed.csv")
    assert (routed["matches"].tolist(), routed["faq"].tolist()) == (
        ["1", "", "0"],
        [summary, "", ""],
    )


def test_medquad_is_read_whole_and_its_keys_are_those_judged(public_data):
    faqs = medquad.read_faqs()
    assert len(faqs) == 47_457
    assert all(faq.url and faq.names[0] for faq in faqs)
    assert not [faq for faq in faqs if re.fullmatch(r"What is \(are\) +\?", faq.question)]
    assert not any(faq.answer for faq in faqs if faq.key.startswith("ADAM"))
    by_key = {faq.key: faq.question for faq in faqs}
    assert by_key["ADAM_0003147_Sec1"] == "What is (are) Polycystic ovary syndrome ?"
    judged = {key for grades in medquad.read_judgements().values() for key in grades}
    assert judged <= set(by_key)
