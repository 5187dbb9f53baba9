"""The second stage: runs a question's searches, with whichever models may be called."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from askbook.domain.chunks import Chunk
from askbook.domain.errors import BadSettings, DependencyFailed
from askbook.domain.index import Index, Scope, Vector, dot
from askbook.domain.models import Embedder, Models
from askbook.domain.trace import Candidate
from askbook.retrieval import weights
from askbook.retrieval.pastes import Paste
from askbook.retrieval.query import Query
from askbook.retrieval.ranking import demote, favour, hybrid_search, match_words, rerank, weaken
from askbook.runtime.spending import SpendingGuard
from askbook.text.keywords import ALL_AS_ENGLISH, BY_LANGUAGE

_CANDIDATES = 16  # from each of the searches by meaning, by expansions and by keywords
_RERANKED = 8
_HEDGED = 2  # of those, in case a question that was taken for a follow-up is a new one
_ALIKE_WITHOUT_STOP_WORDS = 0.85  # a question's usual cosine with its own keywords
_FAR_BEHIND = 10.0  # in score


@dataclass(frozen=True, slots=True)
class Search:
    query: Query
    scope: Scope = field(default_factory=Scope)
    subject: Query | None = None  # what the question may follow on from: a selection or earlier questions
    selected: bool = False  # the subject is text that the reader selected, so the question is likelier to be about it
    needs_subject: bool = False  # the reader's words are a request, which names no subject of its own
    cited_pages: tuple[str, ...] = ()  # the ids of those that the last answer cited, or that hold the selection
    paste: Paste | None = None
    page: str = ""  # the id of the reader's page
    english: bool = True  # whether both the question and the pages are in English
    translated: bool = False  # the scope is a locale that has pages in another language than English

    def usable(self, models: Models) -> Models:
        """Those of the scope's locale, without a reranker that cannot read the question or the pages."""
        models = models.multilingual() if self.translated and models.multilingual else models
        cannot_read = models.reranker and models.reranker.english_only and not self.english
        return replace(models, reranker=None) if cannot_read else models


@dataclass(frozen=True, slots=True)
class Ranking:
    query: Query  # with its subject, if it follows on from one
    candidates: tuple[Candidate, ...] = ()  # best first
    follows_on: bool = False
    follow_up_signals: Mapping[str, float] = field(default_factory=dict)
    vector: Vector | None = None  # of the reader's words alone; None if only keywords were searched
    best_cosine: float = 0.0  # of the question with any chunk, from 0 for an unrelated one
    subject_cosine: float = 0.0  # the same of its subject, lowered by any doubt that it follows on from that
    on_subject: frozenset[str] = frozenset()  # the ids of the chunks that match a follow-up's subject well
    if_new: frozenset[str] = frozenset()  # the ids of those that a follow-up would get first as a new question
    embedder: Embedder | None = None  # that made `vector`
    reranked_locally: bool = False


def retrieve(search: Search, index: Index, models: Models, guard: SpendingGuard, keep: int = 0) -> Ranking:
    """At least `keep` candidates, if the book has them."""
    if not index.info.read_only and index.info.analyser not in (ALL_AS_ENGLISH, BY_LANGUAGE):
        raise BadSettings(
            f"The index's keywords were made by another version of askbook ({index.info.analyser}). "
            "Upgrade askbook here, or run `askbook index` again."
        )
    models = search.usable(models)
    embedder, query, paste = models.embedder(index.info), search.query, search.paste
    may_follow = search.selected or search.needs_subject or query.information < weights.MOST_IN_A_FOLLOW_UP
    subject = search.subject if may_follow and not (paste and search.selected) else None
    texts = [query.text, *([paste.error.text, paste.whole.text] if paste else [])]
    texts += [subject.text, *[query.without_stop_words] * search.english] if subject else []
    vectors = _embed(texts, embedder, index, guard)
    unrelated = (embedder.unrelated or 0.0) if vectors else 0.0
    finder = _Finder(index, search.scope, max(keep, _CANDIDATES), vectors, unrelated)
    after = _after(subject, search, finder) if subject else None
    paste = None if after and after.follows_on else paste
    ranking = _for_a_paste(paste, finder) if paste else after or _ranking(query, finder.find(query))

    ranked = favour(ranking.candidates, "page", lambda chunk: chunk.page_id == search.page)
    # A small reranker has learned to read questions, and puts logs in a worse order.
    if ranked and (reranker := models.reranker) and (reranker.paid or not paste):
        # It gets a question's own words. Given the subject's too, it finds the last answer again.
        judged = query if ranking.follows_on and not search.needs_subject else ranking.query
        hedged = sorted(ranked, key=lambda each: each.chunk.chunk_id not in ranking.if_new)
        work = partial(rerank, hedged, judged, reranker, _RERANKED)
        ranked = guard.call(reranker, work, "model_unavailable") or ranked
        ranking = replace(ranking, reranked_locally=not reranker.paid)
    return replace(
        ranking,
        candidates=tuple(demote(ranked, query, index.catalog)),
        vector=vectors.get(query.text),
        embedder=embedder if vectors else None,
    )


