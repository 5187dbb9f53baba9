"""The reply with no model when the best match was shown earlier in the conversation, and nothing else is near."""

from collections.abc import Sequence

from askbook.answering.citations import Citations
from askbook.answering.decide import Verdict, of_quotation
from askbook.answering.plan import Plan
from askbook.answering.render import link_to, links_to, passage_of
from askbook.answering.select import was_shown
from askbook.domain.answers import Answer
from askbook.domain.book import shortened
from askbook.domain.chunks import Chunk
from askbook.domain.messages import Phrase
from askbook.retrieval.ranking import best_line
from askbook.retrieval.search import Ranking
from askbook.text.literal import literal


def point_back(seen: Chunk, nearby: Sequence[Chunk], plan: Plan, ranking: Ranking, verdict: Verdict) -> Answer:
    """It cites the line that matches, so that the reader need not go through the passage again."""
    say = plan.messages.text
    if plan.request == "compare":
        shown = (each.chunk for each in ranking.candidates if was_shown(each.chunk, plan.shown))
        other = next((chunk for chunk in shown if chunk.section != seen.section), None)
        return _citing([seen, *filter(None, [other])], say(Phrase.BOTH_ABOVE), nearby, ranking)
    if not (plan.request or verdict.unmatched):
        return _citing([seen], say(Phrase.SHOWN_ABOVE, title=shortened(seen.section_title)), nearby, ranking)
    # A request has no words to match a line, and nor has a question whose words the book lacks.
    text = say(Phrase.SHOWN_ABOVE if plan.request else Phrase.NEAREST_ABOVE, title=link_to(seen).title)
    related, is_request = links_to([seen]), bool(plan.request)
    return Answer("insufficient_context", text, related=related, points_to=seen.chunk_id, nothing_to_add=is_request)


def _citing(chunks: Sequence[Chunk], text: str, nearby: Sequence[Chunk], ranking: Ranking) -> Answer:
    citations, markers = Citations(), ""
    for chunk in chunks:
        line = best_line(chunk, ranking.query)
        markers += citations.cite(passage_of(chunk, ranking), line.text if line else chunk.content)
    others = links_to(other for other in nearby if all(other.section != chunk.section for chunk in chunks))
    return Answer("success", f"{literal(text)} {markers}", citations.sources, of_quotation(0.0), related=others)
