"""What a conversation has been about, and what it has shown."""

from collections.abc import Sequence
from itertools import zip_longest

from askbook.answering.requests import exact_request
from askbook.answering.smalltalk import small_talk
from askbook.domain.chunks import Chunk, point_id_of
from askbook.domain.index import Index, Scope
from askbook.domain.messages import Messages
from askbook.domain.questions import Message, Question
from askbook.retrieval.query import build_query
from askbook.retrieval.scope import includes

_OPENING = 1500  # characters of an answer, which show its subject
_STILL_THE_SUBJECT = 0.5  # the share of the opening question that a later answer must hold
_MOST_CITED = 6


def earlier_turns(question: Question) -> Sequence[Message]:
    """A question that is asked again at once gets the same reply, so its first asking is left out."""
    asked = [place for place, message in enumerate(question.history) if message.role == "user"]
    is_repeat = asked and question.history[asked[-1]].content == question.text and not question.action
    return question.history[: asked[-1]] if is_repeat else question.history


def subjects(history: Sequence[Message], messages: Messages) -> list[str]:
    """The reader's questions, oldest first. A request has no subject but its selection."""

    def subject_of(message: Message) -> str:
        is_request = message.action or exact_request(message.content, messages) or small_talk(message.content)
        return " ".join(filter(None, ["" if is_request else message.content, message.selection]))

    return [text for message in history if message.role == "user" and (text := subject_of(message))]


def current_subject(history: Sequence[Message], messages: Messages, index: Index) -> str:
    """The question that opened the subject at hand, and the last one that followed on from it."""
    opening = last = ""
    for asked, answer in zip_longest(history, history[1:]):
        for text in subjects([asked], messages):
            follows_on = asked.follows_on
            # A client's own history does not say, but an answer that holds the opening question is still about it.
            if follows_on is None and opening and answer:
                query = build_query(opening, index)
                follows_on = query.coverage(query.analyser.words(answer.content[:_OPENING])) >= _STILL_THE_SUBJECT
            # A question that found nothing starts no subject.
            if asked.follows_on is False and opening and answer and not (answer.chunk_ids or asked.selection):
                continue
            opening, last = (opening, text) if follows_on and opening else (text, "")
    return f"{opening} {last}".strip()


def last_cited(history: Sequence[Message], index: Index, scope: Scope) -> tuple[Chunk, ...]:
    """Those that are still in the book and open to this reader. A newer selection makes them an old subject."""
    last = next((message for message in reversed(history) if message.chunk_ids or message.selection), None)
    chunks = filter(None, (index.chunk(point_id_of(each)) for each in last.chunk_ids[:_MOST_CITED])) if last else ()
    return tuple(chunk for chunk in chunks if includes(scope, index.catalog.by_id[chunk.page_id]))


def last_selection(history: Sequence[Message]) -> str:
    """The selection of the last turn, if it had one."""
    return next((message.selection or "" for message in reversed(history) if message.role == "user"), "")


def shown_text(history: Sequence[Message]) -> str:
    return "\n\n".join(message.content for message in history if message.role == "assistant")
