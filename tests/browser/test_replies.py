"""Each kind of reply is shown as what it is."""

import pytest
from playwright.sync_api import expect

from tests.browser.reader import cited, closest_reply, stored_reply

pytestmark = pytest.mark.browser


def test_closest_passages_are_cards_under_their_headings_and_not_an_answer(reader):
    reader.open()
    reader.script_reply(closest_reply())
    answer = reader.ask("Which soil is best for leeks?")
    expect(answer.locator("[data-kind=closest]")).to_contain_text("I am not sure")
    expect(answer).not_to_contain_text("confidence")
    short, long = answer.get_by_role("list", name="Closest passages").locator("> li").all()
    expect(short.get_by_role("heading")).to_contain_text("Loam")
    expect(short.get_by_role("button")).to_have_count(0)

    last_step = long.get_by_text("Step 11")
    assert last_step.bounding_box()["y"] > reader.button("Show all").bounding_box()["y"]
    reader.button("Show all").click()
    fold = reader.button("Show less").bounding_box()["y"]
    assert last_step.bounding_box()["y"] < fold
    short.get_by_role("link").click()
    expect(reader.page).to_have_url(f"{reader.site_url}/docs/soil#loam")
    assert reader.highlighted().startswith("Loam is a soil")


def test_closest_passages_in_another_form_are_still_marked_and_cited(reader):
    reader.open()
    reader.script_reply(stored_reply(answer_kind="closest"))
    expect(reader.ask("Which soil?")).to_contain_text("No sure answer")
    expect(reader.marker()).to_be_visible()


def test_related_sections_of_one_title_are_told_apart(reader):
    paths = {"a/setup#options": "Options", "b/setup#options": "Options", "soil": "Soil"}
    related = [{"title": title, "url": f"https://garden.example/garden/docs/{path}"} for path, title in paths.items()]
    reader.open()
    reader.script_reply(stored_reply(status="insufficient_context", answer=None, error_message="No.", related=related))
    expect(reader.ask("Which options?").get_by_role("link")).to_have_text(["Options a", "Options b", "Soil"])


@pytest.mark.parametrize("has_passages", [True, False])
def test_an_answer_that_points_to_an_earlier_passage_links_to_it(reader, has_passages):
    related = [{"title": "Soil › Loam", "url": "https://garden.example/garden/docs/soil#loam"}]
    reader.open()
    pointer = "The answer may be in “Soil › Loam”, which is shown above."
    alone = {"status": "insufficient_context", "error_message": pointer}
    reader.script_reply(stored_reply(related=related, **({"notice": pointer} if has_passages else alone)))
    reader.ask("Does it drain?").get_by_text(pointer).get_by_role("link", name="Soil › Loam").click()
    expect(reader.answer).not_to_contain_text("Related")
    expect(reader.answer).not_to_contain_text("No answer found")
    expect(reader.page).to_have_url(f"{reader.site_url}/docs/soil#loam")


@pytest.mark.parametrize("has_passages", [True, False])
def test_other_sections_are_listed_below_a_pointer(reader, has_passages):
    soil = "https://garden.example/garden/docs/soil"
    related = [{"title": f"Soil › {name}", "url": f"{soil}#{name.lower()}"} for name in ("Loam", "Compost")]
    reader.open()
    pointer = "The answer may be in “Soil › Loam”, which is shown above."
    alone = {"status": "insufficient_context", "error_message": pointer, "nothing_to_add": True}
    reader.script_reply(stored_reply(related=related, **({"notice": pointer} if has_passages else alone)))
    answer = reader.ask("Does it drain?")
    expect(answer.get_by_role("link", name="Soil › Loam")).to_have_count(1)
    expect(answer.get_by_text(pointer).get_by_role("link")).to_have_text("Soil › Loam")
    answer.get_by_role("listitem").get_by_role("link", name="Soil › Compost").click()
    expect(reader.page).to_have_url(f"{reader.site_url}/docs/soil#compost")


def test_the_best_passage_shows_its_whole_title_and_is_not_folded_above_its_match(reader):
    faults = "\n".join(f"- Fault number {number} has its own cure." for number in range(50))
    source = cited(1, "soil#compost", "Faults", "Fault number 25 has its own cure.")
    reader.open()
    reader.script_reply(stored_reply(answer=f"**Soil › Heap \\*2 › Faults** [1]\n\n{faults}", sources=[source]))
    card = reader.ask("Fault 25?").get_by_role("list", name="Passages from the book")
    expect(card.get_by_role("heading")).to_have_text("1Faults Soil › Heap *2")
    assert reader.highlighted("askbook-match") == source["excerpt"]
    fold = reader.button("Show all").bounding_box()["y"]
    assert card.get_by_text("number 26").bounding_box()["y"] < fold < card.get_by_text("number 40").bounding_box()["y"]


def test_unverified_text_and_a_pinned_answer_are_labelled_in_words(reader, axe):
    written, guess = stored_reply()["metadata"] | {"model": "a-model"}, "A **dibber** makes the hole."
    answer = f"**Planting** [1]\n\nPlant it *firmly*. [1] {guess} *(non vérifié)*"
    reader.open()
    reader.script_reply(stored_reply(answer=answer, unverified=[guess], metadata=written))
    expect(reader.ask("How?").locator(".askbook-badge")).to_have_text(["(non vérifié)"])
    assert reader.highlighted("askbook-unverified") == "A dibber makes the hole."
    assert "neither confirmed nor disproved" in reader.answer.aria_snapshot()
    expect(reader.answer.get_by_role("list", name="Passages from the book")).to_have_count(0)

    reader.script_reply(stored_reply(query_id="2", answer="Yes. [1]", metadata=written | {"model": "pinned"}))
    assert "This site’s own answer" in reader.ask("Can I pay by invoice?").aria_snapshot()
    expect(reader.answer).not_to_contain_text("confidence")
    axe(reader.page, "unverified and pinned")
