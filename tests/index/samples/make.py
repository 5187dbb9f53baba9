"""Writes the samples of the current format: `python -m tests.index.samples.make`.

Run it once for each new format, and keep the older samples. Nothing in them comes from the chunker or the analyser.
"""

import json
import os
import tarfile
import tempfile
import zipfile
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

from askbook.domain.book import Block
from askbook.domain.chunks import Chunk
from askbook.domain.index import Catalog, IndexInfo, PageEntry
from askbook.ingest import vector_cache
from askbook.settings import load_settings
from askbook.storage.aws import Aws
from askbook.storage.index.bucket import BucketStore, ModelFolder
from askbook.storage.index.embedded import EmbeddedStore
from askbook.storage.index.manifest import FORMAT, Manifest
from askbook.storage.index.points import DENSE, chunk_point
from askbook.storage.index.s3 import Bucket
from askbook.storage.index.server import ServerStore
from tests.conftest import ISOLATED
from tests.standins.aws import AwsStandIn
from tests.standins.qdrant import QdrantStandIn

SAMPLES = Path(__file__).parent
URL = "https://garden.example/docs/loam"
VECTOR = [0.5, 0.5, 0.5, 0.5]
TEXT = "Loam drains well."
PLACE = (f"{URL}#drainage", "Loam", ("Drainage",), "p" * 16, 0, "1.0", "en", "Soil")
CHUNK = Chunk("c" * 64, TEXT, *PLACE, blocks=(Block("paragraph", TEXT),))
PAGE = PageEntry(CHUNK.page_id, URL, "Loam", "Loam", "Soil", "1.0", "en", "d" * 16)
INFO = IndexInfo(
    format=FORMAT,
    generation="20260101-000000-00000000",
    created_at="2026-01-01T00:00:00.000Z",
    embedder="local",
    model="sample",
    dimension=4,
    chunker="sample",
    analyser="sample",
    title="Garden",
    site_url="https://garden.example",
    page_count=1,
    chunk_count=1,
)
POINTS = [chunk_point(CHUNK, INFO, {DENSE: {"hash": VECTOR}}, {7: 2.0})]
MANIFEST = Manifest(INFO, Catalog((PAGE,), {"loam": 1}))


def anonymous(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def make_home():
    with tempfile.TemporaryDirectory() as folder:
        EmbeddedStore(Path(folder, "index")).publish(MANIFEST, POINTS)
        with vector_cache.open_cache(Path(folder, vector_cache.FILE_NAME), "local:sample") as cache:
            cache.put({"hash": VECTOR})
        with tarfile.open(SAMPLES / f"home-{FORMAT}.tar.xz", "w:xz") as archive:
            archive.add(folder, ".", filter=anonymous)


def make_collection():
    with QdrantStandIn() as qdrant, patch("askbook.storage.index.aliases._LONGEST_UPLOAD", timedelta.max):
        ServerStore(qdrant.url, None, "book").publish(MANIFEST, POINTS)
        writes = [r for r in qdrant.requests if r.method == "PUT" or r.path == "/collections/aliases"]
    lines = [json.dumps([request.method, request.path, request.json]) + "\n" for request in writes]
    (SAMPLES / f"collection-{FORMAT}.jsonl").write_text("".join(lines), encoding="utf-8")


def make_bucket():
    os.environ.update(ISOLATED)
    with AwsStandIn() as aws, tempfile.TemporaryDirectory() as work, tempfile.TemporaryDirectory() as model:
        s3, settings = aws.client("s3"), load_settings({"AWS_ENDPOINT_URL": aws.url})
        s3.create_bucket(Bucket="sample")
        Path(model, "weights").write_bytes(b"sample")
        models = {"embedder": ModelFolder("sample", Path(model))}
        BucketStore(Bucket(Aws(settings), "sample"), Path(work), models).publish(MANIFEST, POINTS)
        with zipfile.ZipFile(SAMPLES / f"bucket-{FORMAT}.zip", "w", zipfile.ZIP_LZMA) as archive:
            for entry in s3.list_objects_v2(Bucket="sample")["Contents"]:
                archive.writestr(entry["Key"], s3.get_object(Bucket="sample", Key=entry["Key"])["Body"].read())


if __name__ == "__main__":
    make_home()
    make_collection()
    make_bucket()
