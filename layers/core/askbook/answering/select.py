"""The third stage: the whole passages that an answer is made of."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from askbook.answering.cutting import GAP, is_lead_in
from askbook.answering.plan import Plan
from askbook.answering.quoting import (
    Quotation,
    as_shown,
    asks_for_all_steps,
    is_in,
    is_repeat,
    is_unasked_tab,
    quote,
    without_repeats,
)
from askbook.answering.selection import as_chunk
from askbook.domain.book import Block
from askbook.domain.chunks import Chunk
from askbook.domain.index import Index
from askbook.domain.messages import Phrase
from askbook.retrieval import weights
from askbook.retrieval.query import Query, build_query
from askbook.retrieval.search import Ranking
from askbook.text.lines import pieces_of
from askbook.text.passages import blocks_of

MOST_QUOTED = 3

# In characters.
USUAL_SIZE = 2000
_SMALL_SIZE = 600  # of a model's later passages, so that more of them fit
_LONGEST_LATER = 2200
_MOST_FOR_A_MODEL = 25
_MOST_FOR_A_REQUEST = 2


@dataclass(frozen=True, slots=True)
class Context:
    quoted: tuple[Quotation, ...] = ()  # for a reply with no model, best first
    pointed_at: bool = False  # the reader chose the first of them, so no search has to vouch for it
    chunks: tuple[Chunk, ...] = ()  # what a request is about
    selection: Chunk | None = None  # if that is the only source
    seen: Chunk | None = None  # the best match, if the conversation has shown it already
    nearby: tuple[Chunk, ...] = ()  # match a follow-up well but may be on another subject, so they are only linked to


def select(plan: Plan, ranking: Ranking, wanted: Sequence[Chunk] | None, index: Index) -> Context:
    """`wanted` is what a request is about, and None for a question."""
    if plan.question.mode == "selected_text":
        selection = as_chunk(plan.question.selection or "", plan.selected, plan.messages.text(Phrase.YOUR_SELECTION))
        quoted = quote(selection, [], ranking.query, USUAL_SIZE)
        return Context((quoted,), chunks=(selection,) if plan.request else (), selection=selection)
    return _from_search(plan, ranking, index) if wanted is None else _for_a_request(plan, ranking, wanted, index)


def _for_a_request(plan: Plan, ranking: Ranking, wanted: Sequence[Chunk], index: Index) -> Context:
    """The first of what it is about that the reader has not seen yet. A selection is always shown in its place."""
    chosen: list[Quotation] = []
    for chunk in wanted:
        if len(chosen) == _MOST_FOR_A_REQUEST:
            break
        shown = "" if chunk is plan.selected else plan.shown + _text_of(chosen)
        is_new = not was_shown(chunk, shown) and not _is_covered(chunk, chosen, ranking.query)
        if is_new and all(chunk.section != each.chunk.section for each in chosen):
            rest = shown if plan.request == "more" and chunk is not plan.selected else None
            quotation = quote(chunk, index.page_chunks([chunk.page_id]), ranking.query, USUAL_SIZE, shown=rest)
            chosen += _if_new(quotation, shown)
    is_seen = wanted and (not chosen or (plan.request == "code" and was_shown(wanted[0], plan.shown)))
    seen = _seen(wanted, plan, index) if is_seen else None
    return Context(tuple(chosen), pointed_at=True, chunks=tuple(wanted), seen=seen)


def _from_search(plan: Plan, ranking: Ranking, index: Index) -> Context:
    """The best passage that the reader has not seen yet, and up to two more that come close to it."""
    chosen = list(_about_selection(plan, ranking, index))
    pointed_at, best, nearby = bool(chosen), None, []
    # It is no use to send a reader who is stuck back to what did not help.
    seen = _seen([each.chunk for each in ranking.candidates], plan, index) if plan.request != "stuck" else None
    if seen and ranking.follows_on:  # it may well be the answer, so the bar for others is not lowered
        best = ranking.candidates[0].final
    for candidate in ranking.candidates:
        chunk = candidate.chunk
        if len(chosen) == MOST_QUOTED or (best is not None and candidate.final < best - weights.WORTH_ADDING):
            break
        is_old = (chosen or seen) and candidate.signals["outdated"]  # no addition to a current answer
        if is_old or _is_covered(chunk, chosen, ranking.query) or was_shown(chunk, plan.shown):
            continue
        if (chosen or seen) and _may_leave_subject(chunk, plan, ranking, after_pointer=bool(seen)):
            nearby.append(chunk)
        else:
            shown = plan.shown + _text_of(chosen)
            quotation = _passage(chunk, ranking.query, index, USUAL_SIZE, shown, opens=not chosen)
            # A new chunk can lie in a procedure or an example that was shown, which its passage would repeat.
            if not _is_mostly_in(quotation.blocks, shown) and (new := _if_new(quotation, shown)):
                chosen += new
                best = candidate.final if best is None else best
    nearby = [chunk for chunk in nearby if all(chunk.section != each.chunk.section for each in chosen)]
    return Context(tuple(chosen), pointed_at, seen=None if pointed_at else seen, nearby=tuple(nearby))


def _may_leave_subject(chunk: Chunk, plan: Plan, ranking: Ranking, *, after_pointer: bool) -> bool:
    """A follow-up's reply keeps to the page of its best match, or of the selection.

    Beside a pointer any passage looks like the answer, so there it must also match the subject.
    """
    is_elsewhere = all(chunk.page_id != own.page_id for own in (ranking.candidates[0].chunk, plan.selected) if own)
    return ranking.follows_on and (is_elsewhere or (after_pointer and chunk.chunk_id not in ranking.on_subject))


def _if_new(quotation: Quotation, shown: str) -> list[Quotation]:
    """What is left of it without the text that was shown, unless that only leads in to such text."""
    rest = without_repeats(quotation, shown)
    return [rest] if not shown or any(block is not GAP and not is_lead_in(block) for block in rest.blocks) else []


def _seen(ranked: Iterable[Chunk], plan: Plan, index: Index) -> Chunk | None:
    """The best of them, if it was shown. Of several pages that share its text, that is the one that was cited."""
    cited = {chunk_id for message in plan.question.history for chunk_id in message.chunk_ids}
    for chunk in takewhile(lambda each: was_shown(each, plan.shown), ranked):
        # A client's own history names no chunks.
        if not cited or any(each.chunk_id in cited for each in (chunk, *index.page_chunks([chunk.page_id]))):
            return chunk
    return None


def for_a_model(
    first: Sequence[Chunk],
    rankings: Sequence[Ranking],
    beside: Sequence[Chunk],
    index: Index,
    budget: int,
    *,
    brief: bool,
) -> list[Quotation]:
    """Whole passages to about `budget` characters: those of `first`, then of each ranking in turn.

    Those of `beside` come after the best few. With `brief` each is as short as it can be, as for a summary.
    """
    ranks = range(max(len(ranking.candidates) for ranking in rankings))
    found = [(r.candidates[n].chunk, r.query) for n in ranks for r in rankings if n < len(r.candidates) and not brief]
    given, earlier = ([(chunk, rankings[-1].query) for chunk in chunks] for chunks in (first, beside))
    wanted = [*given, *found[:MOST_QUOTED], *earlier * (not brief), *found[MOST_QUOTED:]][: 2 * _MOST_FOR_A_MODEL]
    # The pages are read in one call, and then remembered.
    index.page_chunks([chunk.page_id for chunk, _ in wanted[:_MOST_FOR_A_MODEL] if chunk.blocks])
    chosen: list[Quotation] = []
    for chunk, query in wanted:
        if budget <= 0 or len(chosen) == _MOST_FOR_A_MODEL:
            break
        if not _is_covered(chunk, chosen, query):
            is_leading = len(chosen) < MOST_QUOTED and not brief
            size = USUAL_SIZE if is_leading else budget // (len(wanted) - len(chosen)) // 2 if brief else _SMALL_SIZE
            shown = _text_of(chosen)
            # Many chunks of one long table or example can all lead to the same passage.
            for quotation in _if_new(_passage(chunk, query, index, size, shown, opens=not chosen), shown):
                length = sum(len(block.text) for block in quotation.blocks)
                # A later passage that is long would push out several others.
                if is_leading or length <= _LONGEST_LATER:
                    chosen.append(quotation)
                    budget -= length
    return chosen


def was_shown(chunk: Chunk, shown: str) -> bool:
    """Whether most of the chunk is in this text. Of tabs it may have only one."""
    if not shown:
        return False
    blocks = [block for block in blocks_of(chunk) if not block.tab] or blocks_of(chunk)[:1]
    if chunk.continues:  # its first block has a fence or header that the whole block lacks there
        blocks = [Block(blocks[0].kind, max(pieces_of(blocks[0]), key=len, default="")), *blocks[1:]]
    return _is_mostly_in(blocks, shown)


def _is_mostly_in(blocks: Sequence[Block], shown: str) -> bool:
    unread = sum(len(block.text) for block in blocks if not is_in(block, shown))
    return 3 * unread < sum(len(block.text) for block in blocks)


def _passage(chunk: Chunk, query: Query, index: Index, size: int, shown: str = "", *, opens: bool) -> Quotation:
    """Without any long block that the reader has been `shown`."""
    page = index.page_chunks([chunk.page_id]) if chunk.blocks else []
    if shown and not chunk.step:  # a lead-in must not go on into what was shown, unless that is one of its steps
        depth = len(chunk.headings)
        later = (each for each in page if each.chunk_index > chunk.chunk_index and not each.step)
        below = (each for each in later if len(each.headings) > depth and each.headings[:depth] == chunk.headings)
        end = next((each for each in below if was_shown(each, shown)), None)
        page = page[: page.index(end)] if end else page
    all_steps = size == USUAL_SIZE and asks_for_all_steps(chunk, query)
    whole = quote(chunk, page, query, size, all_steps=all_steps, opens=opens)
    # A step may be the same in two procedures, and neither is whole without it.
    repeats = shown and not any(b.step for b in whole.blocks) and any(is_repeat(b, shown) for b in whole.blocks)
    return quote(chunk, page, query, size, shown=shown) if repeats and not chunk.continues else whole


def _is_covered(chunk: Chunk, chosen: Sequence[Quotation], query: Query) -> bool:
    """Whether these passages show it already, the same text from another page, or its example in another language."""
    if any(chunk.section == each.chunk.section for each in chosen) and is_unasked_tab(chunk, query):
        return True
    return any(chunk.chunk_id in each.chunk_ids for each in chosen) or was_shown(chunk, _text_of(chosen))


def _text_of(quotations: Sequence[Quotation]) -> str:
    return "".join(as_shown(block) for quotation in quotations for block in quotation.blocks)


def _about_selection(plan: Plan, ranking: Ranking, index: Index) -> Iterator[Quotation]:
    if plan.selected and plan.question.selection and ranking.follows_on:
        yield _passage(plan.selected, build_query(plan.question.selection[:200], index), index, USUAL_SIZE, opens=True)
