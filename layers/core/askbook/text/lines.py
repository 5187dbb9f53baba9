"""The smallest things in a passage that a reader can be pointed to: sentences, list items, rows and lines of code."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from askbook.domain.book import Block
from askbook.domain.chunks import Chunk
from askbook.text.analyser import Analyser
from askbook.text.markdown import CODE_SPAN, ITEM, cells, code_of, plain_inline
from askbook.text.passages import blocks_of
from askbook.text.sentences import split_sentences
from askbook.text.symbols import symbols

_BOLD_LABEL = re.compile(r"\*\*([^*]+)\*\*\W*\w")
_PLAIN_LABEL = re.compile(r"([^:.]+): \W*\w")
_LONGEST_LABEL = 80  # characters


@dataclass(frozen=True, slots=True)
class Line:
    block: int  # its block's position in the chunk
    markdown: str
    text: str  # as the page shows it
    words: frozenset[str]  # with those of its block's label
    is_code: bool
    label: tuple[str, ...]  # the words of its own, if it is an item or a row


@lru_cache(maxsize=512)
def lines_of(chunk: Chunk, analyser: Analyser) -> tuple[Line, ...]:
    lines = []
    for position, block in enumerate(blocks_of(chunk)):
        label, is_code = analyser.words(block.label), block.kind in ("code", "math")
        for markdown in filter(str.strip, pieces_of(block, chunk.language)):
            text = markdown.strip() if is_code else _shown(markdown, block)
            words = frozenset([*label, *analyser.words(text), *symbols(markdown)])
            entry = _label(markdown, block)
            own = analyser.words(plain_inline(entry)[:_LONGEST_LABEL]) if entry else ()
            lines.append(Line(position, markdown, text, words, is_code, tuple(own)))
    return tuple(line for line in lines if line.text)


def pieces_of(block: Block, language: str = "") -> list[str]:
    """Without a fence, or a table's header."""
    if block.kind == "paragraph":
        return [sentence for line in block.text.split("\n") for sentence in split_sentences(line, language)]
    if block.kind in ("code", "math"):
        return (code_of(block.text) if "\n" in block.text else block.text).split("\n")
    rows = block.text.split("\n")
    return rows[2:] or rows[:1] if block.kind == "table" else rows


def entry_labels(blocks: Sequence[Block]) -> list[str]:
    """What the items of lists and the rows of tables are each about. A bare name in code is left to the keywords."""
    entries = (block for block in blocks if block.kind in ("list", "table"))
    labels = (_label(markdown, block) for block in entries for markdown in pieces_of(block))
    in_words = (label for label in labels if any(map(str.isalpha, re.sub(CODE_SPAN, "", label))))
    plain = (plain_inline(label).strip(" :.") for label in in_words)
    return list(dict.fromkeys(label for label in plain if 0 < len(label) <= _LONGEST_LABEL))


def window(lengths: Sequence[int], focus: int, size: int) -> tuple[int, int]:
    """The pieces that fill `size`: from the start if the focus is near it, else from just before the focus."""
    if sum(lengths[: focus + 1]) <= size * 3 // 4 or sum(lengths) <= size:
        first = 0
    else:
        first = focus - sum(total <= size // 4 for total in accumulate(reversed(lengths[:focus])))
    return first, max(first + sum(total <= size for total in accumulate(lengths[first:])), focus + 1)


def _shown(markdown: str, block: Block) -> str:
    if block.kind == "table":
        return plain_inline(" | ".join(cells(markdown)))
    marker = ITEM.match(markdown) if block.kind == "list" else None
    return plain_inline(markdown[marker.end() if marker else 0 :])


def _label(markdown: str, block: Block) -> str:
    """A row's first cell, or what an item opens with, in bold or before a colon. Empty for any other line."""
    if block.kind == "table":
        return cells(markdown)[0]
    marker = ITEM.match(markdown) if block.kind == "list" else None
    found = marker and (_BOLD_LABEL.match(markdown, marker.end()) or _PLAIN_LABEL.match(markdown, marker.end()))
    return found[1] if found else ""
