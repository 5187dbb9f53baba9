"""Makes a book the live generation of an index."""

import hashlib
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from askbook.domain.book import Book, Page, Skipped
from askbook.domain.chunks import page_id_of
from askbook.domain.errors import InvalidInput, NoIndex
from askbook.domain.index import Index, PageEntry
from askbook.domain.models import Embedder
from askbook.domain.project import Project, SourceEntry
from askbook.ingest import expansions, guards
from askbook.ingest.contents import Contents, Embedders, origin, page_entry
from askbook.ingest.kept_pages import kept_urls
from askbook.ingest.report import IndexReport, SourceReport
from askbook.ingest.vector_cache import open_cache
from askbook.ingest.vectors import Progress, VectorPlan
from askbook.storage.index.store import Approve, DamagedIndex, IndexStore

_ENGLISH_ONLY = (
    "The book has pages that are not in English, and {model} knows only English. Rebuilding improves it: set "
    "ASKBOOK_EMBEDDING_MODEL=embed-multilingual-v3.0, and run `askbook index` again."
)


def build_index(
    book: Book,
    store: IndexStore,
    embedder: Embedder,
    *,
    multilingual: Embedder | None = None,
    cache: Path | None = None,
    reuse: IndexStore | None = None,
    dry_run: bool = False,
    allow_shrink: bool = False,
    approve: Approve | None = None,
    progress: Progress = lambda done, total: None,
) -> IndexReport:
    """`cache` is the embedding cache's file. Live vectors are copied from `reuse` if given, else from `store`."""
    book, embedders = _with_digest(_without_repeats(book)), Embedders(embedder, multilingual)
    entries = tuple(map(page_entry, book.pages))
    live, damage = _live(store)
    compared = _with_kept_entries(entries, book, live)
    report = _compare(book, compared, live, store.location, dry_run)
    if damage:
        report = _warn(report, f"The index in {store.location} was damaged, and is built anew.")
    if live and _is_outdated(live, origin(book, embedders)):
        outcome = "Run this again without --dry-run" if dry_run else "It is rebuilt now"
        report = _warn(report, f"An earlier askbook built this index, so rebuilding improves it. {outcome}.")
    if book.needs.other and embedder.model.startswith("embed-english"):  # a paid model is never changed unasked
        report = _warn(report, _ENGLISH_ONLY.format(model=embedder.model))
    stored = live and (live.catalog.pages, live.catalog.translations, live.catalog.project)
    is_same = stored == (compared, book.translations, book.project)
    if live and is_same and replace(live.info, **origin(book, embedders)) == live.info:
        switched = not dry_run and store.refresh(approve)
        return replace(report, chunks=live.info.chunk_count, reused=live.info.chunk_count, switched=switched)
    withdraws = _withdraws(book, compared, live) if live else damage and any(map(_limits, book.project.sources))
    report = replace(report, withdrew=withdraws)

    # A dry run leaves nothing behind, not even an empty cache.
    cache_file = None if dry_run and cache and not cache.exists() else cache
    with ExitStack() as files:
        contents = Contents(book, entries, embedders, files.enter_context(TemporaryFile()))
        if not contents.text_hashes:
            raise InvalidInput("The book has no text to index. Check the source and any --exclude.")
        if live and not allow_shrink and (loss := guards.shrinking(book, live)):
            if not dry_run:
                raise guards.too_much_lost(loss, book)
            report = _warn(report, f"Without --allow-shrink this run would be refused: it would {loss}.")
        if cache_file and not cache_file.exists():
            embedder.load()  # so that a first run that lacks its model leaves nothing behind
        vectors = files.enter_context(open_cache(cache_file, f"{embedder.provider}:{embedder.model}"))
        plan = VectorPlan(contents, embedders, vectors, _live(reuse)[0] if reuse else live)
        chunks, embedded = len(contents.text_hashes), len(plan.to_embed.intersection(contents.text_hashes))
        questions = len(plan.to_embed.intersection(contents.question_hashes))
        report = replace(
            report, chunks=chunks, embedded=embedded, reused=chunks - embedded, embedded_questions=questions
        )
        if dry_run:
            return replace(report, tokens=plan.estimate_tokens())
        tokens = plan.fill_cache(progress)
        manifest = contents.manifest(dimension=len(vectors.get(contents.text_hashes[0])))
        points = contents.points(manifest.info, vectors.get)
        store.publish(manifest, points, keep_previous=not withdraws, approve=approve)
    return replace(report, info=manifest.info, switched=True, tokens=tokens)


