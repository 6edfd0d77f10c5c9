from medqu.answers.matching import Answer, Match
from medqu.inference.row_notes import SummaryRow, VerdictRow
from medqu.serving.display import answer_html, summaries_html, verdict_html


def test_a_summary_is_shown_once_with_its_kept_words_marked_and_escaped():
    row = SummaryRow("Is gout <i>rare?", False, "", "", "")
    page = summaries_html("<b>gout</b> hurts \ud83d", {"Summary": row})
    assert "&lt;b&gt;<mark>gout</mark>&lt;/b&gt; hurts ?" in page
    assert page.count("Is gout &lt;i&gt;rare?") == 1
    assert "warning" not in page
    doubtful = SummaryRow("Is gout rare?", False, "", "Read it yourself.", "")
    assert '"warning">Read it yourself.' in summaries_html("gout", {"Summary": doubtful})


def test_a_verdict_comes_before_its_probability():
    yes, no = (verdict_html(VerdictRow(p > 0.5, p, False, "", "")) for p in (0.9, 0.1))
    assert yes.index("Yes, this FAQ answers it") < yes.index("0.90")
    assert no.index("No, this FAQ does not") < no.index("0.10")


def test_answers_are_escaped_and_only_web_addresses_are_links():
    matches = [
        Match("<i>q", "<b>a", "javascript:x()", 0.9, "<u>s"),
        Match("q", "", 'https://a.example/"', 0.9, "s"),
    ]
    page = answer_html(Answer("<s>", matches, ""))
    assert not [tag for tag in ("<i>", "<b>a", "<u>", "<s>", 'href="java') if tag in page]
    assert 'href="https://a.example/&quot;"' in page
    assert "The answer is at the link." in page
    assert "No match" in answer_html(Answer("q", [], ""))


def test_a_long_answer_opens_at_its_passage():
    match = Match("q", "Before. A & B. After.", "", 0.9, "", passage="A & B.")
    opened, whole = answer_html(Answer("q", [match], "")).split("<details>")
    assert "… A &amp; B. …" in opened
    assert "Before" not in opened
    assert "Before. <mark>A &amp; B.</mark> After." in whole
