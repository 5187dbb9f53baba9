"""Hybrid search and reranking, for one query."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest

from askbook.domain.chunks import Chunk
from askbook.domain.index import Catalog, Hit, Index, Scope, Vector
from askbook.domain.models import Reranker
from askbook.domain.trace import Candidate
from askbook.retrieval.query import Query
from askbook.retrieval.weights import LABEL_HANDICAP, RANKING, weighted
from askbook.text.keywords import query_vector
from askbook.text.lines import Line, lines_of, window
from askbook.text.passages import blocks_of, heading_path, model_text

_RERANKED_CHARS = 400  # the reranker judges the part of a chunk that matches as well as the whole, in half the time
_SAME_POINT = 0.15  # of cosine
_FULL_QUOTE = 3.0  # the rarity from which a run of words is surely quoted, as a pasted error or command is
_CHECKED_FOR_WORDS = 12  # reading a chunk's words is slow, and no chunk further down is lifted to the top by them


def hybrid_search(
    queries: Sequence[tuple[Query, Vector | None]], index: Index, scope: Scope, limit: int, *, unrelated: float = 0.0
) -> list[list[Candidate]]:
    """For each query, all that any of them finds. `unrelated` is the embedder's."""
    found = index.search_together([(vector, query_vector(query.keywords)) for query, vector in queries], scope, limit)
    return [_fused(hits, query, index, unrelated) for hits, (query, _) in zip(found, queries, strict=True)]


def _fused(hits: Sequence[Hit], query: Query, index: Index, unrelated: float) -> list[Candidate]:
    """Mixes the scores themselves, which ranks better than mixing their ranks."""
    if not index.catalog.term_counts:  # an external collection stores no keywords, so they are matched here
        hits = [replace(hit, keyword=query.coverage(query.words_in(hit.chunk))) for hit in hits]
    best_keyword = max((hit.keyword for hit in hits), default=0.0) or 1.0

    def scaled(cosine: float | None) -> float:
        return ((cosine or 0.0) - unrelated) / (1 - unrelated)

    def signals(hit: Hit) -> dict[str, float]:
        return {
            "cosine": scaled(hit.cosine),
            "question": scaled(hit.question_cosine or hit.cosine),
            "label": scaled(hit.label_cosine),
            "keyword": hit.keyword / best_keyword,
        }

    return _sorted([_scored(Candidate(hit.chunk, hit.cosine, hit.keyword), signals(hit)) for hit in hits])


def match_labels(ranked: Sequence[Candidate]) -> list[Candidate]:
    """A chunk's vector blurs its entries together, so it counts as near if the label of one of them is."""

    def cosines(candidate: Candidate) -> dict[str, float]:
        label = candidate.signals["label"] - LABEL_HANDICAP
        return {name: max(candidate.signals[name], label) for name in ("cosine", "question")}

    return _sorted([_scored(each, cosines(each)) for each in ranked])


def match_words(ranked: Sequence[Candidate], query: Query) -> list[Candidate]:
    """Lifts those of the best that hold the query's very words."""
    checked = [_scored(candidate, _word_signals(query, candidate.chunk)) for candidate in ranked[:_CHECKED_FOR_WORDS]]
    return [*_sorted(checked), *ranked[_CHECKED_FOR_WORDS:]]


def favour(ranked: Sequence[Candidate], signal: str, value: Callable[[Chunk], float]) -> list[Candidate]:
    """Lifts each chunk by its value of one more signal."""
    return _sorted([_scored(each, {signal: float(value(each.chunk))}) for each in ranked])


def match_both(ranked: Sequence[Candidate], others: Sequence[Candidate], share: float) -> list[Candidate]:
    """Gives each signal its geometric mean in two rankings of the same chunks, so that a chunk must do well in both.

    `share` is the weight of the others in that mean.
    """
    other = {each.chunk.chunk_id: each.signals for each in others}

    def means(candidate: Candidate) -> dict[str, float]:
        own, theirs = candidate.signals, other[candidate.chunk.chunk_id]
        return {name: max(own[name], 0.0) ** (1 - share) * max(theirs[name], 0.0) ** share for name in own}

    return _sorted([_scored(each, means(each)) for each in ranked])


