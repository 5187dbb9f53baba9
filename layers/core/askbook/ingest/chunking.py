"""Cuts a page into chunks: at headings, then between blocks, and inside a block only when it is too long."""

import math
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from urllib.parse import quote, urlsplit

from askbook.domain.book import Block, Page, Section
from askbook.domain.chunks import Chunk, chunk_id_of, page_id_of, point_id_of, section_key
from askbook.domain.models import Embedder
from askbook.runtime.batches import batches
from askbook.text.analyser import analyser_for
from askbook.text.markdown import code_of, escaped, list_items
from askbook.text.passages import heading_path, markdown_of
from askbook.text.procedures import steps_of
from askbook.text.sentences import split_sentences

CHUNKER = "blocks-6"

_MOST_TOKENS = 256  # with the heading path; longer passages rank worse, even where the model takes them
_FILL = 0.8  # blocks are gathered up to this share of the room; one block alone may use it all
_LONGEST_LINE = 4000  # characters of code or of a table row; longer ones are data, and are wrapped
_LONGEST_COUNTED = 8000  # characters, which no chunk reaches
_COUNTED_AT_ONCE = 64

Count = Callable[[Sequence[str]], list[int]]


@dataclass(frozen=True, slots=True)
class _Piece:
    block: Block
    tokens: int
    continues: bool = False


