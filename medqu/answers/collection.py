"""Opening a collection of FAQs: MedQuAD or a clinic's own table. Each is indexed once."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from medqu.answers.index import FaqIndex
from medqu.cache import cached_folder
from medqu.data.corpora import medquad
from medqu.data.faqs import Faq, read_own_faqs
from medqu.progress import progress_bar

Advance = Callable[[float], None]  # called with shares of the work that add up to 1
_LAYOUT = 4  # raise it whenever the index's files or terms change
_TABLE_CAVEAT = "Answers are from this service's own FAQs, as they were last written."
_MEDQUAD_CAVEAT = (
    "Answers are from MedQuAD, a dated snapshot of US government health sites published in "
    "2019. Guidance may have changed and links may have moved."
)
_MEDQUAD_EXAMPLES = (
    "My sister has Marfan syndrome. Is it hereditary, and how is it treated?",
    "What causes kidney stones?",
    "How do I get rid of head lice?",
)


@dataclass(frozen=True)
class Collection:
    """An index, what a reader must know about its age, and some questions that it answers."""

    index: FaqIndex
    caveat: str
    examples: Sequence[str] = ()

    @property
    def has_ids(self) -> bool:
        return any(faq.id for faq in self.index.faqs)


def open_collection(faq: str | Path | None = None, advance: Advance | None = None) -> Collection:
    """The table at `faq`, or MedQuAD. `advance` reports progress if the index must be built."""
    if faq is None:
        folder = _index_folder(f"medquad-{medquad.ARCHIVE.commit[:12]}", _index_medquad, advance)
        return _medquad(folder)
    faqs = read_own_faqs(Path(faq))
    table, content = _digest(str(Path(faq).resolve())), _digest(repr(faqs))
    folder = _index_folder(f"{table}/{content}", lambda step: FaqIndex.build(faqs, step), advance)
    for older in folder.parent.iterdir():  # so that answers removed from the table do not linger
        if older.is_dir() and older != folder and not older.suffix:
            shutil.rmtree(older, ignore_errors=True)
    return Collection(FaqIndex.load(folder), _TABLE_CAVEAT, _examples(faqs))


@cache
def _medquad(folder: Path) -> Collection:
    return Collection(FaqIndex.load(folder), _MEDQUAD_CAVEAT, _MEDQUAD_EXAMPLES)


def _index_folder(name: str, build: Callable[[Advance], FaqIndex], advance: Advance | None) -> Path:
    def fill(folder: Path) -> None:
        if advance:
            build(advance).save(folder)
            return
        with progress_bar() as bar:
            task = bar.add_task("Indexing the FAQs (once)", total=100)
            build(lambda share: bar.advance(task, 100 * share)).save(folder)

    return cached_folder(f"faqs/{name}-{_LAYOUT}", fill)


def _index_medquad(advance: Advance) -> FaqIndex:
    faqs = medquad.read_searchable_faqs(lambda share: advance(0.1 * share))
    return FaqIndex.build(faqs, lambda share: advance(0.9 * share))


def _examples(faqs: Sequence[Faq]) -> list[str]:
    return list(dict.fromkeys(faq.question for faq in faqs))[: len(_MEDQUAD_EXAMPLES)]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
