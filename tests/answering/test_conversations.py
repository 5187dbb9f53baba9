"""With no model: follow-ups, typed requests, buttons and selections."""

import re

import pytest

from askbook.domain.book import Block, Book, Page, Section
from askbook.domain.messages import Phrase
from askbook.domain.questions import Message
from tests.answering.conftest import DOCS, Reader, first_passage, places

NODES = "module-1-ros2/nodes-and-communication"


def paragraphs(answer):
    return {block for block in answer.text.split("\n\n") if len(block) > 90 and not block.startswith("…")}


def test_a_conversation_keeps_its_subject_and_repeats_no_passage(asks):
    texts = ["What is an action?", "tell me more", "can it be cancelled?", "When should I use one?"]
    answers = [asks(text) for text in texts]
    assert all("action" in first_passage(answer).lower() for answer in answers[:3])
    assert "cancel" in first_passage(answers[2])
    pointer = answers[3].notice or answers[3].text
    assert re.match("The answer may be in “[^”]*Action[^”]*”, which is shown above.", pointer)
    assert all("action" in source.passage.chunk.content.lower() for source in answers[3].sources)
    shown = [paragraph for answer in answers for paragraph in paragraphs(answer)]
    assert len(shown) == len(set(shown))


def test_a_match_on_another_page_is_only_linked_from_a_follow_ups_reply(models_for):
    book = {
        f"{name.lower()}.md": f"# {name} pump\n\nIt lifts water.\n\n## Cleaning\n\nClean it with {means} each month."
        for name, means in {"North": "vinegar", "South": "a brush"}.items()
    }
    asks = Reader(models_for(book))
    asks.history = (Message("user", "What does a pump do?"), Message("assistant", "Water rises in one."))
    answer = asks("how do I clean it?")
    [page] = {place.partition("#")[0] for place in places(answer)}
    [other] = {"north", "south"} - {page}
    assert (places(answer)[0], answer.related[0].url) == (f"{page}#cleaning", f"{DOCS}{other}#cleaning")


def test_the_opening_question_stays_the_subject_of_a_run_of_follow_ups(asks):
    for text in ("What is a costmap?", "why does that matter?", "how big is it?"):
        asks(text)
    assert asks("can I change that?").standalone == "What is a costmap? how big is it? can I change that?"
    assert asks("How do I install ROS 2 on Ubuntu?").standalone is None
    assert asks("does it need sudo?").standalone.startswith("How do I install")


@pytest.mark.parametrize(("last_answer", "kept"), [("A costmap covers the room.", True), ("Nav2 is large.", False)])
def test_in_a_clients_own_history_a_subject_lasts_while_the_answers_name_it(asks, last_answer, kept):
    texts = ("What is a costmap?", "A grid of risks.", "how big is it?", last_answer)
    asks.history = tuple(map(Message, ("user", "assistant") * 2, texts))
    assert ("costmap" in asks("can I change that?").standalone) == kept


def test_a_passage_that_was_shown_is_pointed_to_and_not_shown_again(models_for):
    tabs = "".join(
        f'<TabItem label="Shed {n}">\n\nLight its stove:\n\n```sh\nlight {n} {"--slowly " * 20}\n```\n\n</TabItem>\n'
        for n in range(6)
    )
    asks = Reader(models_for({"stove.mdx": f"# Stoves\n\n<Tabs>\n{tabs}</Tabs>"}))
    assert "--slowly" in asks("How do I light a stove?").text
    again = asks("can I light it slowly?")
    assert (again.text, again.is_gap) == ("The answer may be in “Stoves”, which is shown above. [1]", False)
    assert (places(again), again.kind) == (["stove"], "closest")


HIVES = (
    "# Hives\n\n## Smoker\n\nA smoker calms the bees before a hive is opened. Light it like this:\n\n"
    "```sh\nsmoker --light\n```\n\n## Gloves\n\nGloves are of goat leather.\n\n## Frames\n\nA frame holds the comb."
)


