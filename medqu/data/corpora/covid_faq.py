"""A real FAQ table on COVID-19, and people's rewordings of 92 of its questions.

deepset 2020; Apache 2.0.
"""

from dataclasses import replace

import pandas as pd

from medqu.data.corpora.downloads import PublicFile
from medqu.data.faqs import Faq, read_own_faqs

_REPOSITORY, _COMMIT = "deepset-ai/COVID-QA", "fb2eb5e249618457e5359806601086c635c8eb8f"
_TABLE = PublicFile(
    "covid-faq",
    _REPOSITORY,
    _COMMIT,
    "data/faqs/faq_covidbert.csv",
    "ba7e37cada23dc63fbdb7af7b0c9245773b65f3e3bb0d9fec45cc7bfa057b389",
)
_PAIRS = PublicFile(
    "covid-faq",
    _REPOSITORY,
    _COMMIT,
    "data/eval_question_similarity_en.csv",
    "d05db6d394aa6f97e122e97144867d4f67d0234e16f11030e1a84751b92e6ce1",
)
_SPLITS = ("train", "test", "dev", "test")  # assigned to the reworded FAQs in rotation


def read_faqs() -> list[Faq]:
    """The table's 213 rows. An FAQ's id is its question, which a few rows share."""
    return [replace(faq, id=faq.question) for faq in read_own_faqs(_TABLE.fetch())]


def read_reworded_faqs() -> list[Faq]:
    """The 92 FAQs that have rewordings. Many of the other FAQs duplicate one of these."""
    reworded = {faq_id for split in set(_SPLITS) for _, faq_id in read_rewordings(split)}
    return list({faq.id: faq for faq in read_faqs() if faq.id in reworded}.values())


def read_rewordings(split: str) -> list[tuple[str, str]]:
    """Each rewording with its FAQ's id. All those of one FAQ are in one split."""
    pairs = pd.read_csv(_PAIRS.fetch()).query("similar == 1")
    ids = pairs["question_1"].str.strip()
    chosen = [_SPLITS[number % len(_SPLITS)] == split for number in pd.factorize(ids)[0]]
    return list(zip(pairs["question_2"][chosen].str.strip(), ids[chosen], strict=True))
