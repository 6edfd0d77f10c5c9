"""What a short health question asks (its type) and what it asks about (its focus)."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class QuestionType:
    """Words that show a question to be of this type, and ways to ask it about any focus."""

    cue: str
    templates: tuple[str, ...]

    def occurs_in(self, text: str) -> bool:
        return re.search(self.cue, text, re.IGNORECASE) is not None


def _type(cue: str, templates: str) -> QuestionType:
    return QuestionType(cue, tuple(templates.split("|")))


GENERAL = _type(
    r"information (on|about)",
    "What is {}?|What is (are) {} ?|Do you have information about {}?|Where can I learn about {}?",
)
CONDITION_TYPES = (
    _type(
        r"treat|\bcur[ei]|therap|remed|manage",
        "What are the treatments for {}?|How is {} treated?|Is there any treatment for {}?"
        "|How might {} be treated?|Is there a cure for {} ?|What can be done for {}?",
    ),
    _type(
        r"\bcause|\bwhy\b|reason", "What causes {}?|What are the causes of {} ?|Why does {} occur?"
    ),
    _type(
        r"symptom|\bsigns?\b",
        "What are the symptoms of {}?|What are the signs and symptoms of {} ?",
    ),
    _type(
        r"diagnos(is|e\b|ing)|\b(is|are) .* diagnosed\b[,?]|\btest(s|ing)?\b",
        "How is {} diagnosed?|How to diagnose {} ?|What are the tests for {}?",
    ),
    _type(r"prevent|avoid", "How can {} be prevented?|How to prevent {} ?|Can I prevent {}?"),
    _type(
        r"inherit|heredit|\bpass(ed)? (it )?on",
        "Is {} inherited?|How is {} inherited ?|Does {} run in families?",
    ),
    _type(
        r"prognos|outlook|expect|surviv|recover",
        "What is the prognosis for {}?|What is the outlook for {} ?",
    ),
    _type(
        r"research|\btrials?\b|\bstud(y|ies)\b|latest",
        "What research is being done on {}?|Are there clinical trials for {} ?",
    ),
    _type(
        r"speciali|physician|\bcent(er|re)s?\b",
        "How can I find a specialist in {}?|Which doctors specialize in {} ?",
    ),
    _type(r"\brisks?\b", "Who is at risk for {}?|What are the risk factors for {} ?"),
    _type(r"common|prevalen|\brare", "How common is {}?|How many people are affected by {} ?"),
    _type(r"complicat", "What are the complications of {}?"),
)
DRUG_TYPES = (
    _type(r"side.effect|adverse", "What are the side effects of {}?|What problems can {} cause ?"),
    _type(r"ingredient|contain", "What are the ingredients of {}?|What does {} contain ?"),
    _type(r"\bdos(e|es|age|ing)\b", "What is the dosage of {}?|How much {} should I take ?"),
    _type(r"manufactur|\bmakes\b", "Who makes {}?|Who manufactures {} ?"),
    _type(r"\bstor(e|ed|age)\b|dispos", "How should {} be stored?"),
    _type(r"interact", "Does {} interact with other medicines?"),
)

_BEFORE_FOCUS = (
    r"(?:(?:treatments?|options|cure|causes?|symptoms|prognosis|diagnosis|information|research|"
    r"patterns?|testing|tests?|complications?|side effects|ingredients|dosage|help|specialize)"
    r"(?: are)?(?: available)? (?:for|of|on|about|in)|^what causes|^how (?:is|are)|^who makes|"
    r"^who manufactures) "
)
_AFTER_FOCUS = (
    r"(?:[,?;]|$| and (?:what|how|where|when|who|is|are|can|does|do|its|treatments?)\b"
    r"| including| diagnosed| treated| inherited)"
)
_FOCUS = re.compile(f"{_BEFORE_FOCUS}(.+?){_AFTER_FOCUS}", re.IGNORECASE)
_NO_FOCUS = re.compile(
    r"\b(it|them|and treatments?|treatments? for|testing)\b|^and ", re.IGNORECASE
)


def focus_of(summary: str) -> str | None:
    """The condition or drug of a summary that has one of the usual forms."""
    match = _FOCUS.search(" ".join(summary.split()))
    if match is None or _NO_FOCUS.search(match[1]) or len(match[1].split()) > 7:
        return None
    return match[1].strip()
