"""One generation of the index, as the pipeline reads it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import fsum
from operator import mul
from typing import Protocol

from askbook.domain.book import Languages, PageKind
from askbook.domain.chunks import Chunk, page_path
from askbook.domain.messages import Translations
from askbook.domain.project import Project

Vector = Sequence[float]
SparseVector = Mapping[int, float]


def dot(first: Vector, second: Vector) -> float:
    """The cosine, for vectors of unit length."""
    return fsum(map(mul, first, second))


@dataclass(frozen=True, slots=True)
class IndexInfo:
    """What built a generation."""

    format: int
    generation: str
    created_at: str
    embedder: str  # "local" or "cohere"
    model: str
    dimension: int
    chunker: str
    analyser: str
    title: str
    site_url: str
    page_count: int
    chunk_count: int
    default_locale: str = "en"
    latest_versions: tuple[str, ...] = ()
    read_only: bool = False  # a collection that askbook did not build: dense search only
    question_count: int = 0  # of the expansions
    multilingual_model: str = ""  # for the non-English locales, if `model` embedded only the English ones
    label_count: int = 0  # of the list items and table rows whose labels have vectors


@dataclass(frozen=True, slots=True)
class PageEntry:
    page_id: str
    url: str
    title: str
    label: str = ""
    chapter: str = ""
    version: str = ""
    locale: str = ""
    digest: str = ""  # changes when the page's chunks do
    # These are as on `Page`, and are empty in an index that did not record them.
    language: str = ""
    kind: PageKind = ""
    docs_id: str = ""
    latest: bool = False
    source: str = ""
    group: str = ""
    file: str = ""
    date: str = ""


@dataclass(frozen=True)
class Catalog:
    pages: tuple[PageEntry, ...]  # in reading order
    term_counts: Mapping[str, int]  # chunks that hold each keyword; empty for a read-only collection
    translations: Translations = field(default_factory=Translations)
    project: Project = field(default_factory=Project)

    @cached_property
    def by_id(self) -> Mapping[str, PageEntry]:
        return {page.page_id: page for page in self.pages}

    @cached_property
    def by_path(self) -> Mapping[str, Sequence[PageEntry]]:
        """Two sources may have a page at the same path."""
        pages: dict[str, list[PageEntry]] = {}
        for page in self.pages:
            pages.setdefault(page_path(page.url), []).append(page)
        return pages

    @cached_property
    def versions(self) -> frozenset[str]:
        return frozenset(page.version for page in self.pages if page.version)

    @cached_property
    def latest_by_docs_id(self) -> Mapping[str, str]:
        """The latest version of each docs plugin that has versions."""
        return {page.docs_id: page.version for page in self.pages if page.latest and page.version}

    @cached_property
    def locales(self) -> frozenset[str]:
        return frozenset(page.locale for page in self.pages)

    @cached_property
    def languages(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(page.language for page in self.pages if page.language))

    @cached_property
    def needs(self) -> Languages:
        return Languages.of((page.locale, page.language) for page in self.pages)

    @cached_property
    def language_by_locale(self) -> Mapping[str, str]:
        """The language of most of each locale's pages. A locale with few translations has the original's."""
        counts = Counter((page.locale, page.language) for page in self.pages if page.language)
        return dict(pair for pair, _ in reversed(counts.most_common()))

    @cached_property
    def letters(self) -> frozenset[str]:
        return frozenset("".join(self.term_counts))


@dataclass(frozen=True, slots=True)
class Scope:
    """The part of the book to search. `None` sets no limit."""

    page_ids: tuple[str, ...] | None = None
    versions: tuple[str, ...] | None = None
    locale: str | None = None
    sources: tuple[str, ...] | None = None


@dataclass(frozen=True, slots=True)
class Hit:
    chunk: Chunk
    cosine: float | None  # None when there was no query vector
    keyword: float  # the dot product with the chunk's keyword vector
    question_cosine: float | None = None  # of the nearest of its expansions, if it has any
    label_cosine: float | None = None  # of the nearest label of an item or a row, if it has any


Wanted = tuple[Vector | None, SparseVector]  # what one search looks for


class Index(Protocol):
    """Never changes, and is safe to share between threads."""

    @property
    def info(self) -> IndexInfo: ...

    @property
    def catalog(self) -> Catalog: ...

    def search(self, dense: Vector | None, keywords: SparseVector, scope: Scope, limit: int) -> list[Hit]:
        """The best `limit` chunks by cosine, by keywords and by their expansions, once each, with all their scores."""
        ...

    def search_together(self, wanted: Sequence[Wanted], scope: Scope, limit: int) -> list[list[Hit]]:
        """As `search` for each, but each also scores the chunks that the others find."""
        ...

    def chunk(self, point_id: str) -> Chunk | None: ...

    def page_chunks(self, page_ids: Sequence[str]) -> list[Chunk]:
        """Every chunk of these pages, in the order of `page_ids` and then of the page."""
        ...

    def nearest_question(self, chunk: Chunk, dense: Vector) -> str | None:
        """The one of its expansions that gave a chunk its `question_cosine`."""
        ...
