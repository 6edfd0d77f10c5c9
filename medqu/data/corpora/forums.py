"""Real, long messages from two health forums (Nielsen 2017; MIT). Scraped: for measuring only."""

import json

from medqu.data.corpora.downloads import PublicFile
from medqu.data.pairs import Corpus, Pair

_SOURCE = "forums", "LasseRegin/medical-question-answer-data"
_COMMIT = "685c9168058f0d68335fdbf728d221afcc71d1a6"
_ICLINIQ = PublicFile(
    *_SOURCE,
    _COMMIT,
    "icliniqQAs.json",
    "1e0b082abf3c53d353d495998bfd10cb3cb9525435d9d80dee54a5ae6222c80b",
)
_EHEALTH = PublicFile(
    *_SOURCE,
    _COMMIT,
    "ehealthforumQAs.json",
    "d923f45966240ac449afc4d5e5f6c8ee7b4f27956ce0a6c729e8ea274bfdba8e",
)


def read_icliniq_sample() -> Corpus:
    """465 iCliniq messages, with the site's titles as their summaries. It has no splits."""
    records = json.loads(_ICLINIQ.fetch().read_bytes())
    pairs = [Pair(" ".join(r["question_text"].split()), r["question"].strip()) for r in records]
    return Corpus("summarization", {"all": pairs})


def read_ehealth_messages() -> list[str]:
    """171 eHealth Forum messages, which have no summaries."""
    return [record["question"].strip() for record in json.loads(_EHEALTH.fetch().read_bytes())]