def test_a_pointer_brings_no_passage_on_another_subject(models_for):
    asks = Reader(models_for({"hives.md": HIVES, "honey.md": "# Honey\n\nSpin the comb to get it."}))
    asks("What is a smoker?")
    answer = asks("does it calm them?")
    assert answer.text == "The answer may be in “Smoker”, which is shown above. [1]"
    assert [source.excerpt for source in answer.sources] == ["A smoker calms the bees before a hive is opened."]
    assert asks("show me the code").text == "The answer may be in “Hives › Smoker”, which is shown above."


def test_a_follow_up_in_words_that_the_book_lacks_is_led_back_and_counts_as_a_gap(models_for):
    asks = Reader(models_for({"hives.md": HIVES, "honey.md": "# Honey\n\nSpin the comb to get it."}))
    asks("What is a smoker?")
    answer = asks("is that risky?")
    assert answer.text == "I found nothing more on that. The nearest section is “Hives › Smoker”, shown above."
    assert (answer.is_gap, [link.url for link in answer.related]) == (True, [f"{DOCS}hives#smoker"])


TOOLS = {
    "hives.md": HIVES,
    "stove.md": "# Stove\n\n## Lighting\n\nLight the stove with a match.\n\n```sh\nstove --light\n```\n\n"
    "## Cleaning\n\nClean the stove with a brush when it is cold.\n\n```sh\nstove --clean\n```",
    "lamp.md": "# Lamp\n\n## Filling\n\nFill the lamp with oil.\n\n## Care\n\nWipe the glass clean with a rag.",
}


@pytest.mark.parametrize(
    ("opening", "section"), [("How do I light the stove?", "stove#cleaning"), ("How do I fill the lamp?", "lamp#care")]
)
def test_one_follow_up_gets_the_section_of_each_subject(models_for, opening, section):
    asks = Reader(models_for(TOOLS))
    asks(opening)
    answer = asks("how do I clean it?")
    assert (answer.trace.intent, answer.trace.candidates[0].chunk.source_url) == ("question", DOCS + section)


def test_a_request_for_an_example_that_was_shown_gets_none_of_another_subject(models_for):
    page = HIVES + "\n\n## Labels\n\nPrint a sticker for each jar:\n\n```sh\nlp sticker.pdf\n```"
    asks = Reader(models_for({"hives.md": page, "honey.md": "# Honey\n\nSpin the comb to get it."}))
    asks("What is a smoker?")
    assert asks("show me the code").text == "The answer may be in “Hives › Smoker”, which is shown above."


def test_an_example_comes_without_those_of_the_pages_other_subjects(models_for):
    page = "# Hives\n\n## Smoker\n\nA smoker calms the bees. " + "It is a can with bellows. " * 20
    page += "\n\n### Lighting\n\n```sh\nsmoker --light\n```\n\n## Labels\n\n```sh\nlp sticker.pdf\n```"
    asks = Reader(models_for({"hives.md": page, "honey.md": "# Honey\n\nSpin the comb to get it."}))
    asks("What is the can with bellows?")
    assert "sticker" not in asks("show me the code").text


def test_a_pointer_names_the_page_that_was_shown_and_not_one_with_the_same_text(models_for):
    same = "\n\n## Care\n\nWipe the glass clean with a dry rag, and put it back when it is cold."
    asks = Reader(models_for({"lamp.md": f"# Lamp{same}", "stove.md": f"# Stove{same}"}))
    assert places(asks("How do I care for the lamp?")) == ["lamp#care"]
    assert places(asks("How do I care for the stove?")) == ["lamp#care"]


def test_a_short_introduction_brings_its_sections_later_in_a_conversation_too(models_for):
    page = "# Honey\n\n## Extraction\n\nExtraction takes a day.\n\n### Wax\n\nCut the caps off with a hot knife."
    asks = Reader(models_for({"hives.md": HIVES, "honey.md": page}))
    asks("What is a smoker?")
    assert "hot knife" in first_passage(asks("How long does extraction take?"))


def test_a_passage_is_not_shown_for_its_lead_in_alone(models_for):
    command = f"```sh\nsmoker --light {'--slowly ' * 12}\n```"
    page = f"# Hives\n\n## Smoker\n\nA smoker calms the bees.\n\n{command}\n\n## Again\n\nRun it anew:\n\n{command}"
    asks = Reader(models_for({"hives.md": page}))
    asks("What calms the bees?")
    assert "Run it anew" not in asks("More", action="more").text


