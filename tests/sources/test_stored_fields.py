"""What is known of a page reaches the stored index and comes back."""

import json
from dataclasses import replace

from askbook.domain.index import Catalog
from askbook.ingest import contents
from askbook.ingest.build import build_index
from askbook.storage.index.embedded import EmbeddedStore
from askbook.storage.index.manifest import Manifest
from askbook.storage.index.points import DENSE, chunk_of, chunk_point
from tests.index.books import WordEmbedder, garden
from tests.index.samples.make import CHUNK, INFO, PAGE

ENTRY = replace(PAGE, language="de", kind="changelog", docs_id="cli", latest=True)
MANIFEST = Manifest(INFO, Catalog((ENTRY, PAGE), {"loam": 1}))


def test_a_chunk_keeps_its_notice_and_language():
    chunk = replace(CHUNK, notice="**Deprecated:** Use peat.", language="en")
    assert chunk_of(chunk_point(chunk, INFO, {DENSE: {"hash": [1.0]}}, {}).payload) == chunk


def test_a_manifest_keeps_every_field():
    restored = Manifest.from_json(MANIFEST.to_json())
    assert restored == MANIFEST
    assert restored.catalog.latest_by_docs_id == {"cli": "1.0"}


def test_a_field_of_a_later_release_is_ignored():
    stored = json.loads(MANIFEST.to_json())
    stored["info"]["colour"] = stored["catalog"]["pages"][0]["colour"] = "green"
    assert Manifest.from_json(json.dumps(stored).encode()) == MANIFEST


def test_an_index_cut_by_an_earlier_release_is_named_and_rebuilt(tmp_path, monkeypatch):
    store, embedder = EmbeddedStore(tmp_path / "index"), WordEmbedder()
    with monkeypatch.context() as earlier:
        earlier.setattr(contents, "CHUNKER", "blocks-1")
        build_index(garden(), store, embedder)
    assert "rebuilding improves it" in build_index(garden(), store, embedder, dry_run=True).warnings[0]
    rebuilt = build_index(garden(), store, embedder)
    assert (rebuilt.switched, rebuilt.embedded, "is rebuilt" in rebuilt.warnings[0]) == (True, 0, True)
    assert build_index(garden(), store, embedder).warnings == ()
