"""Every number in the pipeline that was chosen on labelled questions. `benchmarks.fit` prints the fitted ones."""

import math
from collections.abc import Mapping

Signals = Mapping[str, float]

RANKING = {
    "cosine": 6.0,
    "question": 8.0,  # the cosine of its nearest expansion, or its own again if it has none
    "keyword": 4.0,
    "phrases": 4.0,  # the share of the question's neighbouring words that are neighbours in the chunk too
    "rerank": 0.6,
    "heading": 2.0,  # the chunk's heading names a paste's error
    "subject": 15.0,  # how near it lies to the chunks that match a follow-up's subject
    # The labelled sets have too few questions that these decide, so they are set and not fitted.
    "literal": 8.0,
    "quote": 4.0,
    "page": 1.5,  # once for the reader's page, and once for a page that the answer before a follow-up cited
    "outdated": -20.0,
    "thread": -5.5,
}
LABEL_HANDICAP = 0.2  # of cosine: a label has so few words that it is often near a question by chance

# Above 0, a question follows on from its subject.
FOLLOW_UP = {
    "bias": 6.8,
    "overlap": 1.0,  # how well it matches the subject's chunks, against its best match anywhere
    "keyword": 5.4,  # its words occur near those chunks
    "match": -5.3,  # it has a close match without any subject
    "length": -0.9,
    "unknown": -1.4,  # for each of its words that the book never uses
    "stop_words": 9.2,  # how much more of its meaning than usual lies in words such as "it"
    "selected": 1.4,
}
TEMPERATURE = 2.0  # a chunk that scores this much less is 1/e times as likely to be the one that was meant
BACKGROUND = 0.3  # the weight of a subject's words beside a follow-up's, and of a whole paste beside its error

# Whether a question is on the book's subject: by cosines, by cosines of unknown scale, or by keywords alone.
ON_SUBJECT = {
    "cosine": {"bias": -5.6, "cosine": 20.0, "unknown": -4.6, "cohesion": 6.7, "coverage": 3.5},
    "peak": {"bias": -2.3, "peak": 21.1, "unknown": -6.5, "cohesion": 5.5, "strength": 2.9},
    "keywords": {"bias": -3.4, "strength": 4.3, "unknown": -5.0, "cohesion": 4.8, "coverage": 5.8},
}
# Whether the first passage answers it, with a local reranker and without.
ANSWERS = {
    "reranker": {"bias": -0.4, "lead": 0.3, "rerank": 0.12, "unknown": -2.0},
    "keywords": {"bias": -3.4, "lead": 0.51, "coverage": 2.6, "length": 0.65},
}
CLEAR_PEAK = 0.28  # the most that a peak counts for, as its scale is unknown
ONE_SUBJECT = 0.042  # the cohesion from which a book is on one subject; an encyclopedia has half of it
RELEVANT = -3.0  # the English reranker's score from which a passage is likely to be on the question
REFUSAL = 0.25
REFUSAL_WITH_A_MODEL = 0.05
SURE = 0.69  # the chance of being right from which a quotation is a direct answer
WEAK = 0.3  # and below which the book may lack the answer
HALF_UNKNOWN = 0.45  # as it may if it never uses this share of the question's words
WORTH_ADDING = 6.0  # how far a further passage may score below the first

# A short message is a request if it is this like an example, and this much more than it is like the book.
LIKE_AN_EXAMPLE = 0.42
AHEAD_OF_THE_BOOK = 0.15
PLAINLY_A_QUESTION = 0.6  # with a passage this near, the examples are not even embedded

# Above 0, a question is one of a pin's.
PIN = {"bias": -4.2, "likeness": 8.1, "swap": -4.6}


def weighted(weights: Signals, signals: Signals) -> float:
    return sum(weight * signals.get(name, 0.0) for name, weight in weights.items())


def logistic(score: float) -> float:
    return 1 / (1 + math.exp(-max(min(score, 30.0), -30.0)))