@dataclass(frozen=True, slots=True)
class _Finder:
    index: Index
    scope: Scope
    limit: int
    vectors: Mapping[str, Vector]  # by text; empty if only keywords are searched
    unrelated: float

    def find(self, query: Query, background: Query | None = None) -> list[Candidate]:
        vector = self.vectors.get(query.text)
        if background:
            pairs = zip(vector or (), self.vectors.get(background.text, ()), strict=True)
            vector = [own + weights.BACKGROUND * other for own, other in pairs] or None
            query = query.with_background(background, weights.BACKGROUND)
        return hybrid_search(query, vector, self.index, self.scope, self.limit, unrelated=self.unrelated)

    def likeness(self, text: str, other: str) -> float:
        return (dot(self.vectors[text], self.vectors[other]) - self.unrelated) / (1 - self.unrelated)


def _ranking(query: Query, found: Sequence[Candidate]) -> Ranking:
    return Ranking(query, tuple(match_words(found, query)), best_cosine=_best_cosine(found))


def _for_a_paste(paste: Paste, finder: _Finder) -> Ranking:
    """One search for its error and the whole of it. By itself, any harmless line can match some page very well."""
    found = finder.find(paste.error, paste.whole)
    return _ranking(paste.error, favour(found, "heading", lambda chunk: paste.error.holds(chunk.section_title)))


def _after(subject: Query, search: Search, finder: _Finder) -> Ranking:
    """If the question follows on, the subject picks the pages, and the question's own words pick the section."""
    query, found = search.query, finder.find(search.query, subject)
    alone = _ranking(query, found)
    signals = _follow_up_signals(search, alone.candidates, finder)
    chance = 1.0 if search.needs_subject else weights.logistic(weights.weighted(weights.FOLLOW_UP, signals))
    if chance <= 0.5:
        return replace(alone, follow_up_signals=signals)

    about = finder.find(subject)
    # From 1 for the subject's best chunk, down to 0 for one that would not be worth adding to its answer.
    shares = ((each.chunk, 1 - (about[0].final - each.final) / weights.WORTH_ADDING) for each in reversed(about))
    near = [(chunk, share) for chunk, share in shares if share > 0]
    pages = {chunk.page_id: share for chunk, share in near}
    found = about if search.needs_subject else weaken(found, "keyword", weights.FOLLOW_UP_KEYWORDS)
    # A page's other sections may be on other subjects.
    found = favour(found, "subject", lambda chunk: pages.get(chunk.page_id, 0.0) * _mentions(chunk, subject))
    found = favour(found, "heading", lambda chunk: subject.coverage(subject.analyser.words(chunk.section_title)))
    found = favour(found, "cited", lambda chunk: chunk.page_id in search.cited_pages)
    return Ranking(
        query.with_background(subject, weights.BACKGROUND),
        tuple(match_words(found, subject if search.needs_subject else query)),
        follows_on=True,
        follow_up_signals=signals,
        best_cosine=alone.best_cosine,
        subject_cosine=chance**2 * _best_cosine(about),
        if_new=frozenset(each.chunk.chunk_id for each in alone.candidates[:_HEDGED]),
        on_subject=frozenset(chunk.chunk_id for chunk, _ in near),
    )


def _follow_up_signals(search: Search, alone: Sequence[Candidate], finder: _Finder) -> dict[str, float]:
    """`alone` is what the question found as a new one. A signal that cannot be had is left out, which is neutral."""
    query = search.query
    signals = {
        "bias": 1.0,
        "information": math.log1p(query.information),
        "heading": max((query.names(candidate.chunk.section_title) for candidate in alone[:_RERANKED]), default=0.0),
        "unknown": sum(word not in query.vocabulary for word in query.weights) if query.unknown else 0,
        "selected": float(search.selected),
    }
    # A selection's own words always lift its page, which therefore shows nothing.
    if search.cited_pages and alone and not search.selected:
        behind = [alone[0].final - each.final for each in alone if each.chunk.page_id in search.cited_pages]
        signals["behind"] = min([*behind, _FAR_BEHIND]) / _FAR_BEHIND - 0.5
    # A pronoun changes what a question means, though the keywords skip it.
    if finder.vectors and search.english and query.words:
        signals["stop_words"] = _ALIKE_WITHOUT_STOP_WORDS - finder.likeness(query.text, query.without_stop_words)
    return signals


def _mentions(chunk: Chunk, query: Query) -> bool:
    return not query.weights.keys().isdisjoint(query.words_in(chunk))


def _best_cosine(found: Sequence[Candidate]) -> float:
    return max((candidate.signals["cosine"] for candidate in found), default=0.0)


def _embed(texts: Sequence[str], embedder: Embedder, index: Index, guard: SpendingGuard) -> Mapping[str, Vector]:
    """In one call. Empty if the embedder may not be called, which leaves the keywords."""
    texts = list(dict.fromkeys(texts))
    if embedded := guard.call(embedder, lambda: embedder.embed(texts, "query"), "embedder_unavailable"):
        guard.tokens += embedded.tokens
        return dict(zip(texts, embedded.vectors, strict=True))
    if index.info.read_only:
        raise DependencyFailed(
            "index",
            f"The question could not be embedded ({guard.fallback_reason}), and this collection has no keywords "
            "to search instead. Try again later. `askbook index` builds a collection that has them.",
        )
    return {}
