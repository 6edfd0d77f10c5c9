"""What an owner may change in a study: its wording, name and open link; closing and deleting it."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass

from sqlalchemy.orm import Session

from human_eval.study.access import Links
from storage.database import deletion, studies
from storage.database.connection import Database
from storage.database.migrate import upgrade_backups
from storage.database.schema import Criterion, Study, now
from storage.errors import InputError, listing

MAX_NAME = 100
MAX_CRITERIA = 12


@dataclass(frozen=True)
class Wording:
    """A study's texts. Those that are None stay as they are."""

    criteria: Mapping[str, str] | None = None
    instructions: str | None = None
    consent: str | None = None
    background_question: str | None = None
    recruitment: str | None = None
    pay: str | None = None
    approval: str | None = None


def checked_name(name: str, what: str) -> str:
    """A name of one line, without the space around it."""
    name = " ".join(name.split())
    if not name or len(name) > MAX_NAME or not name.isprintable():
        raise InputError(f"Give the {what} a name of 1 to {MAX_NAME} printable characters.")
    return name


def parse_criteria(lines: Iterable[str]) -> dict[str, str]:
    """Criteria written as `name: the question to ask`."""
    parts = [line.partition(":") for line in lines if line.strip()]
    criteria = {checked_name(name, "criterion"): question.strip() for name, _, question in parts}
    if not 1 <= len({name.casefold() for name in criteria}) == len(parts) <= MAX_CRITERIA:
        raise InputError(f"Give 1 to {MAX_CRITERIA} different criteria, each as 'name: question'.")
    return criteria


def criteria_lines(criteria: Mapping[str, str]) -> str:
    """The text that `parse_criteria` reads."""
    return "\n".join(f"{name}: {question}" for name, question in criteria.items())


def criteria_of(study: Study) -> dict[str, str]:
    """Each criterion's name and question, in order."""
    return {criterion.name: criterion.description for criterion in study.criteria}


def reword(session: Session, study: Study, wording: Wording) -> None:
    """Change a study's texts. Criteria and instructions lock at the first rating."""
    texts = {key: text.strip() for key, text in asdict(wording).items() if isinstance(text, str)}
    criteria = list((wording.criteria or criteria_of(study)).items())
    new_criteria = criteria != list(criteria_of(study).items())
    new_instructions = texts.get("instructions", study.instructions) != study.instructions
    if (new_criteria or new_instructions) and studies.has_answers(session, study):
        raise InputError("Criteria and instructions lock at the first rating; make a new study.")
    if new_criteria:
        study.criteria = [Criterion(name=name, description=text) for name, text in criteria]
    for key, text in texts.items():
        setattr(study, key, text)


def edit_study(database: Database, name: str, wording: Wording) -> None:
    """Change the texts of the study of that name."""
    with database.writing() as session:
        study = studies.find_study(session, name)
        studies.lock(session, study)
        reword(session, study, wording)


def rename_study(database: Database, name: str, new_name: str) -> None:
    """Give a study another name. Its links stay as they are."""
    new_name = checked_name(new_name, "study")
    with database.writing() as session:
        study = studies.find_study(session, name)
        if new_name != study.name:
            studies.check_name_is_free(session, new_name)
            study.name = new_name


def delete_study(database: Database, name: str) -> list[str]:
    """Remove a study and every text of it from the database. Returns what the owner should know."""
    with database.writing() as session:
        study = studies.find_study(session, name)
        studies.lock(session, study)
        deletion.delete_rows(session, study)
    notices = [f"Deleted '{study.name}'."]
    if database.file is None:
        return [*notices, "PostgreSQL keeps deleted rows on disk until you run VACUUM FULL."]
    if not database.erase_deleted():
        notices.append("Its texts stay in the database's log until every program has closed it.")
    if copies := upgrade_backups(database.file):
        notices.append(f"Backups made at upgrades may still hold it: {listing(copies)}.")
    return notices


def set_closed(database: Database, name: str, closed: bool) -> None:
    """Stop taking ratings, from adjudicators too, or take them again."""
    with database.writing() as session:
        study = studies.find_study(session, name)
        if closed:
            study.closed_at, study.adjudicating = study.closed_at or now(), False
        else:
            check_takes_annotators(study)
            study.closed_at = None


def set_open_link(
    database: Database, links: Links, name: str, enabled: bool, completion_code: str = ""
) -> tuple[str | None, str]:
    """Switch the study's link for crowd platforms on or off. Returns it and the completion code."""
    with database.writing() as session:
        study = studies.find_study(session, name)
        check_takes_annotators(study)
        if not enabled:
            study.link_salt = study.link_hash = None
        elif study.link_hash is None:
            links.issue(study)
        elif links.open_link(study) is None:
            raise InputError(
                f"'{study.name}' has an open link that still works, but was made with another "
                "owner's secret and cannot be shown; end it first (--off) to make a new one."
            )
        study.completion_code = (
            completion_code.strip() or study.completion_code or secrets.token_hex(4).upper()
        )
        return links.open_link(study), study.completion_code


def check_takes_annotators(study: Study) -> None:
    """Imported ratings may have no texts to show."""
    if study.origin == "imported":
        raise InputError(f"'{study.name}' holds imported ratings and cannot be rated here.")
