"""The fields that every route's answer carries, besides its text and sources."""

from typing import Any, Self

from pydantic import Field

from askbook.api.schemas.fields import Id, Milliseconds, Result, Score
from askbook.domain.answers import Answer, AnswerKind, FallbackReason, Level, Status
from askbook.domain.timestamps import Timestamp
from askbook.service.reply import Reply


class ConfidenceScore(Result):
    retrieval_quality: Score
    coverage_score: Score
    entailment_score: Score
    lexical_overlap: Score
    overall: Score = Field(description="The four factors, weighted 0.35, 0.25, 0.25 and 0.15.")
    level: Level = Field(description="`high` from 0.8, `medium` from 0.6.")


class RelatedSection(Result):
    title: str
    url: str


class ResponseMetadata(Result):
    model: str = Field(description="What wrote the answer: a model's name, or `extractive`.")
    temperature: Score
    total_time_ms: Milliseconds
    retrieval_time_ms: Milliseconds
    generation_time_ms: Milliseconds
    tokens_used: int | None = Field(description="Billed by vendors.")
    timestamp: Timestamp

    @classmethod
    def of(cls, reply: Reply) -> Self:
        return cls(
            model=reply.answer.model,
            temperature=reply.answer.temperature,
            total_time_ms=round(reply.total_ms, 1),
            retrieval_time_ms=round(reply.answer.retrieval_ms, 1),
            generation_time_ms=round(reply.answer.generation_ms, 1),
            tokens_used=reply.answer.tokens,
            timestamp=reply.answered_at,
        )


class Outcome(Result):
    status: Status = Field(description="`insufficient_context` is a refusal; `conversational` a greeting or thanks.")
    answer_kind: AnswerKind | None = Field(
        description="`closest` is no answer, but the nearest passages. Null for a refusal or a greeting."
    )
    confidence: ConfidenceScore | None = Field(description="Null for a refusal.")
    fallback_reason: FallbackReason | None = Field(description="Why a cheaper path answered, if one did.")
    related: list[RelatedSection] = Field(
        description="The sections nearest to a refused question, or others that match a follow-up. "
        "An earlier one that the reply points to comes first."
    )
    notice: str | None = Field(description="A sentence to show with the answer, such as that a part was removed.")
    nothing_to_add: bool = Field(
        description="The refusal is a reply such as “That is all”, and does not mean that the book lacks an answer."
    )
    unverified: list[str] = Field(description="Pieces of the answer that the check could neither confirm nor disprove.")
    support_url: str | None = Field(description="Where to ask a person, with the question filled in.")


def outcome_of(answer: Answer) -> dict[str, Any]:
    """The fields of `Outcome`."""
    shared = {name: getattr(answer, name) for name in Outcome.model_fields if name != "answer_kind"}
    return shared | {"answer_kind": answer.kind}


class AnswerMetadata(Outcome):
    query_id: Id = Field(description="For `/api/feedback` and `askbook explain`.")
    model: str
    tokens_used: int | None

    @classmethod
    def of(cls, query_id: str, answer: Answer) -> Self:
        return cls(**outcome_of(answer), query_id=query_id, model=answer.model, tokens_used=answer.tokens)
