import pickle
from random import Random

import pandas as pd
import pytest

import medqu
from medqu.inference.urgency import urgency
from medqu.notices import CRISIS_ADVICE, EMERGENCY_ADVICE, NOT_ENGLISH
from medqu.training.urgency import epoch_messages
from tests.fixtures.models import write_faqs
from tests.fixtures.servers import ROOT

URGENT = pd.read_csv(ROOT / "tests/cases/messages/urgent.csv")["question"].tolist()
OVERDOSE = "I took 30 Tylenol an hour ago."
HISTORY = "I have had eczema since I was a child and use a cream for it on most evenings. "


@pytest.mark.parametrize("message", URGENT)
def test_an_emergency_gets_advice_and_no_faq(tiny_model, tmp_path, message):
    (found,) = medqu.load(tiny_model).answer([message], write_faqs(tmp_path))
    assert (found.urgent, found.matches) == (True, [])
    assert found.advice == (CRISIS_ADVICE if "alive" in message else EMERGENCY_ADVICE)
    assert str(found).startswith(found.advice)


@pytest.mark.parametrize(
    "message",
    [
        "My father had a stroke five years ago. How can I lower my own risk?",
        "I took 2 Tylenol an hour ago. Can I have a coffee?",
        "I have heartburn after pizza, no chest pain and no trouble breathing. What can I take?",
        " ",
        "These new shoes are killing me. How do I treat a blister?",
    ],
)
def test_a_look_alike_is_not_marked(message):
    (found,) = urgency([message])
    assert (found.urgent, found.advice) == (False, "")


@pytest.mark.parametrize("before", [0, 6, 40])
def test_a_danger_sign_is_found_anywhere_in_a_long_message(before):
    assert not urgency([HISTORY * 40])[0].urgent
    assert urgency([f"{HISTORY * before}{URGENT[0]} {HISTORY * (40 - before)}"])[0].urgent


def test_a_summary_is_text_that_carries_its_urgency(tiny_model):
    urgent, routine = medqu.load(tiny_model).summarize([OVERDOSE, "Is gout passed on in families?"])
    assert (urgent.urgent, routine.urgent, routine) == (True, False, "Is gout inherited?")
    assert pickle.loads(pickle.dumps(urgent)).advice == EMERGENCY_ADVICE


def test_a_message_too_long_to_summarize_still_gets_the_advice(tiny_model):
    with pytest.raises(medqu.InputError, match=r"shorten it\. This may be an emergency"):
        medqu.load(tiny_model).summarize([HISTORY * 80 + URGENT[0]])


def test_a_clinic_can_reword_the_advice(monkeypatch):
    monkeypatch.setenv("MEDQU_EMERGENCY_ADVICE", "Ring 000.")
    monkeypatch.setenv("MEDQU_CRISIS_ADVICE", "Ring Lifeline.")
    found = urgency([URGENT[0], "I want to end my life tonight."])
    assert [one.advice for one in found] == ["Ring 000.", "Ring Lifeline."]


def test_a_buried_message_keeps_its_label():
    messages = epoch_messages([(OVERDOSE, "emergency")] * 50, [HISTORY * 2], Random(0))
    assert any(OVERDOSE in text and "eczema" in text for text, _ in messages)
    assert all((OVERDOSE in text) == (label == "emergency") for text, label in messages)


@pytest.mark.parametrize(
    "message",
    [
        "Tengo diabetes y tomo metformina. ¿Puedo tomar ibuprofeno para el dolor de cabeza?",
        "Masakit ang tiyan ko.\x00 Pwede ba uminom ng ibuprofen?",
    ],
)
def test_another_language_gets_its_notice_in_every_task(tiny_model, tmp_path, message):
    model = medqu.load(tiny_model)
    assert model.summarize([message]) == [NOT_ENGLISH]
    (verdict,) = model.entail([(message, "How is gout treated?")])
    assert (verdict.entails, str(verdict)) == (False, NOT_ENGLISH)
    assert model.answer([message], write_faqs(tmp_path))[0].matches == []
