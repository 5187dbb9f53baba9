"""Points in a shard of Qdrant Edge, the engine that runs in this process."""

import errno
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import qdrant_edge as edge

from askbook.domain.index import IndexInfo
from askbook.runtime.batches import batches
from askbook.storage.index import files
from askbook.storage.index.generation import Generation
from askbook.storage.index.manifest import Manifest
from askbook.storage.index.points import (
    DENSE,
    FILTERED_KEYS,
    KEYWORDS,
    MULTIVECTORS,
    AnyVector,
    Conditions,
    Payload,
    Point,
    PointQuery,
    ScoredPoint,
    listed,
)

_MANIFEST = "manifest.json"
_SHARD = "shard"
_MB = 1 << 20
_ENGINE_ROOM = 256 * _MB  # what Edge reserves while it writes; some file systems allot it all
_BATCH = 256
_GRAPH_SEARCH = edge.SearchParams(hnsw_ef=128)


class EdgePoints:
    """The shard is closed by garbage collection, once no question uses it."""

    def __init__(self, folder: Path) -> None:
        self._shard = edge.EdgeShard.load(str(folder))

    def query(self, searches: Sequence[PointQuery], conditions: Conditions) -> list[list[ScoredPoint]]:
        within = _filter(conditions)
        results = self._shard.query_batch(edge.QueryBatchRequest([_request(search, within) for search in searches]))
        return [[ScoredPoint(str(point.id), point.payload or {}, point.score) for point in found] for found in results]

    def scroll(self, conditions: Conditions, fields: list[str] | None = None) -> Iterator[ScoredPoint]:
        offset = None
        while True:
            request = edge.ScrollRequest(offset, 4 * _BATCH, _filter(conditions), fields or True, with_vector=False)
            records, offset = self._shard.scroll(request)
            yield from (ScoredPoint(str(record.id), record.payload or {}) for record in records)
            if offset is None:
                return

    def payload(self, point_id: str) -> Payload | None:
        records = self._shard.retrieve([point_id], with_payload=True, with_vector=False)
        return records[0].payload if records else None

    def with_vectors(self, point_ids: Sequence[str], names: Sequence[str]) -> list[Point]:
        records = self._shard.retrieve(list(point_ids), with_payload=True, with_vector=list(names))
        return [Point(str(record.id), cast(Any, record.vector), record.payload or {}) for record in records]


def open_generation(folder: Path) -> Generation:
    """The caller has made sure that its files are whole."""
    return Generation(Manifest.from_json((folder / _MANIFEST).read_bytes()), EdgePoints(folder / _SHARD))


def write_generation(folder: Path, manifest: Manifest, points: Iterable[Point]) -> None:
    _require_room(folder.parent, manifest.info)
    write_shard(folder / _SHARD, manifest.info.dimension, points)
    files.trim(folder / _SHARD)
    files.write_whole(folder / _MANIFEST, manifest.to_json())
    files.seal(folder)


def _require_room(folder: Path, info: IndexInfo) -> None:
    """The engine writes through memory maps, where a full disk kills the process instead of raising an error."""
    size = (info.chunk_count + info.question_count + info.label_count) * 4 * info.dimension + info.chunk_count * 4096
    needed = _ENGINE_ROOM + 2 * size  # twice, while it is being compacted
    free = shutil.disk_usage(folder).free
    if free < needed:
        cause = f"the disk is too full, with {free // _MB} MB free where {needed // _MB} MB are needed"
        raise OSError(errno.ENOSPC, cause)


def write_shard(folder: Path, dimension: int, points: Iterable[Point]) -> None:
    nearest = edge.MultiVectorConfig(edge.MultiVectorComparator.MaxSim)
    multivector = edge.EdgeVectorParams(dimension, edge.Distance.Cosine, multivector_config=nearest)
    config = edge.EdgeConfig(
        vectors={
            DENSE: edge.EdgeVectorParams(dimension, edge.Distance.Cosine),
            **dict.fromkeys(MULTIVECTORS, multivector),
        },
        sparse_vectors={KEYWORDS: edge.EdgeSparseVectorParams()},
        optimizers=edge.EdgeOptimizersConfig(default_segment_number=1),
        wal_enabled=False,  # with a log, only one process could open the shard
    )
    shard = edge.EdgeShard.create(str(folder), config)
    try:
        for key in FILTERED_KEYS:
            shard.update(edge.UpdateOperation.create_field_index(key, edge.PayloadSchemaType.Keyword))
        for batch in batches(points, _BATCH):
            shard.update(edge.UpdateOperation.upsert_points([_point(point) for point in batch]))
        shard.optimize()
        shard.flush()
    finally:
        shard.close()
    edge.EdgeShard.load(str(folder)).close()  # the first opening absorbs the journals; later ones change no data


def _point(point: Point) -> edge.Point:
    return edge.Point(point.id, {name: _vector(vector) for name, vector in point.vectors.items()}, point.payload)


def _vector(vector: AnyVector) -> Any:
    if isinstance(vector, Mapping):
        return edge.SparseVector(list(vector), list(vector.values()))
    return listed(vector)


def _request(search: PointQuery, within: edge.Filter | None) -> edge.QueryRequest:
    return edge.QueryRequest(
        search.limit,
        query=_nearest(search),
        prefetches=[edge.Prefetch(leg.limit, _nearest(leg), None, _GRAPH_SEARCH, within) for leg in search.among],
        filter=None if search.among else within,
        params=_GRAPH_SEARCH,
        with_payload=search.with_payload,
    )


def _nearest(search: PointQuery) -> edge.Query:
    return edge.Query.Nearest(_vector(search.vector), using=search.using)


def _filter(conditions: Conditions) -> edge.Filter | None:
    if not conditions:
        return None
    return edge.Filter([edge.FieldCondition(key, edge.MatchAny(list(values))) for key, values in conditions.items()])
