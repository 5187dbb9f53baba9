"""A question to its answer, through five stages: understand, retrieve, select, decide and write."""

import time
from collections.abc import Generator, Sequence
from dataclasses import replace

from askbook.answering.actions import pointed_at
from askbook.answering.decide import Verdict, decide
from askbook.answering.pins import find_pin, pinned_answer
from askbook.answering.plan import Plan
from askbook.answering.render import links_to, passage_of
from askbook.answering.requests import with_typed_request
from askbook.answering.select import Context, select
from askbook.answering.smalltalk import small_talk
from askbook.answering.support import support_url
from askbook.answering.understand import understand
from askbook.answering.write import write
from askbook.answering.written import Writing, write_with_model
from askbook.domain.answers import Answer, Progress, Retrieval
from askbook.domain.index import Index
from askbook.domain.models import Models
from askbook.domain.questions import Question
from askbook.domain.trace import Trace
from askbook.retrieval.search import Ranking, retrieve
from askbook.runtime.spending import SpendingGuard

_KEPT_PASSAGES = 5  # of those retrieved, besides the ones that are cited


def answer(question: Question, models: Models, guard: SpendingGuard) -> Generator[Progress, None, Answer]:
    """Yields the sections being read, and then each piece of the text once it is final."""
    if not question.action and (reply := small_talk(question.text)):
        return reply
    started, index = time.perf_counter(), models.index()
    plan = understand(question, index)
    if not question.action and (reply := small_talk(question.text, plan.messages)):
        return reply
    # A selection that is the only source needs no search of the book.
    in_book = question.mode == "full_book"
    ranking = retrieve(plan.search, index, models, guard) if in_book else Ranking(plan.search.query)
    pin = find_pin(plan, ranking, index, guard)
    searched = plan.search
    plan = plan if pin else with_typed_request(plan, ranking, guard)
    if in_book and plan.search is not searched:
        ranking = retrieve(plan.search, index, models, guard)
    context = select(plan, ranking, pointed_at(plan, ranking, index), index)
    verdict = decide(plan, ranking, context, None if guard.fallback_reason else models.refusal_threshold)
    retrieved = time.perf_counter()

    writing = Writing()
    if pin:
        writing = Writing(pinned := pinned_answer(pin, plan.messages))
        yield pinned.text
    elif (asks_model := models.generator and verdict.ask_model) or verdict.outcome != "refuse":
        yield links_to(quotation.chunk for quotation in context.quoted)
        if asks_model:
            writing = yield from write_with_model(plan, ranking, context, index, models, guard)
    result = writing.answer or (yield from write(plan, ranking, context, verdict, index, guard.fallback_reason))

    found = [passage_of(candidate.chunk, ranking) for candidate in ranking.candidates[:_KEPT_PASSAGES]]
    passages = {passage.chunk.chunk_id: passage for passage in [*(s.passage for s in result.sources), *found]}
    order = dict.fromkeys([*(passage.chunk.chunk_id for passage in found), *passages])
    pinned_by = [f"The pinned question {pin.question!r} matched ({pin.score:.2f})."] if pin else []
    return replace(
        result,
        passages=tuple(passages[chunk_id] for chunk_id in order),
        fallback_reason=guard.fallback_reason,
        retrieval_ms=(retrieved - started) * 1000,
        generation_ms=(time.perf_counter() - retrieved) * 1000,
        tokens=guard.tokens or None,
        generation=index.info.generation,
        trace=_trace(plan, ranking, context, verdict, writing, pinned_by),
        standalone=f"{plan.subject} {question.text}" if ranking.follows_on and question.history else None,
        support_url=support_url(index.catalog.project.support_url, question, result, plan.messages),
    )


def ask(question: Question, models: Models, guard: SpendingGuard | None = None) -> Answer:
    """The whole answer at once."""
    progress = answer(question, models, guard or SpendingGuard())
    while True:
        try:
            next(progress)
        except StopIteration as finished:
            result: Answer = finished.value
            return result


def search(question: Question, models: Models, top_k: int, guard: SpendingGuard | None = None) -> Retrieval:
    """The first two stages alone."""
    started, guard = time.perf_counter(), guard or SpendingGuard()
    index: Index = models.index()
    ranking = retrieve(understand(question, index).search, index, models, guard, top_k)
    return Retrieval(
        passages=tuple(passage_of(candidate.chunk, ranking) for candidate in ranking.candidates[:top_k]),
        generation=index.info.generation,
        keyword_only=ranking.vector is None,
        fallback_reason=guard.fallback_reason,
        tokens=guard.tokens,
        elapsed_ms=(time.perf_counter() - started) * 1000,
    )


def _trace(
    plan: Plan, ranking: Ranking, context: Context, verdict: Verdict, writing: Writing, notes: Sequence[str]
) -> Trace:
    query, paste, drafts = plan.search.query, plan.search.paste, writing.drafts
    steps = [
        f"Searched for: {ranking.query.text}",
        *([f"The synonyms added: {', '.join(query.synonyms)}."] if query.synonyms else []),
        *(f"A telling line of the paste: {line}" for line in (paste.error.text.splitlines() if paste else ())),
        *(notes or [f"With no model, the decision is {verdict.outcome!r}."]),
        *(step for draft in drafts for step in (draft.step, *(f"Searched for: {text}" for text in draft.searches))),
    ]
    read = [passage.chunk.chunk_id for draft in drafts for passage in draft.passages]
    return Trace(
        intent=plan.request or "question",
        searched=ranking.query.text,
        profile=verdict.profile,
        candidates=ranking.candidates,
        considered=tuple(dict.fromkeys(read or sorted(each for shown in context.quoted for each in shown.chunk_ids))),
        sentences=drafts[-1].checks if drafts else (),
        evidence=verdict.evidence,
        threshold=verdict.threshold,
        steps=tuple(steps),
        vector=ranking.vector,
    )