def test_a_pointer_links_to_its_section_and_the_next_turn_goes_on_from_there(models_for):
    asks = Reader(models_for(TOOLS))
    first, _ = asks("How do I fill the lamp?"), asks("What is a smoker?")
    assert [link.url for link in asks("How do I fill the lamp with oil?").related] == [f"{DOCS}lamp#filling"]
    assert asks.history[-1].chunk_ids[0] == first.chunk_ids[0]


def test_more_ends_with_its_subject_and_does_not_go_on_to_another(models_for):
    asks = Reader(models_for(TOOLS))
    shown = [
        *places(asks("How do I fill the lamp?")),
        *(p for _ in range(2) for p in places(asks("More", action="more"))),
    ]
    assert shown == ["lamp#filling", "lamp#care"]
    assert asks.history[-1].content == Phrase.THAT_IS_ALL.english


@pytest.mark.parametrize(
    "text", ["how do I stop that", "how do I turn it off", "how do I back that up", "how to test it"]
)
def test_a_short_follow_up_is_no_request(asks, text):
    asks("What is a costmap?")
    assert asks(text).trace.intent == "question"


@pytest.mark.parametrize("text", ["test me", "test me on this", "give me a quiz"])
def test_a_quiz_may_be_asked_for_in_other_words(asks, text):
    asks("What is a costmap?")
    assert asks(text).trace.intent == "quiz"


def test_a_word_that_ends_like_a_thanks_is_none(asks):
    asks("What is a node?")
    assert asks("ty for that, now tell me about network security").status != "conversational"


def test_a_reader_who_is_stuck_is_not_sent_back_to_the_same_passage(asks):
    first = asks("How do I source the setup file?")
    answer = asks("that didn't help")
    assert (answer.status, answer.notice) == ("success", None)
    assert not paragraphs(first) & paragraphs(answer)


def test_a_paragraph_that_two_sections_share_is_shown_once(models_for):
    note = "Every recipe on this page assumes that the oven has been heated for a quarter of an hour beforehand."
    page = "# Baking\n\n" + "\n\n".join(
        f"## {name}\n\nKnead the {name} dough for ten minutes, and let the {name} rise under a damp cloth.\n\n{note}"
        f"\n\nBake the {name} until it sounds hollow, and let the {name} cool on a rack before you cut it."
        for name in ("rye", "spelt")
    )
    answer = Reader(models_for({"baking.md": page}))("How do I bake rye and spelt?")
    assert (answer.text.count(note), answer.text.count("sounds hollow"), answer.text.count("\n…")) == (1, 2, 1)


def test_a_question_that_found_nothing_does_not_end_the_subject(asks):
    asks("What is a costmap?")
    assert asks("How do I bake sourdough bread?").status == "insufficient_context"
    assert asks("tell me more").standalone == "What is a costmap? tell me more"


def test_a_first_question_that_found_nothing_is_no_subject_for_the_next(models_for):
    asks = Reader(models_for(TOOLS))
    assert asks("Who won the football world cup?").status == "insufficient_context"
    answer = asks("how do I light it?")
    assert (answer.standalone, places(answer)[0]) == (None, "stove#lighting")


def test_a_loose_request_for_an_example_goes_on_where_there_is_no_code(models_for):
    page = "# Drift\n\n## Drift\n\nDrift is change by chance.\n\n## Islands\n\nTen finches reached one island."
    asks = Reader(models_for({"drift.md": page}))
    assert "finches" not in asks("What is drift?").text
    assert "finches" in asks("give me an example").text


def test_a_loose_request_to_explain_gets_further_text_and_the_reason(asks):
    first = asks("What is a costmap?")
    answer = asks("could you explain that a bit better")
    assert (answer.status, "needs a language model" in answer.notice) == ("success", True)
    assert not paragraphs(first) & paragraphs(answer)


def test_a_missing_apostrophe_changes_nothing(sample_models):
    typed, clean = (Reader(sample_models)(text) for text in ("whats a costmap", "what's a costmap"))
    assert (places(typed)[0], typed.kind) == (places(clean)[0], clean.kind)


