"""What the shipped models write in place of a summary, rather than invent a question."""

NO_QUESTION = "This text asks no question."
NOT_ENGLISH = "This text is not in English."
NOTICES = (NO_QUESTION, NOT_ENGLISH)