def chunk_page(page: Page, embedder: Embedder, expansions: Mapping[str, Sequence[str]] | None = None) -> list[Chunk]:
    sections = list(_with_text(page))
    steps = steps_of((section.headings, _url(page, section)) for section in page.sections)

    count = partial(_count, embedder)
    window = min(embedder.max_tokens, _MOST_TOKENS)
    paths = count([heading_path(page.title, section.headings) for section in sections])
    sizes = iter(count([f"{block.label} {block.text}" for section in sections for block in section.blocks]))
    chunks: list[Chunk] = []
    ordinals: dict[str, int] = {}
    for section, path_tokens in zip(sections, paths, strict=True):
        pieces = [_Piece(block, next(sizes)) for block in section.blocks]
        room = max(window - path_tokens - 2, window // 2)
        # A definition, or a question with its answer, is a chunk of its own.
        entries = groupby(pieces, lambda piece: piece.block.term)
        groups = [group for _, entry in entries for group in _pack(list(entry), room, count)]
        contents = [markdown_of(piece.block for piece in group) for group in groups]
        questions = _share_out((expansions or {}).get(section_key(page, section), ()), contents, page.language)
        url = _url(page, section)
        step = steps.get((section.headings, url))
        for group, content, asked in zip(groups, contents, questions, strict=True):
            ordinal = ordinals[section.anchor] = ordinals.get(section.anchor, -1) + 1
            chunk_id = chunk_id_of(page.url, section.anchor, ordinal, content, page.source)
            url = url or f"/resources/{point_id_of(chunk_id)}"
            chunks.append(
                Chunk(
                    chunk_id=chunk_id,
                    content=content,
                    source_url=url,
                    title=page.title,
                    headings=section.headings,
                    page_id=page_id_of(page.url, page.source),
                    chunk_index=len(chunks),
                    version=page.version,
                    locale=page.locale,
                    chapter=page.chapter,
                    continues=group[0].continues,
                    notice=section.notice,
                    language=page.language,
                    source=page.source,
                    group=page.group,
                    page_number=section.page_number,
                    blocks=tuple(piece.block for piece in group),
                    step=step,
                    questions=tuple(asked),
                )
            )
    return chunks


def _count(embedder: Embedder, texts: Sequence[str]) -> list[int]:
    """A token takes hundreds of bytes while it is counted, so a very long text is judged by its start."""
    counts = []
    for batch in batches(texts, _COUNTED_AT_ONCE):
        for text, tokens in zip(batch, embedder.count_tokens([text[:_LONGEST_COUNTED] for text in batch]), strict=True):
            # A tokenizer turns a very long word into one unknown token, so characters are counted too.
            counts.append(max(tokens * max(len(text), _LONGEST_COUNTED) // _LONGEST_COUNTED, len(text) // 20))
    return counts


def _url(page: Page, section: Section) -> str:
    """Empty if readers cannot open the page."""
    if not urlsplit(page.url).netloc:
        return ""
    return f"{page.url}#{quote(section.anchor, safe='/=')}" if section.anchor else page.url


def _share_out(questions: Sequence[str], contents: Sequence[str], language: str) -> list[list[str]]:
    """Gives each of a section's questions to the chunk that shares most with it, or else to the first."""
    words = analyser_for(language).words
    held = [set(words(content)) for content in contents] if questions else []
    shares: list[list[str]] = [[] for _ in contents]
    for question in dict.fromkeys(questions):
        # A word that several of the chunks hold says less about which one answers.
        weights = {word: 1 / max(sum(word in each for each in held), 1) for word in sorted(set(words(question)))}
        scores = [sum(weight for word, weight in weights.items() if word in each) for each in held]
        shares[scores.index(max(scores))].append(question)
    return shares


def _with_text(page: Page) -> Iterator[Section]:
    """The sections that have text. An empty one gets its heading as text, so that it can be found."""
    for section, following in zip(page.sections, [*page.sections[1:], None], strict=False):
        depth = len(section.headings)
        if section.blocks:
            yield section
        elif depth and not (following and len(following.headings) > depth):
            yield replace(section, blocks=(Block("paragraph", escaped(section.headings[-1])),))


def _pack(pieces: list[_Piece], room: int, count: Count) -> Iterator[list[_Piece]]:
    group: list[_Piece] = []
    for piece in pieces:
        if group and _size(group) + piece.tokens > room * _FILL:
            carried = _lead_in(group, room)
            if done := group[: len(group) - len(carried)]:
                yield done
            group = carried
        if _size(group) + piece.tokens <= room:
            group.append(piece)
            continue
        first, *others = _cut(piece, _size(group), room, count)
        group.append(first)
        for part in others:
            yield group
            group = [part]
    if group:
        yield group


def _lead_in(group: list[_Piece], room: int) -> list[_Piece]:
    """The end of a chunk that belongs with what comes next: a line that introduces it, or a scrap too small alone."""
    if _size(group) < room / 6:
        return group
    last = group[-1]
    introduces = last.block.kind == "paragraph" and last.block.text.rstrip("*").endswith(":")
    return [last] if introduces and last.tokens < room / 3 else []


def _cut(piece: _Piece, used: int, room: int, count: Count) -> list[_Piece]:
    """Parts of about equal size, each a valid block: a fence is opened again, and a table's header repeated."""
    block = piece.block
    head, atoms, tail = _atoms(block, max(len(block.text) * room // (2 * max(piece.tokens, 1)), 20))
    frame, *sizes = count([f"{block.label} {head} {tail}", *atoms])
    space = max(room - frame, room // 2)
    total = used + sum(sizes)
    share = total / math.ceil(max(total, 1) / (space * 0.9))
    parts: list[list[int]] = [[]]
    for position, size in enumerate(sizes):
        if parts[-1] and (used + size > space or used + size / 2 > share * 1.1):
            parts.append([])
            used = 0
        parts[-1].append(position)
        used += size
    joint = " " if block.kind == "paragraph" else "\n"
    return [
        _Piece(
            replace(block, text=head + joint.join(atoms[position] for position in part) + tail),
            frame + sum(sizes[position] for position in part),
            continues=number > 0,
        )
        for number, part in enumerate(parts)
    ]


def _atoms(block: Block, half_room: int) -> tuple[str, list[str], str]:
    """What opens each part of a block, the smallest things that it may be cut between, and what closes each part."""
    lines = block.text.split("\n")
    if block.kind in ("code", "math") and len(lines) > 2:
        return f"{lines[0]}\n", _wrapped_lines(code_of(block.text).split("\n")), f"\n{lines[-1]}"
    if block.kind == "table" and len(lines) > 2:
        return "\n".join([*lines[:2], ""]), _wrapped_lines(lines[2:]), ""
    if block.kind == "list":
        items = [item.split("\n") if len(item) > 2 * half_room else [item] for item in list_items(block.text)]
        return "", [atom for item in items for line in item for atom in _wrapped(line, half_room)], ""
    if block.kind == "paragraph":
        return "", [atom for sentence in split_sentences(block.text) for atom in _wrapped(sentence, half_room)], ""
    return "", [block.text], ""


def _wrapped(text: str, half_room: int) -> list[str]:
    return [text] if len(text) <= 2 * half_room else textwrap.wrap(text, half_room, break_on_hyphens=False)


def _wrapped_lines(lines: list[str]) -> list[str]:
    return [line[i : i + _LONGEST_LINE] for line in lines for i in range(0, len(line) or 1, _LONGEST_LINE)]


def _size(group: list[_Piece]) -> int:
    return sum(piece.tokens for piece in group)
