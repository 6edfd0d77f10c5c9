"""Opening a collection of FAQs: MedQuAD, indexed once and cached, or a clinic's own table."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from medqu.answers.index import FaqIndex
from medqu.cache import cached_folder
from medqu.data.corpora import medquad
from medqu.data.faqs import read_own_faqs
from medqu.progress import progress_bar

_LAYOUT = 3  # raise it whenever the index's files or terms change


@dataclass(frozen=True)
class Collection:
    """An index, and what a reader must know about its age."""

    index: FaqIndex
    caveat: str
    people_only: bool = False


def open_collection(faq: str | Path | None = None) -> Collection:
    """A user's table is indexed in memory each time, and copied nowhere."""
    if faq is not None:
        caveat = f"Answers are from {Path(faq).name}, as of when that file was written."
        return Collection(FaqIndex.build(read_own_faqs(Path(faq))), caveat)
    return _medquad()


@cache
def _medquad() -> Collection:
    folder = cached_folder(f"faqs/medquad-{medquad.ARCHIVE.commit[:12]}-{_LAYOUT}", _index_medquad)
    caveat = (
        "Answers are from MedQuAD, a dated snapshot of US government health sites published in "
        "2019. Guidance may have changed and links may have moved."
    )
    return Collection(FaqIndex.load(folder), caveat, people_only=True)


def _index_medquad(folder: Path) -> None:
    with progress_bar() as bar:
        task = bar.add_task("Indexing MedQuAD (once)", total=100)
        faqs = medquad.read_faqs(lambda share: bar.advance(task, 25 * share))
        FaqIndex.build(faqs, lambda share: bar.advance(task, 70 * share)).save(folder)
