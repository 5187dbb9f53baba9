"""What every store gives a reader."""

from dataclasses import replace

import pytest

from askbook.domain.book import Block, Page, Section
from askbook.domain.chunks import page_id_of, point_id_of
from askbook.domain.errors import BadSettings, NoIndex
from askbook.domain.index import Scope
from askbook.ingest.build import build_index
from askbook.ingest.chunking import chunk_page
from tests.index.books import FACTS, SITE, book, garden, keywords, long_book, page, search


def id_of(name):
    return page_id_of(f"{SITE}/docs/{name}")


def test_before_the_first_run_there_is_no_index(store):
    for call in (store.live, store.check, store.rollback):
        with pytest.raises(NoIndex, match=r"askbook (index|publish) SOURCE"):
            call()


def test_a_generation_knows_what_built_it_and_what_it_holds(store, embedder):
    pages = page("b", "Soil and more soil.", "Sandy soil.", label="B", chapter="One"), page("a", "Frost.")
    report = build_index(book(*pages, page("blank"), latest_versions=("2.0",)), store, embedder)
    info, catalog = store.check(), store.live().catalog
    assert info == report.info
    assert (info.embedder, info.model, info.dimension, info.latest_versions) == ("local", "words", 64, ("2.0",))
    assert (info.page_count, info.chunk_count, info.read_only) == (3, 3, False)
    assert [(entry.title, entry.chapter) for entry in catalog.pages] == [("B", "One"), ("A", ""), ("Blank", "")]
    assert catalog.term_counts["soil"] == 2


def test_search_joins_the_best_of_each_kind_and_gives_each_all_its_scores(store, embedder):
    build_index(garden(), store, embedder)
    about_loam = embedder.vector(FACTS["loam"])
    hits = {hit.chunk.title: hit for hit in store.live().search(about_loam, keywords("fleece"), Scope(), 1)}
    assert hits.keys() == {"Loam", "Frost"}
    assert hits["Loam"].cosine > 0.8 > hits["Frost"].cosine > 0
    assert hits["Frost"].keyword > hits["Loam"].keyword == 0


def test_search_by_one_kind_alone(store, embedder):
    build_index(garden(), store, embedder)
    index = store.live()
    by_keywords = index.search(None, keywords("soil"), Scope(), 10)
    assert {(hit.chunk.title, hit.cosine) for hit in by_keywords} == {("Loam", None), ("Mulch", None)}
    assert all(hit.keyword > 0 for hit in by_keywords)
    (by_vector,) = index.search(embedder.vector("garlic cloves"), {}, Scope(), 1)
    assert (by_vector.chunk.title, by_vector.keyword) == ("Garlic", 0)
    assert index.search(None, {}, Scope(), 10) == index.search(None, keywords("zebra"), Scope(), 10) == []


def test_a_scope_narrows_by_page_version_and_locale(store, embedder):
    pages = [
        page("old", "Pressure is 2.", version="1.0"),
        page("new", "Pressure is 3.", version="2.0"),
        page("faq", "Pressure varies."),
        page("fr/neuf", "Pressure est 3.", version="2.0", locale="fr"),
    ]
    build_index(book(*pages), store, embedder)
    for scope, expected in [
        (Scope(versions=("1.0",)), {"Old"}),
        (Scope(versions=("2.0", ""), locale="en"), {"New", "Faq"}),
        (Scope(versions=("1.0", "2.0", ""), locale="fr"), {"Neuf"}),
        (Scope(page_ids=(id_of("old"), id_of("faq"))), {"Old", "Faq"}),
        (Scope(page_ids=()), set()),
        (Scope(locale="de"), set()),
    ]:
        assert {hit.chunk.title for hit in search(store.live(), "pressure", scope)} == expected


