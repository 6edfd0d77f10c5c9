"""MedQuAD: FAQs from NIH websites.

Ben Abacha and Demner-Fushman, BMC Bioinformatics 2019; CC BY 4.0.
"""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from xml.etree import ElementTree

from medqu.data.corpora.downloads import PublicArchive
from medqu.data.faqs import Faq

ARCHIVE = PublicArchive(
    "medquad",
    "abachaa/MedQuAD",
    "577bd37b96c02d1833b2c9eed2de9f96964e96cb",
    "MedQuAD-577bd37b96c02d1833b2c9eed2de9f96964e96cb.zip",
    "857051bc833e26757fd03a1c4dcf661524ed01b665b9d680764cd83a80428c0f",
)
_SOURCES = {
    "ADAM": "MedlinePlus Medical Encyclopedia",
    "CancerGov": "National Cancer Institute",
    "CDC": "Centers for Disease Control and Prevention",
    "GARD": "Genetic and Rare Diseases Information Center",
    "GHR": "Genetics Home Reference",
    "MPlusDrugs": "MedlinePlus Drugs",
    "MPlusHealthTopics": "MedlinePlus Health Topics",
    "MPlusHerbsSupplements": "MedlinePlus Herbs and Supplements",
    "NHLBI": "National Heart, Lung, and Blood Institute",
    "NIDDK": "National Institute of Diabetes and Digestive and Kidney Diseases",
    "NIHSeniorHealth": "NIHSeniorHealth",
    "NINDS": "National Institute of Neurological Disorders and Stroke",
}
_LIST_OF_LINKS = "These resources address the diagnosis or management"


def read_faqs(advance: Callable[[float], None] = lambda share: None) -> list[Faq]:
    """Every FAQ, including those with only a link. The archive's judged answers are not read."""
    faqs: list[Faq] = []
    with zipfile.ZipFile(ARCHIVE.fetch()) as archive:
        names = sorted(name for name in archive.namelist() if name.endswith(".xml"))
        for name in names:
            faqs += _document(PurePosixPath(name).stem, archive.read(name))
            advance(1 / len(names))
    return faqs


def read_searchable_faqs(advance: Callable[[float], None] = lambda share: None) -> list[Faq]:
    """Every FAQ, with only a link for the 1,085 answers that just list other pages' titles."""
    return [
        replace(faq, answer="") if faq.answer.startswith(_LIST_OF_LINKS) else faq
        for faq in read_faqs(advance)
    ]


def read_judgements() -> dict[int, dict[str, int]]:
    """For each LiveQA question by number, the grade (0 to 3) of each judged FAQ by id."""
    with zipfile.ZipFile(ARCHIVE.fetch()) as archive:
        inner = archive.read(next(name for name in archive.namelist() if name.endswith(".zip")))
    with zipfile.ZipFile(io.BytesIO(inner)) as judged:
        name = next(n for n in judged.namelist() if PurePosixPath(n).name.startswith("All-qrels"))
        lines = judged.read(name).decode().splitlines()
    grades: dict[int, dict[str, int]] = {}
    for number, grade, file in map(str.split, lines):
        # An answer that was judged twice keeps its higher grade.
        by_faq, key = grades.setdefault(int(number), {}), file.removesuffix(".txt")
        by_faq[key] = max(int(grade[0]) - 1, by_faq.get(key, 0))
    return grades


def _document(number: str, content: bytes) -> Iterator[Faq]:
    root = ElementTree.fromstring(content)
    for element in root.iter():  # a few files spell their tags differently
        element.tag = element.tag.lower().removeprefix("doctitle-").removeprefix("qa")
    source = root.get("source") or root.attrib["corpus"]
    named = [element.text or "" for tag in ("focus", "synonym") for element in root.iter(tag)]
    names = tuple(name.strip() for name in named if name.strip())
    # A few documents have no focus, and questions with a gap in its place.
    unfocused = not (named and named[0].strip())
    names = names or (PurePosixPath(root.get("url", "")).stem.replace("_", " "),)
    # The published judgements number the sections by position, not by `pid`.
    for section, pair in enumerate(root.iter("pair"), start=1):
        question = pair.find("question")
        if question is not None and question.text:
            text = question.text.strip()
            yield Faq(
                re.sub(r"( +\?)+$", f" {names[0]} ?", text) if unfocused else text,
                pair.findtext("answer", "").strip(),
                root.get("url", ""),
                _SOURCES[source],
                names,
                question.get("qtype", ""),
                f"{source.replace('Supplements', 'Suppls')}_{number}_Sec{section}",
            )
