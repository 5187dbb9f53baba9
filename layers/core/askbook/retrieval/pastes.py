"""Finds the lines of a pasted log or traceback that carry its error."""

from collections import Counter
from dataclasses import dataclass

from askbook.domain.index import Index
from askbook.retrieval.query import Query, build_query
from askbook.text.keywords import Vocabulary, vocabularies

_MOST_LINES = 4
_MOST_DIGITS = 4  # in an ordinary word


@dataclass(frozen=True, slots=True)
class Paste:
    whole: Query  # with the words that the reader typed beside it
    error: Query

    @property
    def is_log(self) -> bool:
        return "\n" in self.whole.text.strip()


def typed_paste(text: str, query: Query, index: Index) -> Paste | None:
    """A question of several lines is a paste, as is one with the reader's own paths or ids. `query` is all of it."""
    error = _telling_lines(text, index) if "\n" in text.strip() else _telling_words(text, query.vocabulary)
    return Paste(query, build_query(error, index)) if error else None


def attached_paste(text: str, selection: str, index: Index) -> Paste | None:
    """So is a selection that the book does not hold. The words typed beside it count as a line of its error."""
    whole, error = f"{text}\n{selection}".strip(), f"{text}\n{_telling_lines(selection, index)}".strip()
    return Paste(build_query(whole, index), build_query(error, index)) if error else None


def _telling_lines(paste: str, index: Index) -> str:
    """Those whose words are rare in the paste and present in the book. Frames and prefixes repeat, so they lose."""
    vocabulary = vocabularies(index)[0]
    messages = (" ".join(word for word in line.split() if _tells(word, vocabulary)) for line in paste.splitlines())
    lines = {line: set(vocabulary.analyser.words(line)) for line in messages}
    repeats = Counter(word for words in lines.values() for word in words)

    def worth(line: str) -> float:
        known = sorted(word for word in lines[line] if word in vocabulary and not word[0].isdigit())
        return sum(vocabulary.rarity(word) / repeats[word] for word in known)

    best = sorted(filter(worth, lines), key=worth, reverse=True)[:_MOST_LINES]
    return "\n".join(line for line in lines if line in best)


def _telling_words(line: str, vocabulary: Vocabulary) -> str:
    """Empty if all of them are. A question may well be about a path that the book has."""
    words, in_book = line.split(), vocabulary.__contains__
    kept = [word for word in words if _tells(word, vocabulary) or all(map(in_book, vocabulary.analyser.words(word)))]
    return " ".join(kept) if kept != words else ""


def _tells(word: str, vocabulary: Vocabulary) -> bool:
    """A time, an id or a path differs from one machine to the next. A long number that the book has is a code."""
    if sum(map(str.isdigit, word)) > _MOST_DIGITS:
        numbers = filter(str.isdigit, vocabulary.analyser.words(word))
        return any(len(number) > _MOST_DIGITS and number in vocabulary for number in numbers)
    return word.count("/") + word.count("\\") < 2
