"""The points of a generation, in the terms that both engines share.

A chunk's point has a dense and a keyword vector, and a multivector each for any expansions and entries' labels.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, NamedTuple, Protocol

from askbook.domain.book import Block
from askbook.domain.chunks import Chunk, Step
from askbook.domain.index import IndexInfo, SparseVector, Vector
from askbook.storage.index import format_1

DENSE = "dense"
QUESTIONS = "questions"
LABELS = "labels"
KEYWORDS = "keywords"
FILTERED_KEYS = ("page_id", "version", "locale", "source")
POINT_ID = "#id"  # in conditions on a server, the point's own id
TEXT_HASH = "text_hash"  # of the text that was embedded
MULTIVECTORS = {QUESTIONS: "question_hashes", LABELS: "label_hashes"}  # with the field that has their texts' hashes

AnyVector = Vector | Sequence[Vector] | SparseVector
Payload = dict[str, Any]
Conditions = Mapping[str, Sequence[str]]  # each key must have one of its values


class Point(NamedTuple):
    id: str
    vectors: Mapping[str, AnyVector]
    payload: Payload


class ScoredPoint(NamedTuple):
    id: str
    payload: Payload
    score: float = 0.0


@dataclass(frozen=True, slots=True)
class PointQuery:
    using: str | None  # None for a collection's one unnamed vector
    vector: AnyVector
    limit: int
    among: tuple["PointQuery", ...] = ()  # scores only what these find
    with_payload: bool = False


class Points(Protocol):
    def query(self, searches: Sequence[PointQuery], conditions: Conditions) -> list[list[ScoredPoint]]: ...

    def scroll(self, conditions: Conditions, fields: list[str] | None = None) -> Iterator[ScoredPoint]: ...

    def payload(self, point_id: str) -> Payload | None: ...

    def with_vectors(self, point_ids: Sequence[str], names: Sequence[str]) -> list[Point]: ...


def pooled(searches: Sequence[PointQuery]) -> list[PointQuery]:
    """Each scores what any of them finds, and the payloads come with the first.

    A keyword search leaves out what has none of its words, so with no search by meaning each brings its payloads.
    """
    by_meaning = searches[0].using != KEYWORDS
    among, limit = tuple(searches) if len(searches) > 1 else (), sum(search.limit for search in searches)
    return [
        replace(search, limit=limit, among=among, with_payload=place == 0 or not by_meaning)
        for place, search in enumerate(searches)
    ]


def chunk_point(
    chunk: Chunk, info: IndexInfo, vectors: Mapping[str, Mapping[str, Vector]], keywords: SparseVector
) -> Point:
    """`vectors` has those of each name by the hashes of their texts."""
    [(text_hash, dense)] = vectors[DENSE].items()
    others = {name: vectors[name] for name in MULTIVECTORS if vectors.get(name)}
    payload = {
        "chunk_id": chunk.chunk_id,
        "model": info.model,
        "created_at": info.created_at,
        "source_url": chunk.source_url,
        "content": chunk.content,
        "title": chunk.title,
        "headings": list(chunk.headings),
        "page_id": chunk.page_id,
        "chunk_index": chunk.chunk_index,
        "version": chunk.version,
        "locale": chunk.locale,
        "chapter": chunk.chapter,
        "continues": chunk.continues,
        "notice": chunk.notice,
        "language": chunk.language,
        "source": chunk.source,
        "group": chunk.group,
        "page_number": chunk.page_number,
        "blocks": [_stored(block) for block in chunk.blocks],
        "step": chunk.step and asdict(chunk.step),
        "questions": list(chunk.questions),
        TEXT_HASH: text_hash,
        **{MULTIVECTORS[name]: list(by_hash) for name, by_hash in others.items()},
    }
    multivectors = {name: list(by_hash.values()) for name, by_hash in others.items()}
    return Point(chunk.point_id, {DENSE: dense, KEYWORDS: keywords, **multivectors}, payload)


def _stored(block: Block) -> Payload:
    """Without the fields that have their default, which most have."""
    return {field.name: value for field in fields(block) if (value := getattr(block, field.name)) != field.default}


def listed(vector: Vector | Sequence[Vector]) -> list[Any]:
    """As plain lists of floats, which is what both engines take."""
    rows: Any = vector
    return list(map(listed if isinstance(rows[0], Sequence) else float, rows))


def point_count(info: IndexInfo) -> int:
    """On a server, where the manifest is a point too."""
    return info.chunk_count + 1 + (format_1.page_points(info) if info.format == 1 else 0)


def is_chunk(payload: Payload) -> bool:
    return "chunk_id" in payload


def chunk_of(payload: Payload) -> Chunk:
    payload = payload if "blocks" in payload else format_1.payload(payload)
    step = payload["step"]
    return Chunk(
        chunk_id=payload["chunk_id"],
        content=payload["content"],
        source_url=payload["source_url"],
        title=payload["title"],
        headings=tuple(payload["headings"]),
        page_id=payload["page_id"],
        chunk_index=payload["chunk_index"],
        version=payload["version"],
        locale=payload["locale"],
        chapter=payload["chapter"],
        continues=payload["continues"],
        notice=payload["notice"],
        language=payload["language"],
        source=payload["source"],
        group=payload["group"],
        page_number=payload["page_number"],
        blocks=tuple(Block(**block) for block in payload["blocks"]),
        step=step and Step(**step | {"steps": tuple(map(tuple, step["steps"]))}),
        questions=tuple(payload["questions"]),
    )
