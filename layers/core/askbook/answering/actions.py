"""What a button, or a typed request, is about. Each gives chunks in the order in which they are wanted."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from askbook.answering.plan import Plan, Request
from askbook.answering.select import was_shown
from askbook.domain.chunks import Chunk
from askbook.domain.index import Index, PageEntry
from askbook.domain.trace import Candidate
from askbook.retrieval import weights
from askbook.retrieval.scope import includes
from askbook.retrieval.search import Ranking

MOST_IN_AN_OUTLINE = 25

_RELATED = 6  # of a search's best chunks; those further down are no longer on the subject


def pointed_at(plan: Plan, ranking: Ranking, index: Index) -> Sequence[Chunk] | None:
    """None for a question, which is answered by its search alone."""
    action = _ACTIONS.get(plan.request) if not index.info.read_only else None
    return action(plan, ranking, index) if action else None


def openings(pages: Sequence[PageEntry]) -> list[PageEntry]:
    """The first page of each chapter, or the pages themselves if the book has no chapters."""
    chapters = [next(run) for _, run in groupby(pages, lambda page: page.chapter or page.page_id)]
    return chapters if len(chapters) > 1 else list(pages)


def _more(plan: Plan, ranking: Ranking, index: Index) -> list[Chunk]:
    """What is close to the subject, the rest of its page, what else is related, and then the page's start."""
    place = _place(plan)
    page = _page(plan, index)
    later = [chunk for chunk in page if place is None or chunk.chunk_index >= place.chunk_index]
    if place and not plan.selected:
        close = [each.chunk for each in ranking.candidates[:_RELATED] if not _strays(each, plan, ranking)]
        later = [*_beside(place, later), *(close if plan.search.subject else ()), *later]
    wanted = _once([*later, *_related(ranking), *page])
    return [chunk for chunk in wanted if not was_shown(chunk, plan.shown)]


def _strays(candidate: Candidate, plan: Plan, ranking: Ranking) -> bool:
    """Whether it leaves a follow-up's pages, without being both on the subject and a near rival of the best match."""
    best, chunk = ranking.candidates[0], candidate.chunk
    is_rival = chunk.chunk_id in ranking.on_subject and best.final - candidate.final < weights.WORTH_ADDING / 2
    return ranking.follows_on and not is_rival and chunk.page_id not in (best.chunk.page_id, *plan.search.cited_pages)


def _beside(place: Chunk, later: Sequence[Chunk]) -> list[Chunk]:
    """What lies under the same heading as the place, which is surest to be on its subject."""
    return [chunk for chunk in later if chunk.headings[: len(place.headings)] == place.headings]


def _outline(plan: Plan, ranking: Ranking, index: Index) -> list[Chunk]:
    """The first chunk of each of the page's sections, down to the deepest level that fits."""
    meant = _named_page(plan, index) or plan.page
    page = index.page_chunks([meant.page_id]) if meant else _page(plan, index)
    if not page:
        return _contents(plan, ranking, index)
    sections = [next(chunks) for _, chunks in groupby(page, lambda chunk: chunk.headings)]
    for depth in (2, 1):
        sections = [next(chunks) for _, chunks in groupby(sections, lambda chunk: chunk.headings[:depth])]  # noqa: B023
        if len(sections) <= MOST_IN_AN_OUTLINE:
            break
    return sections


def _named_page(plan: Plan, index: Index) -> PageEntry | None:
    """The page whose title a typed request names, with some word that is no part of asking for an outline."""
    query = plan.search.query
    own = query.weights.keys() - query.analyser.words(" ".join(plan.messages.examples("outline")))
    pages = index.catalog.pages if own and not plan.question.action else ()
    titles = {page: query.analyser.words(page.title) for page in pages if includes(plan.search.scope, page)}

    def agreement(page: PageEntry) -> tuple[float, float]:
        return SequenceMatcher(None, query.words, titles[page]).find_longest_match().size, query.coverage(titles[page])

    return max((page for page, title in titles.items() if not own.isdisjoint(title)), key=agreement, default=None)


def _contents(plan: Plan, ranking: Ranking, index: Index) -> list[Chunk]:
    pages = [page for page in index.catalog.pages if includes(plan.search.scope, page)]
    chunks = index.page_chunks([page.page_id for page in openings(pages)[: MOST_IN_AN_OUTLINE + 1]])
    return [chunk for chunk in chunks if chunk.chunk_index == 0]


def _code(plan: Plan, ranking: Ranking, index: Index) -> list[Chunk]:
    """The examples that go with the subject at hand. A button asks for those of the reader's page."""
    if plan.question.action and plan.page and not plan.selected:
        chunks = index.page_chunks([plan.page.page_id])
    else:
        chunks = _subject(plan, ranking, index)
    examples = [chunk for chunk in chunks if any(block.kind == "code" for block in chunk.blocks)]
    # A loose request may be for an example in words.
    if plan.guessed and not examples:
        return _more(plan, ranking, index)
    # After the subject's own example, the rest of the page has only those of other subjects.
    if examples and plan.cited and not plan.question.action and not plan.names_subject:
        return _beside(examples[0], [chunk for chunk in examples if chunk.page_id == examples[0].page_id])
    return [chunk for chunk in examples if not was_shown(chunk, plan.shown)] or examples


def _subject(plan: Plan, ranking: Ranking, index: Index) -> list[Chunk]:
    """The selection's section or what the last answer cited, then what is related, then the rest of the page."""
    if plan.names_subject and not plan.selected:
        return [candidate.chunk for candidate in ranking.candidates[:_RELATED]]
    place, page = _place(plan), _page(plan, index)
    own = _beside(place, page) if place and place.headings else [place] if place else page
    return _once([*filter(None, [plan.selected]), *own, *plan.cited, *_related(ranking), *page])


def _place(plan: Plan) -> Chunk | None:
    return plan.selected if plan.question.selection else next(iter(plan.cited), None)


def _page(plan: Plan, index: Index) -> list[Chunk]:
    """That of the subject at hand, or else the reader's."""
    owner = _place(plan) or (None if plan.question.selection else plan.page)
    return index.page_chunks([owner.page_id]) if owner else []


def _related(ranking: Ranking) -> list[Chunk]:
    return [each.chunk for each in ranking.candidates[:_RELATED] if each.chunk.chunk_id in ranking.on_subject]


def _once(chunks: Iterable[Chunk]) -> list[Chunk]:
    return list({chunk.chunk_id: chunk for chunk in chunks}.values())


_ACTIONS: Mapping[Request | None, Callable[[Plan, Ranking, Index], list[Chunk]]] = {
    "more": _more,
    "outline": _outline,
    "contents": _contents,
    "code": _code,
    "explain": _subject,
    "simplify": _subject,
    "quiz": _subject,
    "hint": _subject,
    "translate": _subject,
}
