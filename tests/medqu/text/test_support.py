import pytest

from medqu.serving.display import check_html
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


def test_the_demo_marks_both_texts_and_escapes_them():
    page = check_html("<b>gout</b> hurts", "Is gout <i>rare?", 0.2)
    assert "&lt;b&gt;<mark>gout</mark>&lt;/b&gt; hurts" in page
    assert "Is gout &lt;i&gt;<u>rare</u>?" in page
    assert "the model itself doubts it" in page
    assert "Check this" not in check_html("gout hurts", "What causes gout?", 0.9)
