"""Fixed sentences that are shown in place of a summary, or beside one."""

NO_QUESTION = "This text asks no question."
NOT_ENGLISH = "This text is not in English."
NOTICES = (NO_QUESTION, NOT_ENGLISH)

EMERGENCY_ADVICE = (
    "This may be an emergency. Call your local emergency number (911, 112 or 999) or go to an "
    "emergency department now. Do not wait for a reply."
)
CRISIS_ADVICE = (
    "Please get help now; you do not have to face this alone. Call or text a crisis line (988 in "
    "the US and Canada; findahelpline.com lists others). If anyone is in danger, is hurt or has "
    "taken something, call your local emergency number."
)
DOUBTFUL_SUMMARY = "This summary may not ask what the patient asked; read the message itself."
