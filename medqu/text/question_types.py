"""What a short health question asks (its type) and what it asks about (its focus).

`TYPES` is the one table of question types. Training derives entailment pairs from its cues and
templates, and the search for answers reads from it which FAQs answer each type.
"""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class QuestionType:
    """One thing that can be asked about a condition or a drug."""

    faq_kinds: tuple[str, ...] = ()  # MedQuAD's names for the FAQs that answer it, best first
    cue: str = ""  # a regular expression for the keywords that signal this type
    templates: tuple[str, ...] = ()  # ways to ask it about any focus

    def occurs_in(self, text: str) -> bool:
        """Whether the text has one of this type's cue words."""
        return bool(self.cue and re.search(self.cue, text, re.IGNORECASE))


TYPES = {
    "information": QuestionType(
        ("information", "indication", "how effective is it"),
        r"information (on|about)",
        (
            "What is {}?",
            "What is (are) {} ?",
            "Do you have information about {}?",
            "Where can I learn about {}?",
        ),
    ),
    "treatment": QuestionType(
        ("treatment", "considerations"),
        r"treat|\bcur[ei]|therap|remed|manage",
        (
            "What are the treatments for {}?",
            "How is {} treated?",
            "Is there any treatment for {}?",
            "How might {} be treated?",
            "Is there a cure for {} ?",
            "What can be done for {}?",
        ),
    ),
    "causes": QuestionType(
        ("causes", "genetic changes", "susceptibility"),
        r"\bcause|\bwhy\b|reason",
        ("What causes {}?", "What are the causes of {} ?", "Why does {} occur?"),
    ),
    "symptoms": QuestionType(
        ("symptoms",),
        r"symptom|\bsigns?\b",
        ("What are the symptoms of {}?", "What are the signs and symptoms of {} ?"),
    ),
    "diagnosis": QuestionType(
        ("exams and tests",),
        r"diagnos(is|e\b|ing)|\b(is|are) .* diagnosed\b[,?]|\btest(s|ing)?\b",
        ("How is {} diagnosed?", "How to diagnose {} ?", "What are the tests for {}?"),
    ),
    "prevention": QuestionType(
        ("prevention",),
        r"prevent|avoid",
        ("How can {} be prevented?", "How to prevent {} ?", "Can I prevent {}?"),
    ),
    "inheritance": QuestionType(
        ("inheritance", "genetic changes"),
        r"inherit|heredit|\bpass(ed)? (it )?on",
        ("Is {} inherited?", "How is {} inherited ?", "Does {} run in families?"),
    ),
    "outlook": QuestionType(
        ("outlook",),
        r"prognos|outlook|expect|surviv|recover",
        ("What is the prognosis for {}?", "What is the outlook for {} ?"),
    ),
    "research": QuestionType(
        ("research",),
        r"research|\btrials?\b|\bstud(y|ies)\b|latest",
        ("What research is being done on {}?", "Are there clinical trials for {} ?"),
    ),
    "support": QuestionType(
        ("support groups",),
        r"speciali|physician|\bcent(er|re)s?\b",
        ("How can I find a specialist in {}?", "Which doctors specialize in {} ?"),
    ),
    "risk": QuestionType(
        ("susceptibility",),
        r"\brisks?\b",
        ("Who is at risk for {}?", "What are the risk factors for {} ?"),
    ),
    "frequency": QuestionType(
        ("frequency",),
        r"common|prevalen|\brare",
        ("How common is {}?", "How many people are affected by {} ?"),
    ),
    "complications": QuestionType(
        ("complications",), r"complicat", ("What are the complications of {}?",)
    ),
    "side_effects": QuestionType(
        ("side effects", "severe reaction", "important warning"),
        r"side.effect|adverse",
        ("What are the side effects of {}?", "What problems can {} cause ?"),
    ),
    "ingredients": QuestionType(
        (), r"ingredient|contain", ("What are the ingredients of {}?", "What does {} contain ?")
    ),
    "usage": QuestionType(
        ("usage", "dose"),
        r"\bdos(e|es|age|ing)\b",
        ("What is the dosage of {}?", "How much {} should I take ?"),
    ),
    "manufacturer": QuestionType(
        (), r"manufactur|\bmakes\b", ("Who makes {}?", "Who manufactures {} ?")
    ),
    "storage": QuestionType(
        ("storage and disposal",), r"\bstor(e|ed|age)\b|dispos", ("How should {} be stored?",)
    ),
    "precautions": QuestionType(
        ("precautions", "interactions with medications", "contraindication"),
        r"interact",
        ("Does {} interact with other medicines?",),
    ),
    "see_doctor": QuestionType(("when to contact a medical professional",)),
    "stages": QuestionType(("stages",)),
    "diet": QuestionType(("dietary", "interactions with foods", "considerations")),
    "indication": QuestionType(("indication", "how effective is it", "how does it work")),
    "brand_names": QuestionType(("brand names", "brand names of combination products")),
    "overdose": QuestionType(("emergency or overdose",)),
    "missed_dose": QuestionType(("forget a dose",)),
}
GENERAL = TYPES["information"]
CONDITION_TYPES = tuple(
    TYPES[name]
    for name in "treatment causes symptoms diagnosis prevention inheritance outlook research "
    "support risk frequency complications".split()
)
DRUG_TYPES = tuple(
    TYPES[name]
    for name in "side_effects ingredients usage manufacturer storage precautions".split()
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
