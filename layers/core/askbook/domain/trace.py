"""Why an answer came out as it did."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from askbook.domain.chunks import Chunk
from askbook.domain.index import Vector


@dataclass(frozen=True, slots=True)
class Candidate:
    """A chunk that a search found, with its scores."""

    chunk: Chunk
    cosine: float | None  # None when only keywords were searched
    keyword: float
    signals: Mapping[str, float] = field(default_factory=dict)  # what the ranking weighs
    fused: float = 0.0  # the score before reranking
    final: float = 0.0
    rerank: float | None = None


@dataclass(frozen=True, slots=True)
class SentenceCheck:
    """What became of one sentence or block of a model's answer."""

    text: str
    kept: bool
    reason: str
    chunk_ids: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Trace:
    intent: str  # "question", or the name of an action or other request
    searched: str = ""  # the query with its corrections, synonyms and subject
    profile: str = ""  # which fitted weights decided
    candidates: tuple[Candidate, ...] = ()  # best first
    considered: tuple[str, ...] = ()  # ids of the chunks that the answer could draw on
    sentences: tuple[SentenceCheck, ...] = ()
    evidence: float | None = None  # 0 to 1; the question is refused below `threshold`
    threshold: float | None = None
    steps: tuple[str, ...] = ()  # what each stage and each call to a model did
    vector: Vector | None = None  # of the question, by which `explain` finds the expansion that matched