def test_a_flag_in_the_subject_does_not_hide_a_request(models_for):
    asks = Reader(models_for({"pump.md": "# Pump\n\n## Flags\n\n`-s` is silent.\n\n## Use\n\n```sh\npump -s\n```"}))
    asks("What does `-s` do?")
    assert asks("show me an example").trace.intent == "code"


def test_a_request_in_other_words_goes_on_with_the_subject(asks):
    asks("What is a costmap?")
    answer = asks("could you give me some more on that")
    assert (answer.trace.intent, places(answer)[0].partition("#")[0]) == ("more", "module-3-isaac/navigation")


def test_a_question_that_is_asked_again_gets_the_same_reply(asks):
    assert asks("What is a costmap?").text == asks("What is a costmap?").text


def test_more_shows_the_whole_page_before_it_says_that_is_all(asks, sample_models):
    shown = asks("What is a costmap?").text
    while (more := asks("Mehr", action="more")).status == "success":
        shown += more.text
        assert len(asks.history) < 40
    assert (more.text, more.is_gap) == (Phrase.THAT_IS_ALL.english, False)
    index = sample_models.index()
    (page,) = [page for page in index.catalog.pages if page.url.endswith("/navigation")]
    assert all(block.text in shown for chunk in index.page_chunks([page.page_id]) for block in chunk.blocks)


def test_two_subjects_are_compared(asks):
    asks("What is a topic?"), asks("What is a service?")
    answer = asks("compare the two")
    assert answer.sources
    assert {"topic", "service"} <= set(answer.standalone.replace("?", "").split())


def test_a_comparison_of_two_passages_that_were_shown_cites_both(sample_models):
    asks = Reader(sample_models)
    asks("What is a topic?"), asks("What is a service?")
    answer = asks("compare the two")
    assert (answer.status, answer.text) == ("success", f"{Phrase.BOTH_ABOVE.english} [1][2]")
    assert {place.partition("#")[2] for place in places(answer)} == {"topics", "services"}


@pytest.mark.parametrize(
    "text",
    [
        "👍🏽",
        "Thanks!!",
        "hiii there",
        "ok that solved my problem",
        "great, thanks so much",
        "oh well, thanks anyway",
        "Right, I have all I came for. Thanks",
    ],
)
def test_small_talk_is_not_searched_as_a_question(asks, text):
    asks("What is a node?")
    answer = asks(text)
    assert (answer.status, answer.is_gap) == ("conversational", False)


@pytest.mark.parametrize("text", ["Hi, what is a node?", "thanks, and what is a costmap?", "explain SLAM"])
def test_a_question_beside_a_courtesy_is_a_question(asks, text):
    assert asks(text).trace.intent == "question"


def test_a_word_of_a_request_is_searched_where_the_book_has_it(models_for):
    page = "# Settings\n\n## outline\n\nThe `outline` setting draws a border.\n\n## shadow\n\nAdds a shadow."
    answer = Reader(models_for({"settings.md": page}))("What is the outline setting?", "settings")
    assert (answer.trace.intent, places(answer)[0]) == ("question", "settings#outline")


def test_a_site_can_translate_the_examples(models_for):
    page = Page(f"{DOCS}loam", "Loam", (Section((), "", (Block("paragraph", "Loam drains well."),)),))
    translated = {Phrase.LIKE_THANKS.id: "merci | merci beaucoup", Phrase.THANKS.id: "De rien."}
    assert Reader(models_for(Book("Soil", DOCS, (page,), messages={"en": translated})))("Merci !").text == "De rien."


@pytest.mark.parametrize(
    "fields", [{"text": "Résumer", "action": "outline"}, {"text": "please summarise this chapter"}]
)
def test_an_outline_cites_each_section_of_the_readers_page(asks, fields):
    answer = asks(page=NODES, **fields)
    assert {f"{NODES}#{anchor}" for anchor in ("nodes", "topics", "services", "actions")} <= set(places(answer))
    assert all(place.startswith(NODES) for place in places(answer))


def test_a_request_for_code_gives_the_pages_example_or_says_that_there_is_none(asks):
    assert "```" in first_passage(asks("Code", "module-1-ros2/action-server", action="code"))
    none = asks("Code", "module-3-isaac/", action="code")
    assert (none.text, none.is_gap) == (Phrase.NO_CODE.english, False)


