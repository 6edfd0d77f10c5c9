"""The study database: schema, queries, migrations and backup."""
