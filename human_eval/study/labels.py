"""Words with a fixed meaning in tables of ratings."""

ALL = "all"  # in place of a data set or a pair of systems: all of them together
IDENTICAL = "identical"  # the source of a rating that no person gave, as the summaries are the same
QUESTION = ["dataset", "item"]  # the columns that identify a question