def _live(store: IndexStore) -> tuple[Index | None, bool]:
    """The live generation, and whether there is none because it is damaged."""
    try:
        store.check()
        return store.live(), False
    except (NoIndex, DamagedIndex) as error:
        return None, isinstance(error, DamagedIndex)


def _is_outdated(live: Index, wanted: dict[str, Any]) -> bool:
    built_by = (live.info.chunker, live.info.analyser)
    return not live.info.read_only and built_by != (wanted["chunker"], wanted["analyser"])


def _without_repeats(book: Book) -> Book:
    pages: dict[str, Page] = {}
    repeats = [
        Skipped(page.url, "another page has the same address")
        for page in book.pages
        if pages.setdefault(page_id_of(page.url, page.source), page) is not page
    ]
    return replace(book, pages=tuple(pages.values()), skipped=(*book.skipped, *repeats))


def _with_digest(book: Book) -> Book:
    questions = sorted((key, list(asked)) for key, asked in book.expansions.items() if asked)
    digest = hashlib.sha256(ascii(questions).encode()).hexdigest()[:16] if questions else ""
    return replace(book, project=replace(book.project, expansions=digest))


def _with_kept_entries(entries: tuple[PageEntry, ...], book: Book, live: Index | None) -> tuple[PageEntry, ...]:
    """A page that keeps its old text has not changed, though it was put together anew from its passages."""
    kept, before = kept_urls(book), live.catalog.by_id if live else {}
    return tuple(before.get(entry.page_id, entry) if entry.url in kept else entry for entry in entries)


def _withdraws(book: Book, entries: tuple[PageEntry, ...], live: Index) -> bool:
    now, kept = {entry.page_id: entry for entry in entries}, kept_urls(book)
    changed = (old for old in live.catalog.pages if old.url in kept or now.get(old.page_id, old).digest != old.digest)
    return guards.withdraws(
        book.project,
        live.catalog.project,
        pages_changed={guards.place_of(old.source, old.url) for old in changed},
        any_removed=not now.keys() >= live.catalog.by_id.keys(),
    )


def _limits(source: SourceEntry) -> bool:
    return bool(source.exclude or source.exclude_sections or source.customers_only)


def _compare(
    book: Book, entries: tuple[PageEntry, ...], live: Index | None, location: str, dry_run: bool
) -> IndexReport:
    before = live.catalog.by_id if live else {}
    staying = {page.page_id for page in entries if page.page_id in before}
    changed = tuple(page.url for page in entries if page.page_id in staying and page != before[page.page_id])
    sizes = Counter(page.source for page in entries)
    sections = expansions.Targets(book).wanting_questions.keys()
    return IndexReport(
        location=location,
        info=live.info if live else None,
        added=tuple(page.url for page in entries if page.page_id not in staying),
        changed=changed,
        removed=tuple(page.url for page in before.values() if page.page_id not in staying),
        unchanged=len(staying) - len(changed),
        skipped=book.skipped,
        warnings=(*book.warnings, *_dropped(book.project, live.catalog.project if live else Project())),
        dry_run=dry_run,
        sources=tuple(SourceReport(source.name, source.group, sizes[source.name]) for source in book.project.sources),
        unread=book.unread,
        pins=len(book.project.pins),
        sections=len(sections),
        sections_without_questions=len(sections - book.expansions.keys()),
    )


def _dropped(project: Project, before: Project) -> list[str]:
    names = {source.name for source in project.sources}
    asked = {question for pin in project.pins for question in pin.questions}
    lost = [guards.label_of(source) for source in before.sources if names and source.name not in names]
    lost += [f'the pinned answer to "{pin.questions[0]}"' for pin in before.pins if asked.isdisjoint(pin.questions)]
    lost += [f"the questions of {expansions.FILE_NAME}"] * bool(before.expansions and not project.expansions)
    return [f"This run drops {name}, which the index had." for name in lost]


def _warn(report: IndexReport, warning: str) -> IndexReport:
    return replace(report, warnings=(*report.warnings, warning))
