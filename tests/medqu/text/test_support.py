import pytest

from medqu.text.support import support


@pytest.mark.parametrize(
    ("question", "summary", "unsupported"),
    [
        ("my KNEES hurt, I take Advil", "What are the treatments for a hurting knee?", []),
        ("can I take amoxicilin", "Is amoxicillin safe?", []),
        ("I take hydroxyzine", "What are the side effects of hydralazine?", ["hydralazine"]),
        ("is 2.5 mg too much", "Is 25 mg too much?", ["25"]),
        ("I am on an α-blocker", "Is a β-blocker safe?", ["β"]),
        ("I have hepatitis B", "What is hepatitis C?", ["C"]),
        ("I have hypothyroidism", "What is hyperthyroidism?", ["hyperthyroidism"]),
    ],
)
def test_unsupported_words(question, summary, unsupported):
    assert [
        summary[start:end] for start, end in support(question, summary).unsupported
    ] == unsupported
