"""The second stage: runs a question's searches, with whichever models may be called."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from askbook.domain.errors import BadSettings, DependencyFailed
from askbook.domain.index import Index, Scope, Vector, dot
from askbook.domain.models import Embedder, Models
from askbook.domain.trace import Candidate
from askbook.retrieval import weights
from askbook.retrieval.follow_ups import follow_up_signals, nearness
from askbook.retrieval.pastes import Paste
from askbook.retrieval.query import Query
from askbook.retrieval.ranking import demote, favour, hybrid_search, match_both, match_labels, match_words, rerank
from askbook.runtime.spending import SpendingGuard
from askbook.text.keywords import ALL_AS_ENGLISH, BY_LANGUAGE

_CANDIDATES = 16  # from each of the searches by meaning, by expansions and by keywords
_RERANKED = 8
_HEDGED = 2  # of those, in case a question that was taken for a follow-up is a new one
_ALIKE_WITHOUT_STOP_WORDS = 0.85  # a question's usual cosine with its own keywords
_GOOD_COSINE = 0.45
_PART_SAY = 0.75  # of a reranker that sees a follow-up without its subject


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
    relevance: float | None = None  # the best score of the English reranker, the only one whose scale is known


def retrieve(search: Search, index: Index, models: Models, guard: SpendingGuard, keep: int = 0) -> Ranking:
    """At least `keep` candidates, if the book has them."""
    if not index.info.read_only and index.info.analyser not in (ALL_AS_ENGLISH, BY_LANGUAGE):
        raise BadSettings(
            f"The index's keywords were made by another version of askbook ({index.info.analyser}). "
            "Upgrade askbook here, or run `askbook index` again."
        )
    models = search.usable(models)
    embedder, query, paste = models.embedder(index.info), search.query, search.paste
    subject = None if paste and search.selected else search.subject
    texts = [query.text, *([paste.error.text, paste.whole.text] if paste else [])]
    texts += [subject.text, *[query.without_stop_words] * search.english] if subject else []
    vectors = _embed(texts, embedder, index, guard)
    unrelated = (embedder.unrelated or 0.0) if vectors else 0.0
    finder = _Finder(index, search.scope, max(keep, _CANDIDATES), vectors, unrelated)
    after = _after(subject, search, finder) if subject else None
    paste = None if after and after.follows_on else paste
    ranking = _for_a_paste(paste, finder) if paste else after or _ranking(query, *finder.find(query))

    pages = [search.page, *search.cited_pages * ranking.follows_on]
    ranked = favour(ranking.candidates, "page", lambda chunk: pages.count(chunk.page_id))
    # A small reranker has learned to read questions, and puts logs in a worse order.
    if ranked and (reranker := models.reranker) and (reranker.paid or not (paste and paste.is_log)):
        # It gets a question's own words. Given the subject's too, it finds the last answer again.
        judged, say = (query, _PART_SAY) if ranking.follows_on and not search.needs_subject else (ranking.query, 1.0)
        hedged = sorted(ranked, key=lambda each: each.chunk.chunk_id not in ranking.if_new)
        work = partial(rerank, hedged, judged, reranker, _RERANKED, say)
        ranked = guard.call(reranker, work, "model_unavailable") or ranked
        scores = [each.rerank for each in ranked if each.rerank is not None and reranker.english_only]
        ranking = replace(ranking, reranked_locally=not reranker.paid, relevance=max(scores, default=None))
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

    def find(self, *queries: Query) -> list[list[Candidate]]:
        wanted = [(query, self.vectors.get(query.text)) for query in queries]
        return hybrid_search(wanted, self.index, self.scope, self.limit, unrelated=self.unrelated)

    def find_beside(self, query: Query, background: Query) -> list[Candidate]:
        pairs = zip(self.vectors.get(query.text, ()), self.vectors.get(background.text, ()), strict=True)
        vector = [own + weights.BACKGROUND * other for own, other in pairs] or None
        wanted = (query.with_background(background, weights.BACKGROUND), vector)
        return hybrid_search([wanted], self.index, self.scope, self.limit, unrelated=self.unrelated)[0]

    def likeness(self, text: str, other: str) -> float:
        return (dot(self.vectors[text], self.vectors[other]) - self.unrelated) / (1 - self.unrelated)


def _ranking(query: Query, found: Sequence[Candidate]) -> Ranking:
    """Of a question that stands alone. The few words of a follow-up are like some label too often by chance."""
    found = match_labels(found)
    return Ranking(query, tuple(match_words(found, query)), best_cosine=_best_cosine(found))


def _for_a_paste(paste: Paste, finder: _Finder) -> Ranking:
    """One search for its error and the whole of it. By itself, any harmless line can match some page very well."""
    found = finder.find_beside(paste.error, paste.whole)
    return _ranking(paste.error, favour(found, "heading", lambda chunk: paste.error.holds(chunk.section_title)))


def _after(subject: Query, search: Search, finder: _Finder) -> Ranking:
    """If the question follows on, a chunk must match both its words and the subject, and lie where the subject does."""
    query = search.query
    own, about = finder.find(query, subject)
    signals = follow_up_signals(query, own, about) | {"selected": float(search.selected)}
    if finder.vectors and search.english and query.words:
        signals["stop_words"] = _ALIKE_WITHOUT_STOP_WORDS - finder.likeness(query.text, query.without_stop_words)
    chance = 1.0 if search.needs_subject else weights.logistic(weights.weighted(weights.FOLLOW_UP, signals))
    # A subject that was answered is in the book, however it was worded. None vouches for just any question.
    in_book = _GOOD_COSINE if search.cited_pages else min(_best_cosine(about), _GOOD_COSINE)
    # A question that found nothing gives way to one that matches better.
    gives_way = not (search.selected or search.needs_subject) and in_book < min(_best_cosine(own), _GOOD_COSINE)
    if chance <= 0.5 or gives_way:
        # It may yet be a request, and "an example, please" is very like the label "Example".
        return replace(_ranking(query, own), follow_up_signals=signals, best_cosine=_best_cosine(own))

    # The subject counts for less where it is in doubt.
    found, near = about if search.needs_subject else match_both(own, about, chance / 2), nearness(about)
    found = favour(found, "subject", lambda chunk: chance * near(chunk))
    return Ranking(
        query.with_background(subject, weights.BACKGROUND),
        tuple(match_words(found, subject if search.needs_subject else query)),
        follows_on=True,
        follow_up_signals=signals,
        best_cosine=_best_cosine(own),
        subject_cosine=chance**2 * in_book,
        if_new=frozenset(each.chunk.chunk_id for each in own[:_HEDGED]),
        on_subject=frozenset(
            each.chunk.chunk_id for each in about if about[0].final - each.final < weights.WORTH_ADDING
        ),
    )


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
