from random import Random

from hypothesis import given
from hypothesis import strategies as st

from medqu.data.pairs import Pair
from medqu.data.variation import varied
from medqu.notices import NO_QUESTION
from medqu.text.support import support

CONDITIONS = [
    Pair("I have Gout. How do I get rid of gout?", "What are the treatments for gout?"),
    Pair("Why did I get sciatica?", "What causes sciatica?"),
]
DRUG = Pair("Does warfarin do harm?", "What are the side effects of warfarin?")
MISSPELT = Pair("psoriasis. Can you cure my psoriosis?", "What are the treatments for psoriasis?")
PAIRS = [*CONDITIONS, DRUG, MISSPELT, Pair("Thanks, goodbye.", NO_QUESTION)]


@given(st.integers())
def test_a_varied_summary_is_still_true_to_its_question(seed):
    versions = varied(PAIRS, 1, Random(seed))
    assert not [v for v in versions[:-1] if support(v.chq, v.faq).unsupported]
    assert [version.faq for version in versions[2:]] == [pair.faq for pair in PAIRS[2:]]
    assert versions[-1] == PAIRS[-1]


def test_foci_are_swapped_and_only_questions_are_misspelt():
    versions = [varied(PAIRS, 1, Random(seed)) for seed in range(20)]
    assert {version[1].faq for version in versions} == {
        "What causes gout?",
        "What causes sciatica?",
    }
    assert not [version for version in versions if "warfarin" in version[2].chq]
    assert varied(PAIRS, 0, Random(1)) == PAIRS
