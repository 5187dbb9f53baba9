"""A book turned into what a generation stores."""

import hashlib
import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain
from typing import IO, Any, NamedTuple

from askbook.domain.book import Book, Page
from askbook.domain.chunks import Chunk, page_id_of, page_path
from askbook.domain.index import Catalog, IndexInfo, PageEntry, Vector
from askbook.domain.models import Embedder
from askbook.ingest.chunking import CHUNKER, chunk_page
from askbook.storage.index.manifest import FORMAT, Manifest, new_generation
from askbook.storage.index.points import DENSE, LABELS, QUESTIONS, Point, chunk_point
from askbook.text.keywords import analyser_name, chunk_terms, document_vector
from askbook.text.lines import entry_labels
from askbook.text.passages import model_text


class Embedders(NamedTuple):
    main: Embedder
    multilingual: Embedder | None = None  # for the locales in other languages, if `main` knows only English


class _Passage(NamedTuple):
    chunk: Chunk
    texts: dict[str, dict[str, str]]  # what is embedded for each named vector, by its hash
    terms: list[str]


class Contents:
    """Cuts the book once, and keeps the passages in `spool`, a temporary file, so that memory need not hold them."""

    def __init__(self, book: Book, entries: tuple[PageEntry, ...], embedders: Embedders, spool: IO[bytes]) -> None:
        self.text_hashes: list[str] = []  # one for each chunk
        self.question_hashes: list[str] = []  # one for each expansion
        self.label_hashes: list[str] = []  # one for each label of an item or a row
        self._origin = origin(book, embedders)
        self._embedders, self._other_locales = embedders, book.needs.other
        self._entries = entries
        self._translations, self._project = book.translations, book.project
        self._spool = spool
        self._term_counts: Counter[str] = Counter()
        self._length = 0
        for page in book.pages:
            embedder = self._embedder_for(page.locale)
            # An untranslated page is embedded by both models, so the model's name goes into its hash.
            salt = "" if embedder is embedders.main else embedder.model
            passages = [_passage(chunk, page, salt) for chunk in chunk_page(page, embedder, book.expansions)]
            pickle.dump(passages, spool)
            for passage in passages:
                self.text_hashes += passage.texts[DENSE]
                self.question_hashes += passage.texts[QUESTIONS]
                self.label_hashes += passage.texts[LABELS]
                self._term_counts.update(set(passage.terms))
                self._length += len(passage.terms)

    def texts(self, text_hashes: Iterable[str], embedder: Embedder) -> Iterator[tuple[str, str]]:
        """Yields each of these hashes once, with its text, if `embedder` is the model for it."""
        wanted = set(text_hashes)
        for passage in chain.from_iterable(self._pages() if wanted else ()):
            if self._embedder_for(passage.chunk.locale) is embedder:
                for texts in passage.texts.values():
                    yield from ((key, text) for key, text in texts.items() if key in wanted)
                    wanted.difference_update(texts)

    def manifest(self, dimension: int) -> Manifest:
        now = datetime.now(UTC)
        info = IndexInfo(
            generation=new_generation(now),
            created_at=now.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            dimension=dimension,
            page_count=len(self._entries),
            chunk_count=len(self.text_hashes),
            question_count=len(self.question_hashes),
            label_count=len(self.label_hashes),
            **self._origin,
        )
        term_counts = dict(sorted(self._term_counts.items()))
        return Manifest(info, Catalog(self._entries, term_counts, self._translations, self._project))

    def points(self, info: IndexInfo, vector_of: Callable[[str], Vector]) -> Iterator[Point]:
        chunk_length = self._length / info.chunk_count
        for passages in self._pages():
            for chunk, texts, terms in passages:
                vectors = {name: {key: vector_of(key) for key in hashes} for name, hashes in texts.items()}
                yield chunk_point(chunk, info, vectors, document_vector(terms, chunk_length))

    def _embedder_for(self, locale: str) -> Embedder:
        return (locale in self._other_locales and self._embedders.multilingual) or self._embedders.main

    def _pages(self) -> Iterator[list[_Passage]]:
        self._spool.seek(0)
        return (pickle.load(self._spool) for _ in self._entries)


def origin(book: Book, embedders: Embedders) -> dict[str, Any]:
    """The fields of `IndexInfo` that are known before any page is cut."""
    return {
        "format": FORMAT,
        "embedder": embedders.main.provider,
        "model": embedders.main.model,
        "multilingual_model": embedders.multilingual.model if embedders.multilingual else "",
        "chunker": CHUNKER,
        "analyser": analyser_name(book.pages),
        "title": book.title,
        "site_url": book.site_url,
        "default_locale": book.default_locale,
        "latest_versions": book.latest_versions,
    }


def page_entry(page: Page) -> PageEntry:
    """The digest is of the page as read, so that a change is seen without cutting it into chunks."""
    described = f"{CHUNKER} {replace(page, url=page_path(page.url))!a}"
    digest = hashlib.sha256(described.encode()).hexdigest()[:16]
    return PageEntry(
        page_id=page_id_of(page.url, page.source),
        url=page.url,
        title=page.title,
        label=page.label,
        chapter=page.chapter,
        version=page.version,
        locale=page.locale,
        digest=digest,
        language=page.language,
        kind=page.kind,
        docs_id=page.docs_id,
        latest=page.latest,
        source=page.source,
        group=page.group,
        file=page.file,
        date=page.date,
    )


def _passage(chunk: Chunk, page: Page, salt: str) -> _Passage:
    def by_hash(texts: Iterable[str]) -> dict[str, str]:
        return {hashlib.sha256((salt + text).encode("utf-8", "replace")).hexdigest()[:32]: text for text in texts}

    texts = {DENSE: [model_text(chunk)], QUESTIONS: chunk.questions, LABELS: entry_labels(chunk.blocks)}
    return _Passage(chunk, {name: by_hash(each) for name, each in texts.items()}, chunk_terms(chunk, page))
