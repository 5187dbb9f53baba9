"""The labelled question sets, and what counts as a right passage or answer.

Each set's odd rows are for tuning, and its even rows are only ever scored.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import unquote, urlsplit

from askbook.domain.questions import Message, Question

Half = Literal["odd", "even", "all"]

NATURAL_SETS = ("jest-docs", "docusaurus-docs", "robotics-book", "openstax-biology", "frigate-docs")
TIDY_SETS = ("openstax-biology", "mtrag-cloud", "squad2-dev", "clapnq-dev")
# The questions on these are in benchmarks/data, whose README says where each book comes from.
TUNING_BOOKS = ("pnpm", "redux-toolkit", "typeorm", "navidrome")
ASIDE_BOOKS = ("react-router", "paperless-ngx", "testing-library", "prettier")
PASTE_BOOKS = ("ollama", "sveltekit", "pyodide")  # the pastes on other books were tuned on
ENTRY_BOOKS = ("robotics-book", "navidrome", "dashy", "frigate-docs", "ntfy", "pyodide", "pnpm", "fiber")
LANGUAGE_BOOKS = ("es", "hi", "ja", "ru", "th")
XQUAD_SETS = ("xquad/en", "xquad/de", "xquad/ar", "xquad/zh")
READ_CHARS = 2500  # what a reader will look through
PASSAGE_CHARS = 1800  # the most of one passage that counts

_OWN = Path(__file__).parent / "data"
_TITLE = re.compile(r"(?m)^\*\*.+\*\* \[\d+\]$")
_SHORT_ANSWER = 12  # words
_SHARED_RUN = 8


@dataclass(frozen=True)
class Labelled:
    question: Question
    answerable: bool
    pages: tuple[str, ...] = ()  # any page will do if there are none
    needs: tuple[tuple[str, ...], ...] = ()  # a right answer holds one phrase of each group
    answers: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    earlier: tuple[str, ...] = ()  # questions to ask first, in the same conversation
    unspaced: bool = False  # its language puts no spaces between words

    def is_gold(self, url: str | None) -> bool:
        return not self.pages or unquote(urlsplit(url or "").path).partition("/docs/")[2].strip("/") in self.pages

    def is_relevant(self, url: str, passage: str) -> bool:
        """For SQuAD, whose pages have nothing in common, the paragraph must be found."""
        if not self.evidence:
            return self.is_gold(url) if self.pages else self.helps(passage)
        says_it = any(holds(passage, answer) for answer in self.answers)
        return self.is_gold(url) and says_it and bool(_runs(self.evidence[0]) & _runs(passage))

    def helps(self, text: str) -> bool:
        return any(self._has(text, phrase) for group in self.needs for phrase in group)

    def is_right(self, urls: Sequence[str], answer: str, most: int | None = READ_CHARS) -> bool:
        text = re.sub(r" ?\[\d+\]", "", answer)[:most]
        says_it = all(any(self._has(text, phrase) for phrase in group) for group in self.needs)
        return self.answerable and says_it and (not self.pages or any(map(self.is_gold, urls)))

    def is_among(self, passages: Sequence[str], urls: Sequence[str] = ()) -> bool:
        return self.is_right(urls, "\n".join(passage[:PASSAGE_CHARS] for passage in passages), None)

    def _has(self, text: str, phrase: str) -> bool:
        return holds(text, phrase) or (self.unspaced and phrase in text)


def natural_questions(data: Path, name: str, half: Half = "all") -> list[Labelled]:
    return [_natural(row) for row in read_rows(data / name / "natural.jsonl", half)]


def own_questions(name: str) -> list[Labelled]:
    """Model-labelled, and kept here. All are for tuning."""
    natural = _on_book(name, _OWN / "natural-questions.jsonl")
    tidy = [row for row in read_rows(_OWN / "docs-questions.jsonl") if row["book"] == name]
    return natural + [_natural(row | {"needs": [row["answers"]] if row["answers"] else []}) for row in tidy]


def later_turns(name: str, kind: Literal["follows", "opens"]) -> list[Labelled]:
    """Of model-written conversations: the follow-ups, or the changes of subject. All are for tuning."""
    found = []
    for turns in (row["turns"] for row in read_rows(_OWN / "conversations.jsonl") if row["book"] == name):
        for place, turn in enumerate(turns):
            if place and turn["kind"] == kind:
                earlier = [each["text"] for each in turns[:place]]
                found.append(
                    _natural({**turn, "query": turn["text"], "answerable": bool(turn["needs"]), "earlier": earlier})
                )
    return found


def aside_questions(name: str) -> list[Labelled]:
    """Model-labelled, on a book that nothing was tuned on."""
    return _on_book(name, _OWN / "natural-questions-aside.jsonl")


def entry_questions(name: str) -> list[Labelled]:
    """Model-labelled. Each is answered by one entry of a troubleshooting list, and none was tuned on."""
    return _on_book(name, _OWN / "entry-questions.jsonl")


def pasted_errors(data: Path, name: str) -> list[Labelled]:
    return _on_book(name, data / "pastes.jsonl")


def language_questions(data: Path, name: str, half: Half = "all") -> list[Labelled]:
    """In the language that the book is named after."""
    if name in XQUAD_SETS:
        return natural_questions(data, name, half)
    return _on_book(name, _OWN / "other-languages.jsonl", half)


def tidy_questions(data: Path, name: str, half: Half = "all") -> list[Labelled]:
    found = []
    for row in read_rows(data / name / "questions.jsonl", half):
        pages, answers = tuple(row["pages"]), tuple(row["answers"])
        gold = " ".join((data / name / "docs" / f"{page}.md").read_text("utf-8") for page in pages)
        short = tuple(answer for answer in answers if len(tokens(answer)) <= _SHORT_ANSWER and holds(gold, answer))
        history = tuple(Message(turn["role"], turn["content"][:2000]) for turn in row.get("history", [])[-10:])
        evidence = tuple(row["evidence"]) if name.startswith("squad") else ()
        question = Question(row["query"], history=history)
        found.append(Labelled(question, row["answerable"], pages, (short,) if short else (), answers, evidence))
    return found


def off_topic_for(data: Path, name: str, half: Half = "all") -> list[Labelled]:
    """Another set's questions, of six words or more and without their conversations, or else everyday ones."""
    if name in (*XQUAD_SETS, *LANGUAGE_BOOKS):
        return everyday_questions(name[-2:], half)
    others = tidy_questions(data, "mtrag-cloud" if name in TIDY_SETS and name != "mtrag-cloud" else "clapnq-dev", half)
    texts = [other.question.text for other in others if len(tokens(other.question.text)) >= 6]
    return [Labelled(Question(text), answerable=False) for text in texts[: 100 if half == "all" else 50]]


