"""Ratings collected elsewhere, or exported from here, stored as a study."""

from pathlib import Path

from human_eval.study.importing.columns import parse_mappings
from human_eval.study.importing.ratings import Options, Ratings, read_export, read_ratings
from human_eval.study.importing.storing import store_as_study, store_beside
from storage.database import studies
from storage.database.connection import Database
from storage.errors import InputError, counted, listing

__all__ = [
    "Options",
    "import_ratings",
    "parse_mappings",
    "read_export",
    "read_ratings",
    "store_ratings",
]


def import_ratings(
    database: Database, name: str, path: Path, skip_invalid: bool, options: Options | None = None
) -> list[str]:
    """Read a file of ratings and store it. Returns what the owner should know."""
    return store_ratings(database, name, read_ratings(path, options or Options(), skip_invalid))


def store_ratings(database: Database, name: str, ratings: Ratings) -> list[str]:
    """Store the ratings whole, or not at all. Only model judges' may join an existing study."""
    frame = ratings.frame
    notices = [*ratings.notices, *(change.notice for change in ratings.changes)]
    if judges := frame.loc[frame["by_model"], "rater"].unique().tolist():
        notices.append(f"Kept apart from people's ratings as model judges: {listing(judges)}.")
    with database.writing() as session:
        known = {study.name: study for study in studies.all_studies(session)}
        study = known.get(" ".join(name.split()))
        if study is None:
            store_as_study(session, name, ratings)
            return [*notices, f"Imported {counted(len(frame), 'rating')} as '{name}'."]
        if not frame["by_model"].all():
            raise InputError(
                f"A study named '{study.name}' exists; choose another name, or if a model gave "
                "these ratings, name it with --judge."
            )
        stored, changes = store_beside(session, study, ratings)
    added = f"Added {counted(stored, 'rating')} to '{study.name}'."
    return [*notices, *(change.notice for change in changes), added]
