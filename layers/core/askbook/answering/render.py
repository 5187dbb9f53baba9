"""Writes quotations as Markdown: for a reader, each under a title with its marker, and for a model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from urllib.parse import quote

from askbook.answering.citations import Citations
from askbook.answering.cutting import GAP, MARK, is_lead_in
from askbook.answering.quoting import Quotation
from askbook.domain.answers import Link, Passage
from askbook.domain.book import Block, shortened
from askbook.domain.chunks import Chunk, Step
from askbook.domain.index import Catalog
from askbook.domain.messages import Messages, Phrase
from askbook.retrieval.search import Ranking
from askbook.text.literal import literal
from askbook.text.markdown import escaped, plain_inline
from askbook.text.markers import escape_markers
from askbook.text.passages import with_labels
from askbook.text.sentences import split_sentences
from askbook.text.untrusted import inert

_LONGEST_URL = 2000  # more than a heading of the longest title takes, percent-encoded in most scripts
_LONGEST_OPENING = 300
_MOST_RELATED = 3


def passages(
    quotations: Sequence[Quotation], citations: Citations, ranking: Ranking, catalog: Catalog, messages: Messages
) -> Iterator[str]:
    for quotation in quotations:
        chunk = quotation.chunk
        marker = citations.cite(passage_of(chunk, ranking), quotation.excerpt)
        title = escaped(shortened(" › ".join(filter(None, [chunk.source, quotation.title]))).replace("*", "∗"))
        rest = _link(messages.text(Phrase.READ_THE_REST), chunk.source_url) if chunk.source_url else ""
        yield "\n\n".join([f"**{title}** {marker}", *_body(quotation, catalog, messages, rest)])


def for_a_model(quotation: Quotation, ranking: Ranking, catalog: Catalog, messages: Messages) -> Passage:
    """The same text with no links of askbook's own."""
    passage = passage_of(quotation.chunk, ranking)
    content = "\n\n".join(_body(quotation, catalog, messages, ""))
    return replace(passage, chunk=replace(passage.chunk, content=content))


def outline(chunks: Sequence[Chunk], citations: Citations, ranking: Ranking) -> str:
    """Each section's heading with its first sentence, unless that only leads in to something."""
    items = []
    for chunk in chunks:
        prose = (block for block in chunk.blocks if block.kind == "paragraph" and not block.label)
        sentence = next((split_sentences(block.text, chunk.language)[0] for block in prose), "")
        is_whole = len(sentence) <= _LONGEST_OPENING and not is_lead_in(Block("paragraph", sentence))
        name = chunk.title if not chunk.headings or chunks[0].page_id != chunks[-1].page_id else chunk.section_title
        opening = f": {escape_markers(sentence)}" if is_whole and plain_inline(sentence) not in ("", name) else ""
        marker = citations.cite(passage_of(chunk, ranking), plain_inline(sentence) if opening else name)
        items.append(f"- **{escaped(shortened(name))}**{opening} {marker}")
    return "\n".join(items)


def passage_of(chunk: Chunk, ranking: Ranking) -> Passage:
    """The chunk as an answer keeps it, with the score that the search gave it or else its section."""
    near = [each for each in ranking.candidates if each.chunk.page_id == chunk.page_id]
    own = next((each for each in near if each.chunk.chunk_id == chunk.chunk_id), near[0] if near else None)
    if ranking.vector is None:
        score = ranking.query.coverage(ranking.query.words_in(chunk))
    else:
        score = min(max((own and own.cosine) or 0.0, 0.0), 1.0)
    # An answer is stored, and needs neither the blocks nor the other steps.
    step = chunk.step and replace(chunk.step, steps=())
    titles = tuple(map(shortened, chunk.headings))
    url = chunk.source_url if len(chunk.source_url) <= _LONGEST_URL else chunk.source_url.partition("#")[0]
    kept = replace(
        chunk, blocks=(), questions=(), step=step, title=shortened(chunk.title), headings=titles, source_url=url
    )
    return Passage(kept, score)


def link_to(chunk: Chunk) -> Link:
    return Link(shortened(chunk.full_title), chunk.source_url)


def links_to(chunks: Iterable[Chunk]) -> tuple[Link, ...]:
    links = {chunk.source_url: link_to(chunk) for chunk in chunks if chunk.source_url}
    return tuple(links.values())[:_MOST_RELATED]


def _body(quotation: Quotation, catalog: Catalog, messages: Messages, rest: str) -> Iterator[str]:
    chunk, page = quotation.chunk, catalog.by_id.get(quotation.chunk.page_id)
    if page and page.kind == "thread":
        yield f"*{escaped(messages.text(Phrase.FROM_A_THREAD, date=page.date))}*"
    if chunk.notice and not any(block.text in chunk.notice for block in quotation.blocks if len(block.text) > 20):
        yield escape_markers(chunk.notice)
    if quotation.step:
        yield _step(quotation.step, messages, with_links=bool(rest))
    blocks = with_labels(quotation.blocks)
    last_gap = max((place for place, block in enumerate(blocks) if block is GAP), default=None)
    for place, block in enumerate(blocks):
        if block is GAP:
            yield f"{MARK} {rest}".strip() if place == last_gap else MARK
        elif block.kind in ("code", "math"):
            yield block.text
        else:  # another tool's text may hold HTML or images
            yield escape_markers(block.text) if chunk.blocks or not chunk.page_id else inert(block.text)


def _step(step: Step, messages: Messages, *, with_links: bool) -> str:
    name = step.name or messages.text(Phrase.PART)
    place = literal(messages.text(Phrase.STEP_OF, step=name.lower(), number=step.number, count=step.last))
    others = [_link(title, url) for n, (title, url) in enumerate(step.steps) if n != step.position and url]
    return f"{MARK} {place} {' · '.join(others)}" if with_links else f"{MARK} {place}"


def _link(text: str, url: str) -> str:
    address = quote(url if len(url) <= _LONGEST_URL else url.partition("#")[0], safe="%/:#?=&@+,;~!'")
    return f"[{escaped(shortened(text))}]({address})"
