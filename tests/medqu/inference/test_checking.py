import json
import shutil

import pytest

import medqu
from medqu.inference.checking import Checker
from medqu.models.beam_search import Generated
from medqu.models.config import Decoding
from medqu.notices import DOUBTFUL_SUMMARY, NO_QUESTION

MESSAGE = "I have gout and take allopurinol. Can I drink beer?"
# Each summary's mean log-probability, and its probability of entailment.
SUMMARIES = {
    "What are the treatments for gout?": (-0.3, 0.1),
    "Can I drink beer with gout?": (-0.5, 0.9),
    "Is beer safe with gout?": (-1.5, 0.95),
    "Can I drink wine or whisky with lupus?": (-0.5, 0.9),
    NO_QUESTION: (-2.0, 0.0),
}
TEXTS = list(SUMMARIES)


def checked(first, others=(), **settings):
    """The summary, its warning, and the first words that were tried."""
    tried = []

    def generated(number):
        return Generated([number], SUMMARIES[TEXTS[number]][0])

    def alternatives(_, words):
        tried.extend(words)
        return list(map(generated, others))

    checker = Checker(
        Decoding(**settings),
        lambda ids: TEXTS[ids[0]],
        lambda pairs: [SUMMARIES[summary][1] for _, summary in pairs],
        alternatives,
    )
    return (*checker.check([MESSAGE], [generated(first)])[0], tried)


def test_a_summary_that_is_not_entailed_gives_way_to_a_likely_one_that_is():
    summary, warning, tried = checked(0, [2, 1], retry_below=0.5, warn_below=-0.55)
    assert (summary, warning, tried) == (TEXTS[1], "", ["Is", "Can", "How", "Why", "Should"])


@pytest.mark.parametrize(("first", "retry_below"), [(1, 0.5), (4, 0.5), (0, 0)])
def test_no_wider_search_for_an_entailed_summary_a_notice_or_by_default(first, retry_below):
    assert checked(first, [2], retry_below=retry_below) == (TEXTS[first], "", [])


def test_the_warning_is_for_a_summary_that_is_not_entailed_is_unlikely_or_invents():
    warnings = [checked(n, retry_below=0.5, warn_below=-0.55)[1] for n in range(len(TEXTS))]
    assert warnings == [DOUBTFUL_SUMMARY, "", DOUBTFUL_SUMMARY, DOUBTFUL_SUMMARY, ""]


@pytest.mark.parametrize("runtime", ["auto", "torch"])
def test_a_message_too_long_to_pair_with_its_summary_is_still_summarized(
    tiny_model, tmp_path, monkeypatch, runtime
):
    monkeypatch.setenv("MEDQU_RUNTIME", runtime)
    file = shutil.copytree(tiny_model, tmp_path / "checked") / "medqu.json"
    config = json.loads(file.read_text())
    config["decoding"]["retry_below"] = 1
    file.write_text(json.dumps(config))
    model, short = medqu.load(file.parent), "Is gout passed on in families?"
    long = short + " gout" * (model.tokenizer.limit - len(model.tokenizer.question(short)))
    summaries = model.summarize([short, long])
    assert summaries[0] == "Is gout inherited?"
    assert summaries[1] == medqu.load(tiny_model).summarize([long])[0]
