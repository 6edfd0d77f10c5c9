"""Language identification, by Compact Language Detector 2."""

import pycld2


def is_foreign(text: str) -> bool:
    """Whether a text is reliably in another language than English. If unsure, False."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    reliable, _, languages = pycld2.detect(printable.lower(), isPlainText=True)
    return bool(reliable) and languages[0][1] not in ("en", "un")
