"""The rating protocols: what annotators are asked, and what they may answer."""

from dataclasses import dataclass, replace

from storage.errors import InputError, listing


@dataclass(frozen=True)
class Choice:
    """An answer as stored, as labelled, and the keys that pick it."""

    value: str
    label: str
    keys: str


@dataclass(frozen=True)
class Protocol:
    """A way of rating, with its default wording."""

    name: str
    paired: bool
    choices: tuple[Choice, ...]
    criteria: dict[str, str]
    tags: tuple[str, ...]
    instructions: str
    practice_summaries: tuple[str, ...]
    practice_lesson: str
    tagged_choice: str | None = None  # the answer that needs a tag, and alone may have one
    # Ratings of a summary alone are in dispute when they are this far apart.
    dispute_gap: int = 1

    @property
    def values(self) -> list[str]:
        return [choice.value for choice in self.choices]

    def points(self, value: str) -> float:
        """A stored answer as a number: a grade, or for a pair how much better side A is."""
        return _SIDE_POINTS[value] if value in _SIDE_POINTS else float(value)

    def in_dispute(self, lowest: float, highest: float) -> bool:
        """Whether an item's lowest and highest points call for an adjudicator.

        For a pair, give the points of one and the same system. Raters who prefer the same system
        are not in dispute, however much they prefer it.
        """
        if self.paired:
            return lowest < highest and lowest <= 0 <= highest
        return highest - lowest >= self.dispute_gap


_SIDE_POINTS = {"A": 1.0, "tie": 0.0, "B": -1.0}

PRACTICE_QUESTION = (
    "Hello, my mother is 80 and was started on warfarin last month. Her knee hurts and she has "
    "always used ibuprofen for it. She does not have ulcers. Is it okay for her to take both?"
)
CONSENT = (
    "Taking part is voluntary and you may stop at any time. Your choices, your comments and the "
    "time you take on each item are stored, and may be published under a pseudonym."
)

BEST_WORST = Protocol(
    name="best-worst",
    paired=True,
    choices=(Choice("A", "A", "1a"), Choice("tie", "Equal", "2e"), Choice("B", "B", "3b")),
    criteria={
        "fluency": "Which is more grammatical, natural English?",
        "coherence": "Which reads more like one sensible question?",
        "informativeness": "Which keeps more of what is needed to answer the patient?",
        "correctness": "Which stays truer to the message (drug, dose, negation, who is ill)?",
    },
    tags=("both are wrong",),
    instructions=(
        "You will see a patient's question and two short summaries of it, A and B, in random "
        "order. For each criterion choose the better summary, or Equal if neither is better. "
        "Judge each criterion by itself."
    ),
    practice_summaries=(
        "What are the side effects of aspirin?",
        "Can warfarin and ibuprofen be taken together?",
    ),
    practice_lesson=(
        "Both are well-formed questions. But B asks what the writer asked, while A names a drug "
        "that the message never mentions."
    ),
)

PREFERENCE = replace(
    BEST_WORST,
    name="preference",
    choices=(
        Choice("2", "A much better", "1"),
        Choice("1", "A slightly better", "2"),
        Choice("0", "Equal", "3"),
        Choice("-1", "B slightly better", "4"),
        Choice("-2", "B much better", "5"),
    ),
    instructions=(
        "You will see a patient's question and two short summaries of it, A and B, in random "
        "order. For each criterion say which summary is better and by how much, or choose Equal "
        "if neither is better. Judge each criterion by itself."
    ),
)

GRADING = Protocol(
    name="grading",
    paired=False,
    choices=(
        Choice("0", "Incorrect", "0"),
        Choice("1", "Acceptable", "1"),
        Choice("2", "Perfect", "2"),
    ),
    criteria={"quality": "Would the answer to this summary answer the patient?"},
    tags=("question focus", "question type", "semantic inconsistency", "summarization"),
    instructions=(
        "You will see a patient's question and one short summary of it. Grade it Perfect if its "
        "answer would answer the patient fully, Acceptable if in part, and Incorrect otherwise. "
        "For an incorrect summary mark the error: the wrong focus (disease, drug), the wrong type "
        "of question, a semantic inconsistency, or summarization (too long, or content missing)."
    ),
    practice_summaries=("Can warfarin and aspirin be taken together?",),
    practice_lesson="The summary names aspirin, not ibuprofen: Incorrect, with the wrong focus.",
    tagged_choice="0",
)

LIKERT = Protocol(
    name="likert",
    paired=False,
    choices=(
        Choice("1", "Very poor", "1"),
        Choice("2", "Poor", "2"),
        Choice("3", "Fair", "3"),
        Choice("4", "Good", "4"),
        Choice("5", "Very good", "5"),
    ),
    criteria={
        "fluency": "How grammatical and natural is its English?",
        "coherence": "How well does it read as one sensible question?",
        "informativeness": "How well does it keep what is needed to answer the patient?",
        "correctness": "How true is it to the message (drug, dose, negation, who is ill)?",
    },
    tags=(),
    instructions=(
        "You will see a patient's question and one short summary of it. Rate the summary on each "
        "criterion from 1 (very poor) to 5 (very good). Judge each criterion by itself."
    ),
    practice_summaries=GRADING.practice_summaries,
    practice_lesson=(
        "The summary is a well-formed question, so it is fluent. But it names aspirin, not "
        "ibuprofen, so its correctness is poor."
    ),
    dispute_gap=2,
)

PROTOCOLS = {protocol.name: protocol for protocol in (BEST_WORST, PREFERENCE, GRADING, LIKERT)}


def protocol_named(name: str) -> Protocol:
    """The protocol of that name."""
    if name not in PROTOCOLS:
        raise InputError(f"There is no protocol '{name}'; use {listing(PROTOCOLS)}.")
    return PROTOCOLS[name]
