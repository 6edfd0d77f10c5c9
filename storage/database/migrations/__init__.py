"""Alembic migrations. A file in versions/ is named after its four-digit revision."""
