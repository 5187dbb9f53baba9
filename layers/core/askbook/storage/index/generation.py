"""Reads one generation, whichever engine holds its points."""

import threading
import uuid
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from askbook.domain.chunks import Chunk
from askbook.domain.errors import BadSettings, DependencyFailed
from askbook.domain.index import Hit, IndexInfo, Scope, SparseVector, Vector, Wanted, dot
from askbook.runtime.batches import batches
from askbook.storage.index import format_1
from askbook.storage.index.manifest import Manifest
from askbook.storage.index.points import (
    DENSE,
    KEYWORDS,
    LABELS,
    MULTIVECTORS,
    QUESTIONS,
    TEXT_HASH,
    Conditions,
    Payload,
    PointQuery,
    Points,
    ScoredPoint,
    chunk_of,
    is_chunk,
    pooled,
)

_VECTORS_AT_ONCE = 256
_ROOM_FOR_TIES = 8
_REMEMBERED_CHUNKS = 3000
_FEWEST_PAGES = 30


class Generation:
    def __init__(self, manifest: Manifest, points: Points) -> None:
        self.info = manifest.info
        self.catalog = manifest.catalog
        self._points = points
        self._versions = {page.version for page in self.catalog.pages}
        self._locales = {page.locale for page in self.catalog.pages}
        counts = {QUESTIONS: self.info.question_count, LABELS: self.info.label_count}
        self._multivectors = [name for name, count in counts.items() if count]
        self._recent_pages: dict[str, list[Chunk]] = {}
        self._remembering = threading.Lock()

    def search(self, dense: Vector | None, keywords: SparseVector, scope: Scope, limit: int) -> list[Hit]:
        return self.search_together([(dense, keywords)], scope, limit)[0]

    def search_together(self, wanted: Sequence[Wanted], scope: Scope, limit: int) -> list[list[Hit]]:
        conditions = self._conditions(scope)
        legs = {
            (number, leg.using): leg
            for number, each in enumerate(wanted)
            for leg in self._legs(*each, limit + _ROOM_FOR_TIES)
        }
        if not legs or not all(conditions.values()):
            return [[] for _ in wanted]
        results = dict(zip(legs, self._points.query(pooled(list(legs.values())), conditions), strict=True))
        scores = {leg: {point.id: point.score for point in found} for leg, found in results.items()}
        kept = {point.id for found in results.values() for point in _best(found, limit)}
        read = {point.id: point for found in results.values() for point in _best(found, len(found)) if point.payload}
        chunks = {key: _whole_chunk(point.payload) for key, point in read.items() if key in kept}

        def hits(number: int) -> list[Hit]:
            dense, keywords, *others = (scores.get((number, name), {}) for name in (DENSE, KEYWORDS, QUESTIONS, LABELS))
            return [
                Hit(chunk, dense.get(key), keywords.get(key, 0.0), *(cosines.get(key) for cosines in others))
                for key, chunk in chunks.items()
            ]

        return [hits(number) for number in range(len(wanted))]

    def chunk(self, point_id: str) -> Chunk | None:
        try:
            valid_id = str(uuid.UUID(point_id))
        except ValueError:
            return None
        payload = self._points.payload(valid_id)
        return _whole_chunk(payload) if payload and is_chunk(payload) else None

    def page_chunks(self, page_ids: Sequence[str]) -> list[Chunk]:
        """Readers of one book meet the same pages again and again, so the latest are kept."""
        with self._remembering:
            pages = {page_id: self._recent_pages[page_id] for page_id in page_ids if page_id in self._recent_pages}
        pages |= self._read_pages([page_id for page_id in page_ids if page_id not in pages])
        with self._remembering:
            recent = {page_id: chunks for page_id, chunks in self._recent_pages.items() if page_id not in pages} | pages
            # A manual that is one huge page must not be read again for every passage.
            while len(recent) > _FEWEST_PAGES and sum(map(len, recent.values())) > _REMEMBERED_CHUNKS:
                del recent[next(iter(recent))]
            self._recent_pages = recent
        return [chunk for page_id in dict.fromkeys(page_ids) for chunk in pages.get(page_id, ())]

    def nearest_question(self, chunk: Chunk, dense: Vector) -> str | None:
        if not chunk.questions:
            return None
        vectors: Any = self._points.with_vectors([chunk.point_id], [QUESTIONS])[0].vectors[QUESTIONS]
        return max(zip(chunk.questions, vectors, strict=False), key=lambda pair: dot(pair[1], dense))[0]

    def text_hashes(self) -> dict[str, str]:
        """For each text that was embedded, the id of a point that has its vector."""
        stored = self._points.scroll({}, [TEXT_HASH, *MULTIVECTORS.values()])
        return {key: found.id for found in stored if TEXT_HASH in found.payload for key in _hashes(found.payload)}

    def vectors(self, point_ids: Collection[str]) -> Iterator[dict[str, Vector]]:
        """All the vectors of these points, by the hashes of their texts, a batch at a time."""
        for batch in batches(point_ids, _VECTORS_AT_ONCE):
            found: dict[str, Vector] = {}
            for point in self._points.with_vectors(batch, [DENSE, *self._multivectors]):
                stored: Any = point.vectors
                others = (vector for name in MULTIVECTORS for vector in stored.get(name, ()))
                found.update(zip(_hashes(point.payload), [stored[DENSE], *others], strict=True))
            yield found

    def _legs(self, dense: Vector | None, keywords: SparseVector, limit: int) -> Iterator[PointQuery]:
        if dense is not None:
            require_dimension(self.info, dense)
            yield PointQuery(DENSE, dense, limit)
            yield from (PointQuery(name, [dense], limit) for name in self._multivectors)
        if keywords:
            yield PointQuery(KEYWORDS, keywords, limit)

    def _read_pages(self, page_ids: list[str]) -> dict[str, list[Chunk]]:
        pages: dict[str, list[Chunk]] = {}
        payloads = (found.payload for found in self._points.scroll({"page_id": page_ids})) if page_ids else ()
        for chunk in sorted(map(_whole_chunk, filter(is_chunk, payloads)), key=lambda chunk: chunk.chunk_index):
            pages.setdefault(chunk.page_id, []).append(chunk)
        return {key: format_1.page(chunks) for key, chunks in pages.items()} if self.info.format == 1 else pages

    def _conditions(self, scope: Scope) -> Conditions:
        """A condition that every page meets is left out, as any filter slows a search."""
        conditions: dict[str, Sequence[str]] = {}
        if scope.page_ids is not None:
            conditions["page_id"] = scope.page_ids
        if scope.versions is not None and not self._versions.issubset(scope.versions):
            conditions["version"] = scope.versions
        if scope.locale is not None and self._locales != {scope.locale}:
            conditions["locale"] = [scope.locale]
        if scope.sources is not None:
            conditions["source"] = scope.sources
        return conditions


def require_dimension(info: IndexInfo, dense: Vector) -> None:
    if len(dense) != info.dimension:
        raise BadSettings(
            f"The index was built by {info.model}, with {info.dimension} dimensions, but the question was embedded "
            f"with {len(dense)}. Use that model, or run `askbook index SOURCE` with this one."
        )


def _best(points: Sequence[ScoredPoint], limit: int) -> list[ScoredPoint]:
    """The engine breaks a tie differently in each build, and two builds of a book must give the same answers."""
    return sorted(points, key=lambda point: (-round(point.score, 5), point.id))[:limit]


def _whole_chunk(payload: Payload) -> Chunk:
    try:
        return chunk_of(payload)
    except (KeyError, TypeError) as error:
        message = "The index gave a passage with fields missing. If this goes on, run `askbook index SOURCE` again."
        raise DependencyFailed("index", message) from error


def _hashes(payload: Payload) -> list[str]:
    return [payload[TEXT_HASH], *(key for field in MULTIVECTORS.values() for key in payload.get(field, ()))]
