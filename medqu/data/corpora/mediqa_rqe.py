"""MEDIQA 2019 question entailment. Ben Abacha, Shivade and Demner-Fushman, BioNLP 2019."""

from pathlib import Path
from xml.etree import ElementTree

from medqu.data.corpora.downloads import PublicFile
from medqu.data.pairs import Corpus, Pair

_FILES = {
    "train": (
        "TrainingSet-AMIA2016",
        "25d7bf2fcbaef29fb3adab6172ff8a29a1a3897c29b0f2ab1e0312fc046daa4e",
    ),
    "dev": (
        "ValidationSet-AMIA2016",
        "7f18815cfdcce499d2ae36f49c02b2e824491b54b3a52608e4c684573f2e3c59",
    ),
    "test": ("TestSet-wLabels", "7ad60e055579075fbe3c916809c6945e5a57c5a537f822981d691db37a2c750f"),
}


def read() -> Corpus:
    """8,588 clinicians' pairs to train on; 302 and 230 consumers' pairs as dev and test."""
    return Corpus("entailment", {split: _read_split(*file) for split, file in _FILES.items()})


def read_clinical() -> Corpus:
    """The 4,655 entailed training pairs: family doctors' questions, shortened (Ely et al. 2000)."""
    pairs = _read_split(*_FILES["train"])
    return Corpus("summarization", {"train": [pair for pair in pairs if pair.entails]})


def task_file(folder: str, path: str, sha256: str) -> Path:
    """A file of the shared task."""
    commit = "ae5d3826d6c841923b9db831159fef0f1b893593"
    return PublicFile(folder, "abachaa/MEDIQA2019", commit, path, sha256).fetch()


def _read_split(name: str, sha256: str) -> list[Pair]:
    file = task_file("mediqa-rqe", f"MEDIQA_Task2_RQE/MEDIQA2019-Task2-RQE-{name}.xml", sha256)
    return [
        Pair(
            pair.findtext("chq", "").strip(),
            pair.findtext("faq", "").strip(),
            pair.attrib["value"] == "true",
        )
        for pair in ElementTree.parse(file).iter("pair")
    ]
