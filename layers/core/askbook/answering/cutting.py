"""Chooses the consecutive blocks that make a whole passage, and marks every place where text is left out."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from askbook.domain.book import Block
from askbook.text.lines import pieces_of, window
from askbook.text.markdown import list_items

MARK = "…"
GAP = Block("paragraph", MARK)

# All in characters.
LONGEST_WHOLE = 5000  # a procedure, or an example with its text, may outgrow a passage's usual size up to this
_LONGEST_BLOCK = 3000
_LONGEST_LINE = 1500
_LONGEST_REMARK = 800


def passage_blocks(blocks: Sequence[Block], focus: int, line: str, size: int) -> list[tuple[int | None, Block]]:
    """About `size` characters around `line` of `blocks[focus]`, each block with its position. A gap has none."""
    units = _units(blocks)
    own = next(unit for unit in units if focus in unit)
    if _length(blocks, own) <= LONGEST_WHOLE:
        kept = _around(blocks, units, focus, size)
        # What follows an example may say that it is a bad one.
        following = next((unit for unit in units if unit[0] == kept[-1] + 1), [])
        is_remark = blocks[kept[-1]].kind == "code" and _length(blocks, following) <= _LONGEST_REMARK
        # A short start, such as an error without its fix, is worth a longer passage.
        is_start = 2 * _length(blocks, kept) < size and _length(blocks, kept + following) <= 2 * size
        if is_remark or is_start:
            kept += following
    else:
        # Without a limit, a page made only of lead-ins would be one group.
        kept = _around(blocks, _groups(blocks, own, _introduces, most=8), focus, size)
        kept = sorted({*kept, *(n for n in own if blocks[n].warning and len(blocks[n].text) < size)})
    shown: list[tuple[int | None, Block]] = []
    for previous, position in zip([-1, *kept], kept, strict=False):
        shown += [(None, GAP)] if position > previous + 1 else []
        block = blocks[position]
        is_too_long = len(block.text) > (LONGEST_WHOLE if block.step else _LONGEST_BLOCK)
        parts = _cut(block, line if position == focus else "", size) if is_too_long else [block]
        shown += [(None if part is GAP else position, part) for part in parts]
    # What a last lead-in announces may be a picture, or the next sections.
    shown += [(None, GAP)] if kept[-1] < len(blocks) - 1 or is_lead_in(blocks[-1]) else []
    return [each for n, each in enumerate(shown) if not (n and each[1] is GAP and shown[n - 1][1] is GAP)]


def is_lead_in(block: Block) -> bool:
    """Whether it ends in a colon, or is a line in bold, and so says nothing without what follows."""
    is_bold = block.text.startswith("**") and block.text.endswith("**") and block.text.count("**") == 2
    return block.kind == "paragraph" and (is_bold or block.text.rstrip("*").endswith((":", "：")))


def _units(blocks: Sequence[Block]) -> list[list[int]]:
    """The runs of blocks that make no sense apart."""
    units: list[list[int]] = []
    numbered = None  # the unit in which the last numbered list began
    for unit in _groups(blocks, range(len(blocks)), _belongs_with, most=len(blocks)):
        steps = [blocks[n].step for n in unit if blocks[n].step]
        if steps and steps[0] > 1 and numbered is not None:  # the list goes on after text between its items
            units[numbered:] = [[n for earlier in units[numbered:] for n in earlier] + unit]
        else:
            numbered = len(units) if steps else numbered
            units.append(unit)
    return units


def _belongs_with(before: Block, block: Block) -> bool:
    # A warning may come before or after what it warns of.
    same_box = bool(block.label) and block.label == before.label
    in_tabs = bool(block.tab and before.tab)
    return (
        block.kind != "paragraph"
        or is_lead_in(before)
        or block.nested
        or block.warning
        or before.warning
        or same_box
        or in_tabs
    )


def _introduces(before: Block, block: Block) -> bool:
    return is_lead_in(before) or (block.kind != "paragraph" and (before.kind == "paragraph" or block.nested))


def _groups(
    blocks: Sequence[Block], among: Sequence[int], joins: Callable[[Block, Block], bool], *, most: int
) -> list[list[int]]:
    groups: list[list[int]] = []
    for n in among:
        if groups and joins(blocks[n - 1], blocks[n]) and len(groups[-1]) < most:
            groups[-1].append(n)
        else:
            groups.append([n])
    return groups


def _around(blocks: Sequence[Block], groups: list[list[int]], focus: int, size: int) -> list[int]:
    own = next(n for n, group in enumerate(groups) if focus in group)
    first, last = window([_length(blocks, group) for group in groups], own, size)
    return [n for group in groups[first:last] for n in group]


def _length(blocks: Sequence[Block], among: Sequence[int]) -> int:
    return sum(len(blocks[n].text) for n in among)


def _cut(block: Block, line: str, size: int) -> list[Block]:
    """The part of a block around `line`, cut between its sentences, outermost items, rows or lines."""
    pieces = list_items(block.text) if block.kind == "list" else pieces_of(block)
    if block.kind == "list" and max(map(len, pieces)) > _LONGEST_LINE:
        pieces = pieces_of(block)
    focus = next((n for n, piece in enumerate(pieces) if line.strip() in piece), 0)
    first, last = window([len(piece) + 1 for piece in pieces], focus, size)
    kept = [_shortened(piece, line, is_code=block.kind == "code") for piece in pieces[first:last]]
    before, after = [MARK] * (first > 0), [MARK] * (last < len(pieces))
    lines = block.text.split("\n")
    if block.kind == "code":
        return [replace(block, text="\n".join([lines[0], *_enclosing(pieces, first), *kept, *after, lines[-1]])), GAP]
    if block.kind == "table":
        text = "\n".join([*lines[:2], *before, *kept])
    elif block.kind == "math":
        text = "\n".join(["$$", *kept, "$$"])
    else:
        text = (" " if block.kind == "paragraph" else "\n").join(kept)
    is_shortened = kept != pieces[first:last]
    return [
        *[GAP] * (bool(before) and block.kind != "table"),
        replace(block, text=text),
        *[GAP] * (bool(after) or is_shortened),
    ]


def _enclosing(lines: Sequence[str], first: int) -> list[str]:
    """The lines that `lines[first]` is indented under, such as a setting's parent keys, with a mark at each gap."""

    def indent(line: str) -> int:
        return len(line) - len(line.lstrip())

    shown: list[str] = []
    depth = next((indent(line) for line in lines[first:] if line.strip()), 0)
    for line in reversed(lines[:first]):
        if line.strip() and indent(line) < depth and len(line) < _LONGEST_LINE:
            depth = indent(line)
            shown.append(line)
        elif shown[-1:] != [MARK]:
            shown.append(MARK)
    return shown[::-1]


def _shortened(piece: str, line: str, *, is_code: bool) -> str:
    """Only data, such as a minified file, has a line this long."""
    if len(piece) <= _LONGEST_LINE:
        return piece
    start = max(piece.find(line[:100]), 0)
    joint = "\n" if is_code else " "
    return joint.join([*[MARK] * (start > 0), piece[start : start + _LONGEST_LINE], MARK])
