"""Telling a question about a sick animal, which an FAQ about people does not answer."""

import re

_ANIMAL = (
    r"(?:cat|kitten|dog|puppy|rabbit|hamster|guinea pig|ferret|rat|bird|parrot|parakeet|budgie|"
    r"chicken|hen|fish|goldfish|turtle|tortoise|snake|horse|pony|cow|goat|sheep|pig|pet)s?"
)
_PATIENT = re.compile(
    rf"\b(?:my|our) (?:\w+ )?{_ANIMAL} (?:has|have|had|is|are|was|keeps?|ate|seems?|won't|will)\b"
    rf"|\b(?:give|treat|feed) (?:my|our|a) {_ANIMAL}\b",
    re.IGNORECASE,
)
_PERSON_AT_RISK = re.compile(
    r"\b(?:bit|bites?|biting|bitten|scratched|catch|contagious|spread|allerg\w*|pregnan\w*|humans?|"
    r"people|bab(?:y|ies)|child\w*|kids?|son|daughter|(?:can|could|will|should) (?:i|we) get)\b"
    r"|\b(?:i|we)(?:['’](?:m|ve|re)| am| are| have| had| got| feel)\b",
    re.IGNORECASE,
)


def about_an_animal(question: str) -> bool:
    """In doubt the patient is taken to be a person."""
    return bool(_PATIENT.search(question)) and not _PERSON_AT_RISK.search(question)
