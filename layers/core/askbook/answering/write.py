"""The fifth stage with no model: the passages as their author wrote them, an outline, or a refusal."""

from collections.abc import Generator, Sequence
from dataclasses import replace

from askbook.answering import render
from askbook.answering.actions import MOST_IN_AN_OUTLINE, openings
from askbook.answering.citations import Citations
from askbook.answering.cutting import MARK
from askbook.answering.decide import Verdict
from askbook.answering.plan import Plan, Request
from askbook.answering.pointers import point_back
from askbook.answering.render import links_to
from askbook.answering.select import Context
from askbook.answering.smalltalk import REPLIES, conversational
from askbook.domain.answers import Answer, FallbackReason, Link, Progress
from askbook.domain.book import shortened
from askbook.domain.chunks import Chunk
from askbook.domain.index import Index
from askbook.domain.messages import Phrase
from askbook.retrieval.scope import includes
from askbook.retrieval.search import Ranking
from askbook.text.language import name_of
from askbook.text.literal import literal

_MOST_CONTENTS = 5
_NEEDS_A_MODEL: dict[Request | None, Phrase] = {
    "explain": Phrase.TASK_EXPLAIN,
    "simplify": Phrase.TASK_SIMPLIFY,
    "quiz": Phrase.TASK_QUIZ,
    "hint": Phrase.TASK_HINT,
    "translate": Phrase.TASK_TRANSLATE,
}
_EXPLAINING = ("explain", "simplify")
_HAS_NOTHING: dict[Request | None, Phrase] = {"more": Phrase.THAT_IS_ALL, "code": Phrase.NO_CODE}


def write(
    plan: Plan, ranking: Ranking, context: Context, verdict: Verdict, index: Index, fallback: FallbackReason | None
) -> Generator[Progress, None, Answer]:
    """`fallback` is why a model that is set did not answer."""
    messages, request, citations = plan.messages, plan.request, Citations()
    # A small model barely tells "that worked" from "that made it worse", so this reply fits both.
    if request == "solved" and plan.guessed:
        return conversational(Phrase.MAYBE_SOLVED, messages)
    if request in REPLIES or request == "solved":
        return conversational(REPLIES.get(str(request), Phrase.THANKS), messages)
    # Nothing can be explained, but there may be text to show: around a selection, or further on for a loose request.
    has_text = (request == "explain" and plan.question.selection) or (request in _EXPLAINING and plan.guessed)
    is_shown_in_place = has_text and context.quoted and not context.selection
    if request in _NEEDS_A_MODEL and not is_shown_in_place:
        return _needs_a_model(plan, context, fallback)
    if (request in ("stuck", "fix") and not plan.question.selection and not plan.question.history) or (
        request in ("more", "code", "compare") and not plan.search.subject
    ):
        return nothing_to_add(Phrase.NEEDS_DETAIL, plan, index)
    if request in ("outline", "contents") and context.chunks:
        rest = [MARK] if len(context.chunks) > MOST_IN_AN_OUTLINE else []
        blocks = [render.outline(context.chunks[:MOST_IN_AN_OUTLINE], citations, ranking), *rest]
    elif context.seen and (not context.quoted or (ranking.follows_on and verdict.outcome == "refuse")):
        answer = point_back(context.seen, context.nearby, plan, ranking, verdict)
        yield from [answer.text] if answer.sources else []
        return answer
    elif not context.quoted and request in _HAS_NOTHING:
        return nothing_to_add(_HAS_NOTHING[request], plan, index)
    elif verdict.outcome == "refuse":
        nearest = [] if verdict.off_subject or plan.other_language else [each.chunk for each in ranking.candidates]
        # It may have been a follow-up after all.
        nearest = [*plan.cited[:1], *nearest] if nearest or ranking.follows_on else []
        return replace(refusal(plan, index, nearest, fallback), off_subject=verdict.off_subject)
    else:
        opening = [literal(messages.text(Phrase.NOT_SURE))] if verdict.outcome == "closest" else []
        blocks = [*opening, *render.passages(context.quoted, citations, ranking, index.catalog, messages)]
    for place, block in enumerate(blocks):
        yield f"\n\n{block}" if place else block
    answer = Answer("success", "\n\n".join(blocks), citations.sources, verdict.confidence, weak=verdict.weak)
    if is_shown_in_place:
        return replace(answer, notice=_why_not(plan, fallback))
    if seen := context.seen:
        notice = messages.text(Phrase.SHOWN_ABOVE, title=render.link_to(seen).title)
        return replace(answer, notice=notice, related=links_to([seen, *context.nearby]), points_to=seen.chunk_id)
    return replace(answer, related=links_to(context.nearby))


def refusal(plan: Plan, index: Index, nearest: Sequence[Chunk], fallback: FallbackReason | None = None) -> Answer:
    """With links to the nearest sections or, for a question on another subject, which has none, to the contents."""
    say = plan.messages.text
    if plan.question.mode == "selected_text":
        related = links_to(filter(None, [plan.selected]))
        return Answer("insufficient_context", say(Phrase.NOT_IN_SELECTION), related=related)
    if fallback not in (None, "unsupported"):
        message = say(Phrase.LIMITED_SEARCH)
    elif plan.other_language and not nearest:
        message = say(Phrase.OTHER_LANGUAGE, language=name_of(plan.language))
    else:
        # A site with no config has only its folder's name.
        has_title = index.info.title != index.info.title.lower() and index.info.title.lower() != "docs"
        message = say(Phrase.NOT_FOUND_IN_BOOK if has_title else Phrase.NOT_FOUND, title=shortened(index.info.title))
    related = links_to(nearest) or _contents(plan, index)
    return Answer("insufficient_context", message, related=related, off_subject=not nearest)


def nothing_to_add(phrase: Phrase, plan: Plan, index: Index) -> Answer:
    related = links_to(plan.cited) or _contents(plan, index)
    return Answer("insufficient_context", plan.messages.text(phrase), related=related, nothing_to_add=True)


def _needs_a_model(plan: Plan, context: Context, fallback: FallbackReason | None) -> Answer:
    related = links_to(context.chunks)
    offer = f" {plan.messages.text(Phrase.READ_SECTION)}" if related else ""
    return Answer("insufficient_context", _why_not(plan, fallback) + offer, related=related, nothing_to_add=True)


def _why_not(plan: Plan, fallback: FallbackReason | None) -> str:
    why = Phrase.UNSUPPORTED if fallback == "unsupported" else Phrase.MODEL_UNAVAILABLE if fallback else Phrase.NO_MODEL
    return plan.messages.text(why, task=plan.messages.text(_NEEDS_A_MODEL[plan.request]))


def _contents(plan: Plan, index: Index) -> tuple[Link, ...]:
    pages = [page for page in index.catalog.pages if includes(plan.search.scope, page) and "://" in page.url]
    return tuple(Link(shortened(page.title), page.url) for page in openings(pages)[:_MOST_CONTENTS])
