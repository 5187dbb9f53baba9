"""Points in one collection of a Qdrant server."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

from askbook.runtime.batches import batches
from askbook.storage.index.connection import Connection, models, unreadable_reply
from askbook.storage.index.points import (
    DENSE,
    FILTERED_KEYS,
    KEYWORDS,
    MULTIVECTORS,
    POINT_ID,
    AnyVector,
    Conditions,
    Payload,
    Point,
    PointQuery,
    ScoredPoint,
    listed,
)

_UPSERT_BATCH = 128
_SCROLL_BATCH = 1000


class Collection:
    """Requests are validated whole from plain data, so that only one of the SDK's validators is built for each."""

    def __init__(self, connection: Connection, name: str) -> None:
        self.name = name
        self._connection = connection

    def query(self, searches: Sequence[PointQuery], conditions: Conditions) -> list[list[ScoredPoint]]:
        within = _filter(conditions)
        batch = models.QueryRequestBatch.model_validate(
            {"searches": [_search(search, within) | {"with_payload": search.with_payload} for search in searches]}
        )
        results = self._connection.read(
            lambda api: api.search_api.query_batch_points(self.name, query_request_batch=batch)
        )
        if len(results) != len(searches):
            raise unreadable_reply()
        return [[ScoredPoint(str(point.id), point.payload or {}, point.score) for point in r.points] for r in results]

    def scroll(self, conditions: Conditions, fields: list[str] | None = None) -> Iterator[ScoredPoint]:
        asked = {"limit": _SCROLL_BATCH, "filter": _filter(conditions), "with_payload": fields or True}
        request = models.ScrollRequest.model_validate(asked)
        while True:
            page = self._connection.read(lambda api: api.points_api.scroll_points(self.name, scroll_request=request))
            yield from (ScoredPoint(str(record.id), record.payload or {}) for record in page.points)
            if page.next_page_offset is None:
                return
            request.offset = page.next_page_offset

    def payload(self, point_id: str) -> Payload | None:
        records = self._retrieve([point_id], with_payload=True, with_vector=False)
        return records[0].payload if records else None

    def with_vectors(self, point_ids: Sequence[str], names: Sequence[str]) -> list[Point]:
        records = self._retrieve(point_ids, with_payload=True, with_vector=list(names))
        if len(records) != len(point_ids) or not all(isinstance(record.vector, dict) for record in records):
            raise unreadable_reply()
        return [Point(str(record.id), cast(Any, record.vector), record.payload or {}) for record in records]

    def exists(self) -> bool:
        return self._connection.read(lambda api: api.collections_api.collection_exists(self.name)).exists

    def layout(self) -> models.CollectionParams:
        return self._connection.read(lambda api: api.collections_api.get_collection(self.name)).config.params

    def count(self) -> int:
        exact = models.CountRequest(exact=True)
        return self._connection.read(lambda api: api.points_api.count_points(self.name, count_request=exact)).count

    def create(self, dimension: int) -> None:
        dense = {"size": dimension, "distance": "Cosine"}
        multivector = dense | {"multivector_config": {"comparator": "max_sim"}}
        layout = models.CreateCollection.model_validate(
            {
                "vectors": {DENSE: dense, **dict.fromkeys(MULTIVECTORS, multivector)},
                "sparse_vectors": {KEYWORDS: {}},
            }
        )
        self._connection.write(lambda api: api.collections_api.create_collection(self.name, create_collection=layout))
        for key in FILTERED_KEYS:  # Qdrant Cloud refuses a filter on a key that has no index
            self._index(key)

    def add(self, points: Iterable[Point]) -> None:
        for batch in batches(points, _UPSERT_BATCH):
            self._upsert(batch)

    def drop(self) -> None:
        self._connection.write(lambda api: api.collections_api.delete_collection(self.name))

    def _index(self, key: str) -> None:
        index = models.CreateFieldIndex(field_name=key, field_schema=models.PayloadSchemaType.KEYWORD)
        self._connection.write(
            lambda api: api.indexes_api.create_field_index(self.name, wait=True, create_field_index=index)
        )

    def _upsert(self, points: list[Point]) -> None:
        listed = models.PointsList.model_validate({"points": [_point(point) for point in points]})
        self._connection.write(
            lambda api: api.points_api.upsert_points(self.name, wait=True, point_insert_operations=listed)
        )

    def _retrieve(self, point_ids: Sequence[str], **wanted: object) -> list[models.Record]:
        request = models.PointRequest.model_validate({"ids": [_id(point_id) for point_id in point_ids], **wanted})
        return self._connection.read(lambda api: api.points_api.get_points(self.name, point_request=request))


def _point(point: Point) -> dict[str, Any]:
    return {"id": point.id, "vector": {name: _vector(v) for name, v in point.vectors.items()}, "payload": point.payload}


def _vector(vector: AnyVector) -> Any:
    if isinstance(vector, Mapping):
        return {"indices": list(vector), "values": list(map(float, vector.values()))}
    return listed(vector)


def _search(search: PointQuery, within: dict[str, Any] | None) -> dict[str, Any]:
    asked = {"query": {"nearest": _vector(search.vector)}, "using": search.using, "limit": search.limit}
    if search.among:
        return asked | {"prefetch": [_search(leg, within) for leg in search.among]}
    return asked | {"filter": within}


def _filter(conditions: Conditions) -> dict[str, Any] | None:
    must = [
        {"has_id": [_id(value) for value in values]}
        if key == POINT_ID
        else {"key": key, "match": {"any": list(values)}}
        for key, values in conditions.items()
    ]
    return {"must": must} if must else None


def _id(point_id: str) -> int | str:
    """A collection that askbook did not create may number its points."""
    return int(point_id) if point_id.isdecimal() else point_id