def test_chunks_come_back_as_they_were_cut(store, embedder):
    beds, tools = long_book(12).pages[0], page("tools", "Une bêche 鍬.", version="1", locale="fr", chapter="Shed")
    build_index(book(beds, tools), store, embedder)
    index, expected = store.live(), chunk_page(tools, embedder) + chunk_page(beds, embedder)
    assert index.page_chunks([id_of("tools"), "unknown", id_of("beds"), id_of("tools")]) == expected
    assert index.page_chunks([]) == []
    assert index.chunk(expected[0].point_id) == expected[0]
    for other in (point_id_of("unknown"), point_id_of(id_of("beds")), point_id_of("askbook manifest"), "7", "x/.."):
        assert index.chunk(other) is None


def test_a_vector_from_another_model_is_a_clear_error(store, embedder):
    build_index(garden(), store, embedder)
    with pytest.raises(BadSettings, match=r"built by words, with 64 dimensions.*embedded with 3"):
        store.live().search([1.0, 0.0, 0.0], {}, Scope(), 5)


def test_a_tie_at_the_limit_is_broken_the_same_way_by_every_store(store, embedder):
    build_index(book(*(page(f"part{n}/loam", "Loam drains well.") for n in range(8))), store, embedder)
    index = store.live()
    every = index.page_chunks([entry.page_id for entry in index.catalog.pages])
    found = [hit.chunk.point_id for hit in search(index, "loam", limit=3)]
    assert found == sorted(chunk.point_id for chunk in every)[:3]


def test_expansions_are_searched_stored_and_reused_without_embedding_them_again(store, embedder):
    asked = ("Why are my seedlings black?", "What is horticultural cloth for?")
    expanded = replace(garden(), expansions={"/docs/frost#part-0": asked})
    build_index(expanded, store, embedder)
    index, vector = store.live(), embedder.vector("horticultural cloth")
    best = max(index.search(vector, {}, Scope(), 1), key=lambda hit: hit.question_cosine or 0)
    assert (best.chunk.title, best.chunk.questions, best.question_cosine > 0.9) == ("Frost", asked, True)
    assert index.nearest_question(best.chunk, vector) == asked[1]
    assert [hit.chunk.title for hit in index.search(None, keywords("cloth"), Scope(), 5)] == ["Frost"]

    embedder.batches.clear()
    build_index(replace(expanded, expansions={"/docs/frost#part-0": (*asked, "Too cold?")}), store, embedder)
    assert embedder.embedded == ["Too cold?"]


def test_the_labels_of_entries_are_searched_stored_and_reused(store, embedder):
    def pests(*labels):
        items = Block("list", "\n".join(f"- **{label}:** pick them off by hand." for label in labels))
        own = Page(f"{SITE}/docs/pests", "Pests", (Section(("Cures",), "cures", (items,)),))
        return book(own, *garden().pages, expansions={"/docs/pests#cures": ("What eats my leaves?",)})

    build_index(pests("Slugs", "Vine weevils"), store, embedder)
    hits = store.live().search(embedder.vector("vine weevils"), {}, Scope(), 5)
    assert [(hit.chunk.title, hit.label_cosine > 0.99) for hit in hits if hit.label_cosine] == [("Pests", True)]

    embedder.batches.clear()
    report = build_index(pests("Slugs", "Vine weevils", "Aphids"), store, embedder)
    assert [text for text in embedder.embedded if "\n" not in text] == ["Aphids"]
    assert (report.embedded, report.embedded_questions) == (1, 0)


@pytest.mark.parametrize("by_meaning", [True, False])
def test_searches_together_score_the_same_chunks(store, embedder, by_meaning):
    build_index(garden(), store, embedder)
    wanted = [(embedder.vector(word) if by_meaning else None, keywords(word)) for word in ("fleece", "garlic")]
    found = store.live().search_together(wanted, Scope(), 1)
    assert [{hit.chunk.title: hit.keyword > 0 for hit in hits} for hits in found] == [
        {"Frost": True, "Garlic": False},
        {"Frost": False, "Garlic": True},
    ]
    assert all((hit.cosine is not None) == by_meaning for hits in found for hit in hits)
