"""What a short question asks for, in terms of MedQuAD's question types."""

import re
from dataclasses import dataclass

# Words that ask for something, and the question types that supply it.
_CUES = {
    r"treat|\bcur(e|ed|able)\b|therap|remed|manage|\bhelp|get rid|reliev|alternatives?\b|options": (
        "treatment",
        "considerations",
    ),
    r"\bcaus|\bwhy\b|reason": ("causes", "genetic changes"),
    r"symptom|\bsigns?\b": ("symptoms",),
    r"diagnos|\btest|screen": ("exams and tests",),
    r"prevent|avoid|contagious|spread": ("prevention",),
    r"inherit|heredit|genetic|pass(ed)? (on|down)|run in famil": ("inheritance", "genetic changes"),
    r"prognos|outlook|expectan|surviv|recover|go away|\bheal\b|fatal|come back": ("outlook",),
    r"research|\btrials?\b": ("research",),
    r"at risk|risk factor": ("susceptibility",),
    r"how (common|rare|many people)|prevalen": ("frequency",),
    r"complicat|lead to": ("complications",),
    r"\bstages?\b": ("stages",),
    r"support": ("support groups",),
    r"see a doctor|call (a|the) doctor|emergency": ("when to contact a medical professional",),
    r"side.effect|adverse|reaction|^(can|could|does|do) .* cause": (
        "side effects",
        "severe reaction",
    ),
    r"\bdos(e|age|ing)|how (much|often|long .* take|to (take|use))|\bstop|taper|when .* take": (
        "usage",
        "dose",
    ),
    r"interact|together|combin|same time|(take|taken|use|used|taking)\b.* (with|while)\b": (
        "interactions with medications",
        "precautions",
    ),
    r"\bsafe|pregnan|breastfe|allerg|alcohol|contraindic": ("precautions", "contraindication"),
    r"\bstor(e|ed|age|ing)\b|dispos|expir|refrigerat": ("storage and disposal",),
    r"overdos|too much": ("emergency or overdose",),
    r"forg[eo]t|miss(ed|ing)? (a|my|one)": ("forget a dose",),
    r"\bdiet|\bfoods?\b|\beat\b": ("dietary", "interactions with foods"),
    r"brand|generic": ("brand names",),
    r"used for|uses of|prescribed|indicat|^(is|does|can) .* (treat|help|work)": (
        "indication",
        "how effective is it",
    ),
}
GENERAL = ("information", "indication", "how effective is it")
_NEXT_QUESTION = re.compile(
    r"\?\s+|[,;]?\s+and\s+(?=(?:what|how|where|when|why|who|which|is|are|can|could|does|do|should"
    r"|will)\b)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Need:
    """One thing that is asked: the clause that asks it, and the types of FAQ that supply it."""

    clause: str
    kinds: tuple[str, ...]


def needs_of(question: str) -> list[Need]:
    """A two-part question has two needs, and so has "the causes and treatment of X"."""
    needs = []
    for clause in filter(str.strip, _NEXT_QUESTION.split(question)):
        asked = [kinds for cue, kinds in _CUES.items() if re.search(cue, clause, re.IGNORECASE)]
        needs += [Need(clause, kinds) for kinds in asked or [()]]
    return needs
