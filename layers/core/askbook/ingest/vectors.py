"""Gets every text a vector in the cheapest way: the cache, then a live generation, and only then the model."""

from collections.abc import Callable, Iterator

from askbook.domain.index import Index
from askbook.domain.models import Embedder
from askbook.ingest.contents import Contents, Embedders
from askbook.ingest.vector_cache import VectorCache
from askbook.runtime.batches import batches
from askbook.storage.index.generation import Generation

Progress = Callable[[int, int], None]  # texts embedded, and texts to embed

_BATCH = 96  # the most that Cohere takes in a call, and so the most that a killed run can lose


class VectorPlan:
    def __init__(self, contents: Contents, embedders: Embedders, cache: VectorCache, donor: Index | None) -> None:
        self._contents = contents
        self._embedders = embedders
        self._cache = cache
        self._donor = donor if isinstance(donor, Generation) and _built_by(donor, embedders.main) else None
        self._hashes = [*contents.text_hashes, *contents.question_hashes, *contents.label_hashes]
        uncached = set(self._hashes) - cache.text_hashes()
        held = self._donor.text_hashes() if self._donor and uncached else {}
        self._to_copy = {held[key] for key in uncached if key in held}  # point ids
        self.to_embed = uncached - held.keys()

    def estimate_tokens(self) -> int:
        if not self._embedders.main.paid:
            return 0
        return sum(sum(embedder.count_tokens(list(texts.values()))) for embedder, texts in self._batches())

    def fill_cache(self, progress: Progress) -> int:
        """Returns the tokens billed."""
        self._cache.keep(self._hashes)
        if self._donor:
            for vectors in self._donor.vectors(self._to_copy):
                self._cache.put(vectors)
        tokens = done = 0
        for embedder, texts in self._batches():
            progress(done, len(self.to_embed))
            embeddings = embedder.embed(list(texts.values()), "document")
            self._cache.put(dict(zip(texts, embeddings.vectors, strict=True)))
            tokens += embeddings.tokens
            done += len(texts)
        if done:
            progress(done, done)
        return tokens

    def _batches(self) -> Iterator[tuple[Embedder, dict[str, str]]]:
        for embedder in filter(None, self._embedders):
            for batch in batches(self._contents.texts(self.to_embed, embedder), _BATCH):
                yield embedder, dict(batch)


def _built_by(index: Index, embedder: Embedder) -> bool:
    return (index.info.embedder, index.info.model) == (embedder.provider, embedder.model)