def everyday_questions(language: str, half: Half = "all") -> list[Labelled]:
    """Model-written, on subjects that none of the books has."""
    rows = read_rows(_OWN / "off-topic-questions.jsonl", half)
    return [Labelled(Question(row["query"]), answerable=False) for row in rows if row["language"] == language]


def passages_of(answer: str) -> list[str]:
    """Each from its title line to the next."""
    starts = [title.start() for title in _TITLE.finditer(answer)] or [0]
    return [answer[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]


def tokens(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def holds(text: str, phrase: str) -> bool:
    return f" {' '.join(tokens(phrase))} " in f" {' '.join(tokens(text))} "


def _on_book(name: str, path: Path, half: Half = "all") -> list[Labelled]:
    return [_natural(row) for row in read_rows(path, half) if row["book"] == name]


def _natural(row: dict) -> Labelled:
    page = row.get("asked_on") and f"http://localhost:3000/docs/{row['asked_on']}"
    return Labelled(
        Question(row["query"], page_url=page),
        row["answerable"],
        needs=tuple(map(tuple, row["needs"])),
        earlier=tuple(row.get("earlier", ())),
        unspaced=row.get("substring", False),
    )


def read_rows(path: Path, half: Half = "all") -> list[dict]:
    rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    return rows if half == "all" else rows[half == "even" :: 2]


def _runs(text: str) -> set[tuple[str, ...]]:
    return set(zip(*(tokens(text)[start:] for start in range(_SHARED_RUN)), strict=False))