@pytest.mark.parametrize("action", ["explain", "simplify", "quiz", "hint"])
def test_what_needs_a_model_says_so_and_links_to_the_section(asks, action):
    asks("What is a costmap?")
    answer = asks("Bitte", action=action)
    assert "needs a language model" in answer.text
    assert (answer.is_gap, answer.related[0].url.endswith("#costmaps")) == (False, True)


def test_a_typed_request_about_a_selection_alone_searches_no_more_of_the_book(asks):
    answer = asks("so tell me more", mode="selected_text", selection="A costmap is a grid.")
    assert (answer.trace.intent, answer.trace.candidates) == ("more", ())


@pytest.mark.parametrize(
    "text", ["How do I bake sourdough bread?", "who won the world cup", "is it going to rain in Oslo?"]
)
def test_another_subject_is_refused_in_a_conversation_too(asks, text):
    asks("What is Isaac Sim?")
    assert asks(text).status == "insufficient_context"


def test_a_complaint_that_resembles_thanks_is_no_thanks(asks):
    asks("How do I source the setup file?")
    assert asks("did that, same as before").status != "conversational"


def test_a_message_that_may_be_thanks_or_a_complaint_gets_a_reply_that_fits_both(asks):
    asks("How do I source the setup file?")
    assert asks("that made it worse").text == Phrase.MAYBE_SOLVED.english


def test_a_lead_in_does_not_go_on_into_a_passage_that_was_shown(models_for):
    steps = "1. Take the brass key from the warden.\n2. Turn it twice."
    page = f"# Hut\n\n## Keys\n\nThe hut has two kinds of key:\n\n### Brass key\n\n{steps}"
    answer = Reader(models_for({"hut.md": page}))("How do I use the brass key?")
    assert answer.text.count("Turn it twice") == 1


def test_a_bare_complaint_is_asked_for_detail(asks):
    assert asks("it does not work").text == Phrase.NEEDS_DETAIL.english


@pytest.fixture(scope="module")
def exercises(models_for):
    def exercise(name):
        return (
            f"# Exercise on {name}\n\n## Write the {name}\n\n### Step 1: Write it\n\n"
            f"Save this as `config/{name}.yaml`:\n\n```yaml\n{name}_rate: 10\n{name}_topic: /{name}/raw\n```\n\n"
            f"### Step 2: Build and test\n\nRun it:\n\n```sh\nlaunch {name}\n```"
        )

    other = "# Files\n\n## Logs\n\nEvery log file goes in `/var/log`."
    return models_for({"camera.md": exercise("camera"), "sonar.md": exercise("sonar"), "files.md": other})


SONAR = "sonar_rate: 10\nsonar_topic: /sonar/raw"


def test_a_selections_own_section_comes_first(exercises):
    answer = Reader(exercises)("Where does this file go?", selection=SONAR)
    assert "Save this as `config/sonar.yaml`" in first_passage(answer)


def test_one_word_that_the_book_lacks_does_not_lose_the_selection(exercises):
    assert places(Reader(exercises)("any gotchas?", selection=SONAR))[0].startswith("sonar#")


def test_a_selection_is_run_as_its_own_page_says(exercises):
    text = Reader(exercises)("how do I run this?", selection=SONAR).text
    assert "launch sonar" in text.partition("launch camera")[0]


def test_a_selection_alone_shows_its_lines_and_does_not_deny(exercises):
    answer = Reader(exercises)("Which topic does this publish to?", selection=SONAR, mode="selected_text")
    assert (answer.status, answer.sources[0].excerpt) == ("success", "sonar_topic: /sonar/raw")


def test_more_after_a_selection_is_more_on_the_selection(exercises):
    asks = Reader(exercises)
    asks("Where do log files go?")
    asks("Explain this", selection=SONAR, mode="selected_text", action="explain")
    assert places(asks("tell me more"))[0].startswith("sonar#")


@pytest.mark.parametrize("before", [[], ["What is a topic?"], ["How do I install Humble?"]])
def test_a_short_new_question_is_not_taken_for_one_about_the_page_or_the_last_subject(asks, before):
    for text in before:
        asks(text, "intro")
    assert places(asks("What is a costmap?", "intro"))[0] == "module-3-isaac/navigation#costmaps"
