"""Suggests the book's word for a typo that is one edit away from it."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from string import ascii_lowercase
from typing import TYPE_CHECKING

from askbook.text.analyser import STOP_WORDS, stem

if TYPE_CHECKING:
    from spellchecker import SpellChecker

_WORD = re.compile(r"(?<![\w./`-])[A-Z]?[a-z]{4,24}(?![\w/`-]|\.\w)")
_RELEASE = re.compile(r"(?<![\w.])\d+\.\d+(?!\.?\w)")
_MOST_TYPOS = 3  # with more unknown words than this, the question is about something else


def corrections(text: str, term_counts: Mapping[str, int]) -> dict[str, str]:
    """For each word that the book lacks, a word of the book's that it may be a typo of."""

    def is_known(word: str) -> bool:
        return stem(word) in term_counts

    unknown = {
        word
        for word in _WORD.findall(text)
        if not (word.lower() in STOP_WORDS or is_known(word) or is_contraction(word.lower()))
    }
    # People leave the last zero off a release's number.
    releases = {n: f"{n}.0" for n in _RELEASE.findall(text) if n not in term_counts and f"{n}.0" in term_counts}
    if not term_counts or len(unknown) > _MOST_TYPOS:
        return releases
    return releases | {word: fix for word in sorted(unknown) if (fix := _correction(word, is_known))}


def is_contraction(word: str) -> bool:
    """Whether it is stop words typed without their apostrophe, as "whats" and "dont" are."""
    is_negative = len(word) > 3 and word.endswith("nt") and not STOP_WORDS.isdisjoint((word[:-1], word[:-2]))
    return is_negative or stem(word) in STOP_WORDS


def _correction(word: str, is_known: Callable[[str], bool]) -> str | None:
    """The index holds stems, which many strings share that are no word. The dictionary tells them apart."""
    fixes = list(filter(is_known, _edits(word)))
    if not fixes or word in _dictionary():
        return None
    # A name of the book's is in no dictionary, and has no ending to speak of.
    names = (fix for fix in fixes if len(fix) - len(stem(fix)) <= 1 and not word.lower().startswith(stem(fix)))
    return next((fix for fix in fixes if fix in _dictionary()), None) or next(names, None)


@cache
def _dictionary() -> "SpellChecker":
    """It takes a fifth of a second to load, and most questions never need it."""
    from spellchecker import SpellChecker

    return SpellChecker()


def _edits(word: str) -> Iterator[str]:
    """The likelier typos first. Short words get no changed letter, which would often make another word."""
    cuts = [(word[:i], word[i:]) for i in range(1, len(word) + 1)]
    yield from (left + right[1] + right[0] + right[2:] for left, right in cuts if len(right) > 1)
    yield from (left + left[-1] + right for left, right in cuts)
    yield from (left + right[1:] for left, right in cuts if right and (len(word) > 5 or right[0] == left[-1]))
    yield from (left + letter + right for left, right in cuts if right for letter in ascii_lowercase)
    if len(word) > 6:
        yield from (left + letter + right[1:] for left, right in cuts if right for letter in ascii_lowercase)
