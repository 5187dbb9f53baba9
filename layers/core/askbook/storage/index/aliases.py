"""Generations as collections on a Qdrant server, with one alias for the live one and one for the previous."""

import base64
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from askbook.domain.chunks import point_id_of
from askbook.domain.errors import AskbookError, DependencyFailed, InvalidInput
from askbook.domain.index import IndexInfo
from askbook.storage.index import format_1
from askbook.storage.index.collection import Collection
from askbook.storage.index.connection import Connection, models
from askbook.storage.index.manifest import FORMAT, GENERATION, Manifest, require_known_format, started_at
from askbook.storage.index.points import DENSE, KEYWORDS, LABELS, QUESTIONS, Point, point_count
from askbook.storage.index.store import Approve, DamagedIndex, no_index, no_previous

_MANIFEST_ID = point_id_of("askbook manifest")
# A server has no locks, so age is all that tells a killed run's collection from one that is being written.
_ABANDONED_AFTER = timedelta(hours=1)
_LONGEST_UPLOAD = timedelta(minutes=45)


class Aliases:
    """`name` and `name__previous` point to collections called `name__GENERATION`."""

    def __init__(self, connection: Connection, name: str, location: str) -> None:
        self._connection = connection
        self._name = name
        self._previous = f"{name}__previous"
        self._location = location

    def target(self) -> Collection:
        """The collection that the name stands for now, if there is one."""
        return Collection(self._connection, self._all().get(self._name, self._name))

    def manifest(self, collection: Collection) -> Manifest | None:
        """None for a collection that askbook did not create."""
        try:
            stored = collection.payload(_MANIFEST_ID)
        except DependencyFailed as error:
            if error.status == 404 and collection.name == self._name:
                raise no_index(self._location) from None
            raise
        if stored is None and not self._is_generation(collection.name):
            return None
        try:
            require_known_format(stored or {}, self._location)
            return Manifest.from_json(zlib.decompress(base64.b64decode((stored or {})["manifest"])))
        except (LookupError, TypeError, ValueError, zlib.error) as error:
            raise DamagedIndex(self._location, "its manifest cannot be read") from error

    def is_ours(self) -> bool:
        """Whether both names are free, or stand for collections that askbook created."""
        aliases = self._all()
        return all(
            self._is_generation(aliases[name]) if name in aliases else not Collection(self._connection, name).exists()
            for name in (self._name, self._previous)
        )

    def publish(
        self, manifest: Manifest, points: Iterable[Point], lease: float, *, keep_previous: bool, approve: Approve | None
    ) -> None:
        self._require_ours()
        collection = Collection(self._connection, f"{self._name}__{manifest.info.generation}")
        try:
            self._upload(collection, manifest, points)
            if approve:
                approve(manifest.info.generation)
            before = self._all()
            retired = [before[alias] for alias in (self._name, self._previous) if alias in before]
            previous = next(filter(self._is_sound, retired), None) if keep_previous else None
        except BaseException:
            with suppress(AskbookError):
                collection.drop()
            raise
        self._switch(before, collection.name, previous, lease)
        self.remove_unused(retired)

    def remove_unused(self, retired: list[str]) -> None:
        with suppress(DependencyFailed):  # the live generation is whole, and a later run tidies up
            listed = self._connection.read(lambda api: api.collections_api.get_collections()).collections
            for name in filter(self._is_generation, (entry.name for entry in listed)):
                if name in retired or _age(name.rpartition("__")[2]) > _ABANDONED_AFTER:
                    collection = Collection(self._connection, name)
                    if name not in self._all().values() and _has_our_layout(collection):
                        collection.drop()

    def rollback(self, lease: float) -> IndexInfo:
        self._require_ours()
        before = self._all()
        if self._previous not in before:
            raise no_previous(self._location) if self._name in before else no_index(self._location)
        manifest = self.manifest(Collection(self._connection, before[self._previous]))
        if manifest is None:
            raise no_previous(self._location)
        self._switch(before, before[self._previous], before.get(self._name), lease)
        return manifest.info

    def _upload(self, collection: Collection, manifest: Manifest, points: Iterable[Point]) -> None:
        info = manifest.info
        collection.create(info.dimension)
        collection.add(points)
        packed = base64.b64encode(zlib.compress(manifest.to_json())).decode()
        collection.add([Point(_MANIFEST_ID, {}, {"format": FORMAT, "manifest": packed})])
        if collection.count() != point_count(info):
            raise DependencyFailed("Qdrant", "Qdrant did not store every point, so the index is as it was. Run again.")
        if _age(info.generation) > _LONGEST_UPLOAD:
            raise DependencyFailed("Qdrant", "The upload took too long, so the index is as it was. Run again.")

    def _switch(self, before: dict[str, str], live: str, previous: str | None, lease: float) -> None:
        actions: list[dict[str, dict[str, str]]] = []
        for alias, collection in {self._previous: previous, self._name: live}.items():
            if alias in before:
                actions.append({"delete_alias": {"alias_name": alias}})
            if collection:
                actions.append({"create_alias": {"alias_name": alias, "collection_name": collection}})
        change = models.ChangeAliasesOperation.model_validate({"actions": actions})
        self._connection.write(lambda api: api.aliases_api.update_aliases(change_aliases_operation=change))
        if self._name in before:
            time.sleep(lease)  # after which no reader starts a question on the old generation

    def _all(self) -> dict[str, str]:
        listed = self._connection.read(lambda api: api.aliases_api.get_collections_aliases()).aliases
        return {alias.alias_name: alias.collection_name for alias in listed}

    def _is_generation(self, name: str) -> bool:
        base, _, generation = name.rpartition("__")
        return base == self._name and GENERATION.fullmatch(generation) is not None

    def _is_sound(self, name: str) -> bool:
        """Whether the generation is complete. Only a complete one is kept as the previous generation."""
        collection = Collection(self._connection, name)
        try:
            manifest = self.manifest(collection)
        except DependencyFailed as error:
            if isinstance(error, DamagedIndex) or error.status == 404:
                return False
            raise
        return manifest is not None and collection.count() == point_count(manifest.info)

    def _require_ours(self) -> None:
        if not self.is_ours():
            raise InvalidInput(
                f"askbook did not create {self._location}, and only reads it. Set ASKBOOK_COLLECTION to another name."
            )


def _has_our_layout(collection: Collection) -> bool:
    layout = collection.layout()
    names = {*(layout.sparse_vectors or ()), *(layout.vectors if isinstance(layout.vectors, dict) else ())}
    return names - {LABELS} in ({DENSE, QUESTIONS, KEYWORDS}, format_1.VECTORS)


def _age(generation: str) -> timedelta:
    return datetime.now(UTC) - started_at(generation)
