"""The names and values that a model may bring into the book's code: its own variables, and the reader's."""

import re
from collections.abc import Iterator
from itertools import product
from math import isclose
from string import ascii_letters

from askbook.answering.grounding.evidence import FIGURE, Evidence, holds

_PLACEHOLDER = r"(?<![^\W_])(?:<[\w -]{1,40}>|\{[\w-]{1,40}\})"
_ANY_NUMBER = r"\d[\d.]{0,12}"
_ASSIGNMENT = re.compile(r"(?m)^[ \t]{0,40}((?:const|let|var) )?\[?(\w+(?:, \w+){0,5})\]?(?:: [^=\n]{1,80})? :?= ")
_DEFINITION = re.compile(r"\b(?:class (\w+)|(?:def|func|function) (\w+) ?(?:\(([^()]{0,300})\))?)")
_LONGEST_WORD = 120  # characters
_MOST_FIGURES = 8  # in a paste that has more, almost any figure would follow from one of them
# From one unit of time or size to another.
_FACTORS = (7, 24, 60, 7 * 24, 24 * 60, 60 * 60, 24 * 60 * 60, 1000, 60 * 1000, 1000**2, 1024, 1024**2, 1024**3)


def variables_of(code: str) -> set[str]:
    """Those that a program makes for itself. What it exports, or unpacks by name, is named by the library."""
    names, rest = set(), _ASSIGNMENT.sub("", code)
    for keyword, targets in _ASSIGNMENT.findall(code):
        # Without a keyword it may be a setting, which nothing would read again.
        names |= {name for name in targets.split(", ") if name.isidentifier() and (keyword or holds(rest, name))}
    # One that is passed on under its own name is an option too.
    return {n for n in names if not any(key in rest for key in (f"{n}:", f"{n}=", f".{n}", f"{{ {n}", f"{n} }}"))}


def defined_in(code: str) -> set[str]:
    """Its classes, functions and parameters. Any of them may be one that the library is meant to look for."""
    names = (name for found in _DEFINITION.findall(code) for name in (*found[:2], *found[2].split(",")))
    return {own[0] for name in names if (own := re.match(r"\w+", name.strip(" *\n")))}


def is_placeholder(word: str, code: str) -> bool:
    """As in `mount <volume-id>`. It claims nothing, unlike an element's tag."""
    return "</" not in code and word.islower() and any(f"{before}<{word}>" in code for before in " =")


def is_readers_folder(word: str, evidence: Evidence) -> bool:
    """As `acme-project/` is, for their "acme" and the book's `demo-project/`."""
    parts = word.removesuffix("/").split("-") if word.endswith("/") else []
    theirs = [part for part in parts if evidence.from_reader(part)]
    return bool(theirs) and all(part in theirs or evidence.in_book(part) for part in parts)


def is_readers(word: str, evidence: Evidence) -> bool:
    """Whether the reader gave a part of it, or its figure: their "30 days" may become `30d`."""
    return any(map(evidence.from_reader, [*parts_of(word), *filter(None, [_figure_in(word)])]))


def parts_of(word: str) -> list[str]:
    """Those of a path or an address."""
    parts = word.replace("@", "/").replace("#", "/").split("/")
    return [part.removeprefix("*.").rstrip("*") for part in parts if any(map(str.isalnum, part))]


def filled_pattern(word: str, evidence: Evidence) -> str:
    """The book's `APP_<NAME>_TOKEN` if the reader's name fills that, or its `python3.9` if their number changes it."""
    for before, name, after in _around_a_name(word, evidence):
        is_number = name[0].isdigit() and before[-1:].isalpha()
        if pattern := _in_book(before, _ANY_NUMBER if is_number else _PLACEHOLDER, after, evidence):
            return pattern
    return ""


def may_be_derived(word: str, evidence: Evidence) -> bool:
    """Whether it could follow from the conversation. That proves it neither right nor wrong."""
    # A follow-up often builds on the code of an earlier answer, whose passages are no longer at hand.
    was_given = not _figure_in(word) and holds(evidence.answered, word)
    return was_given or _is_worked_out(_figure_in(word), evidence) or _holds_readers_name(word, evidence)


def may_suit_their_amount(word: str, evidence: Evidence) -> bool:
    """For a reader with a file of 20MB, a model picks a limit of 25. Their amount is a figure that the book lacks."""
    amounts = filter(_figure_in, evidence.typed)
    return bool(_figure_in(word)) and word.count(".") < 2 and not all(map(evidence.in_book, amounts))


def is_readers_class(word: str, evidence: Evidence) -> bool:
    """Their "line items" may become the class `LineItem`."""
    roots = evidence.words(word) if word.isalpha() and word[0].isupper() and not word.isupper() else ()
    return bool(roots) and f" {' '.join(roots)} " in f" {' '.join(evidence.asked_in_order)} "


def _holds_readers_name(word: str, evidence: Evidence) -> bool:
    """As `APP_ACME_TOKEN` does, and `student.addCourse`: the book has all its other words, and lacks the name."""
    roots = set(evidence.words(word))
    name = roots - evidence.vocabulary
    # An invented setting or function is often made of the question's words too, so only these two shapes count.
    is_variable = word.isupper() and len(roots - name) > 1
    is_method = "." in word and not name.isdisjoint(evidence.words(word.partition(".")[0]))
    return bool(name) and name <= evidence.asked and (is_variable or is_method)


def _is_worked_out(figure: str, evidence: Evidence) -> bool:
    """The reader's 2 days are 48 hours, and a range that starts at their version 2.4.1 may end at 2.5.0."""
    theirs, figure = evidence.figures(evidence.reader) if figure else (), figure.replace(",", "")
    if not 0 < len(theirs) <= _MOST_FIGURES:
        return False
    if figure.count(".") > 1:
        return any("." in other and other.partition(".")[0] == figure.partition(".")[0] for other in theirs)
    amounts = [float(other) for other in theirs if other.count(".") < 2]
    return any(
        isclose(float(figure), amount * factor) or isclose(float(figure) * factor, amount)
        for amount, factor in product(amounts, _FACTORS)
    )


def _figure_in(word: str) -> str:
    """Of a figure with or without a short unit."""
    figure = word.rstrip(ascii_letters)
    return figure if figure[:1].isdigit() and FIGURE.fullmatch(figure) and len(word) <= len(figure) + 3 else ""


def _around_a_name(word: str, evidence: Evidence) -> Iterator[tuple[str, str, str]]:
    """Each way to cut it into a start, a word of the reader's, and an end. An option is never theirs to name."""
    if word.startswith("-") or len(word) > _LONGEST_WORD:
        return
    folded = word.lower().replace("-", "_")
    for name in (name for name in evidence.typed if name.replace("-", "_") in folded):
        start = folded.index(name.replace("-", "_"))
        before, after = word[:start], word[start + len(name) :]
        runs_on = after[:1].isalnum() or before[-1:].isdigit() or (before[-1:].isalpha() and name[0].isalpha())
        if not runs_on and any(map(str.isalpha, before + after)):
            yield before, name, after


def _in_book(before: str, middle: str, after: str, evidence: Evidence) -> str:
    found = re.search(rf"(?<![\w-]){re.escape(before)}{middle}{re.escape(after)}(?![\w-])", evidence.book)
    return found[0] if found else ""
