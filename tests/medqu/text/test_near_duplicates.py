import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medqu.text.near_duplicates import QuestionIndex


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("my mother has had gout for ten years and nothing she takes helps her at night", True),
        ("SUBJECT: gout\nMESSAGE: My mother has had gout for ten yeers, and nothing she takes "
         "helps her at night. Thanks, [NAME]", True),
        ("Gout for ten years and nothing she takes helps", True),
        ("WHAT IS LUPUS", True),
        ("What is gout?", False),
        ("My mother has had asthma since she was a child. What helps?", False),
    ],
)  # fmt: skip
def test_near_copies_are_found(text, found):
    known = [
        "My mother has had gout for ten years, and nothing she takes helps her at night.",
        "What is lupus?",
    ]
    assert (text in QuestionIndex(known)) == found


_TEXTS = st.lists(st.sampled_from("abcd"), max_size=24).map(" ".join)


@settings(max_examples=200)
@given(st.lists(_TEXTS, max_size=6), _TEXTS, st.integers(0, 12))
def test_the_index_finds_what_comparing_with_every_question_finds(known, other, cut):
    def trigrams(text):
        letters = text.replace(" ", "")
        return {letters[n : n + 3] for n in range(max(1, len(letters) - 2))}

    def alike(one, two):
        shared, (short, long) = len(one & two), sorted(map(len, (one, two)))
        return shared >= max(6, 0.6 * short) if short >= 6 else shared == short >= long / 2

    index = QuestionIndex(known)
    for text in (other, *(f"{q[2 * cut :]} {other[: 2 * cut]}" for q in known)):
        assert (text in index) == any(alike(trigrams(text), trigrams(q)) for q in known)
