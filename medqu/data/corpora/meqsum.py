"""MeQSum: 1,000 consumer health questions with experts' summaries.

Ben Abacha and Demner-Fushman, ACL 2019; CC BY 4.0.
"""

from medqu.data.corpora.downloads import PublicFile
from medqu.data.pairs import Corpus, Pair
from storage.tables.reading import read_table

WORKBOOK = PublicFile(
    "meqsum",
    "abachaa/MeQSum",
    "51e36cf65c12602333b6fdc3ae8ecf10430529f7",
    "MeQSum_ACL2019_BenAbacha_Demner-Fushman.xlsx",
    "abedd939d5014306ca576522416bf69103e85dc8fcf1668a4099e8b84a39eeea",
)


def read() -> Corpus:
    """The publishers train on the last 500 rows; dividing those 400/100 is our convention."""
    table = read_table(WORKBOOK.fetch(), ["CHQ", "Summary"])
    pairs = list(map(Pair, table["CHQ"], table["Summary"]))
    return Corpus(
        "summarization", {"test": pairs[:500], "train": pairs[500:900], "dev": pairs[900:]}
    )