def rerank(ranked: Sequence[Candidate], query: Query, reranker: Reranker, most: int, say: float) -> list[Candidate]:
    """Judges the best of them again. A local model reads only the part of each that matches best.

    `say` is the share of the differences between its scores that counts.
    """
    parts = [model_text(each.chunk) if reranker.paid else _best_part(each.chunk, query) for each in ranked[:most]]
    logits = reranker.score(query.text, parts)

    def judged(candidate: Candidate, logit: float | None) -> Candidate:
        # The rest get the lowest score given, so that they stay comparable and none overtakes.
        behind = max(logits) - (min(logits) if logit is None else logit)
        return replace(_scored(candidate, {"rerank": max(logits) - say * behind}, fused=candidate.final), rerank=logit)

    return _sorted([judged(each, logit) for each, logit in zip_longest(ranked, logits)])


def demote(ranked: Sequence[Candidate], query: Query, catalog: Catalog) -> list[Candidate]:
    """Puts current docs before old text and threads on the same point, once all of them have been reranked."""

    def kind(chunk: Chunk) -> str:
        return page.kind if (page := catalog.by_id.get(chunk.page_id)) else ""

    def is_old(chunk: Chunk) -> bool:
        return (kind(chunk) == "changelog" or bool(chunk.notice)) and not _is_named(chunk, query)

    current = max((each.signals["cosine"] for each in ranked if not is_old(each.chunk)), default=-1.0)

    def signals(candidate: Candidate) -> dict[str, float]:
        # Old text keeps its place only if nothing current is about the same.
        is_replaced = is_old(candidate.chunk) and candidate.signals["cosine"] - current < _SAME_POINT
        return {"outdated": float(is_replaced), "thread": float(kind(candidate.chunk) == "thread")}

    return _sorted([_scored(each, signals(each), fused=each.fused) for each in ranked])


def best_line(chunk: Chunk, query: Query) -> Line | None:
    """The line that holds most of the question. Prose wins a tie with code, and then the earlier line.

    One entry may mention another, so the words of an entry's label count twice.
    """

    def rank(line: Line) -> tuple[float, bool]:
        return round(query.coverage(line.words) + query.coverage(line.label), 2), not line.is_code

    return max(lines_of(chunk, query.analyser), key=rank, default=None)


def _best_part(chunk: Chunk, query: Query) -> str:
    """Its nearest expansion, its headings, and the lines around the one that matches best."""
    nearest = max(chunk.questions, key=lambda question: query.coverage(query.analyser.words(question)), default="")
    best = best_line(chunk, query) if len(chunk.content) > _RERANKED_CHARS else None
    if best is None:
        return f"{nearest} {model_text(chunk)}".strip()
    lines = lines_of(chunk, query.analyser)
    first, last = window([len(line.text) for line in lines], lines.index(best), _RERANKED_CHARS)
    part = " ".join([blocks_of(chunk)[best.block].label, *(line.text for line in lines[first:last])]).strip()
    return f"{nearest} {heading_path(chunk.title, chunk.headings)}\n{part[: 2 * _RERANKED_CHARS]}".strip()


def _word_signals(query: Query, chunk: Chunk) -> dict[str, float]:
    held = query.words_in(chunk)
    pairs = set(pairwise(query.words))
    return {
        "literal": query.literal_coverage(chunk),
        "quote": min(query.longest_quote(chunk) / _FULL_QUOTE, 1.0),
        "phrases": len(pairs.intersection(pairwise(held))) / max(len(pairs), 1),
    }


def _is_named(chunk: Chunk, query: Query) -> bool:
    """Whether the question asks for this old text, by a release's number or by the page's whole title."""
    title = set(query.analyser.words(chunk.title))
    numbers = {word for word in query.words if word[0].isdigit() and "." in word}
    return (bool(title) and title <= query.weights.keys()) or not numbers.isdisjoint(query.words_in(chunk))


def _scored(candidate: Candidate, signals: Mapping[str, float], fused: float | None = None) -> Candidate:
    signals = {**candidate.signals, **signals}
    score = weighted(RANKING, signals)
    return replace(candidate, signals=signals, fused=score if fused is None else fused, final=score)


def _sorted(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: (-round(candidate.final, 4), candidate.chunk.chunk_id))
