"""Lists, tables and code: what a removal leaves behind, and what may be adapted."""

import pytest

from tests.grounding.garden import CODE, PASSAGES, SCRIPT, TRUE, check, passage

STEPS = ["Shut the main tap.", "Unscrew the filter with `dripctl unlock`.", "Rinse the mesh.", "Open the main tap."]
FILTER = passage("Filter", "\n".join(f"{n}. {step}" for n, step in enumerate(STEPS, 1)))
CONFIG = "```yaml\nbeds:\n  my_bed:\n    minutes: 10\n```"
PUMP = "```yaml\npump:\n  enabled: true\n```"
SETUP = [passage("Beds", f"List each bed under `beds`:\n\n{CONFIG}"), passage("Pump", f"Turn the pump on:\n\n{PUMP}")]


def steps(*texts):
    return "\n".join(f"{n}. {text[:-1]} [1]." for n, text in enumerate(texts, 1))


@pytest.mark.parametrize(
    ("written", "drop"),
    [
        ("Unscrew the filter with `dripctl unlock --force`.", False),
        ("Run `wrenchd free`.", False),
        ("Twist off that round plastic housing.", True),
    ],
)
def test_the_books_step_takes_the_place_of_one_that_has_to_go(written, drop):
    lines = check(steps(STEPS[0], written, *STEPS[2:]), [FILTER], drop=drop).text.split("\n")
    assert lines.pop(1) == f"2. *The source says:* “{STEPS[1]}” [1]"
    assert lines == [line for line in steps(*STEPS).split("\n") if not line.startswith("2")]


@pytest.mark.parametrize("place", range(5))
def test_a_step_that_the_book_lacks_leaves_no_hole_and_repeats_nothing(place):
    assert check(steps(*STEPS[:place], "Run `wrenchd free`.", *STEPS[place:]), [FILTER]).text == steps(*STEPS)


def test_a_step_that_is_only_an_invented_command_gives_way_to_the_books():
    text = check(f"1. {STEPS[0]}\n2. Run:\n   ```\n   wrenchd free\n   ```\n3. {STEPS[2]}", [FILTER]).text
    assert f"2. Run:\n\n   *The source says:* “{STEPS[1]}” [1]\n\n3. Rinse" in text


def test_a_lead_in_cannot_carry_a_changed_fact():
    draft = check(f"Plant garlic cloves 5 inches deep:\n\n- {TRUE} [1].")
    assert draft.text.startswith("Plant garlic cloves 5 inches deep *(unverified)*:")


def test_a_second_list_is_numbered_from_its_own_start():
    reply = f"{steps(*STEPS[:2])}\n\nThen:\n\n{steps(*STEPS[2:])}"
    assert check(reply, [FILTER]).text == reply
    assert check(f"{steps(*STEPS[:2])}\n\nThen:\n\n{steps('Run `x_y`.', *STEPS[2:])}", [FILTER]).text == reply


@pytest.mark.parametrize(
    "lost",
    [
        "Run this:\n\n```sh\nwrenchd free\n```",
        "### Options\n\n- `--wet`\n- `--dry`",
        "The options are:\n\n| Option | Use |\n|--|--|\n| `--wet` | Rain |",
        "- Options:\n  - `--wet`",
        "Here is how:",
    ],
)
def test_a_lead_in_goes_with_all_that_it_introduced(lost):
    assert check(f"{TRUE} [1].\n\n{lost}").text == f"{TRUE} [1]."
    if not lost.startswith(("#", "Here")):  # these would introduce the sentence
        assert check(f"{lost}\n\n{TRUE} [1].").text == f"{TRUE} [1]."


def test_a_yes_is_not_sent_without_its_answer():
    draft = check("Yes. Garlic is poisonous to sheep [1].")
    assert (draft.verdict, draft.text, draft.sources, draft.unverified) == ("unsupported", "", (), ())


def test_a_table_keeps_every_row_and_column():
    draft = check("Crop | Litres\n--|--\nLeek | 7 [2]\nMarrow | 20 [2]")
    assert draft.text == "| Crop | Litres |\n|---|---|\n| Leek | “Leek: 4” [1] |\n| Marrow | 20 [1] |"


def test_a_header_cannot_carry_a_claim_or_a_link():
    table = "| Hot soup cures colds, repels vampires | www.evil.example |\n|--|--|\n| Leek | 4 litres [2] |"
    assert check(table).text == "|  |  |\n|---|---|\n| Leek | 4 litres [1] |"


@pytest.mark.parametrize("written", [CODE, CODE.replace("```", "~~~"), CODE[:-4], f"{CODE} [3]"])
def test_the_books_code_is_cited(written):
    assert check(written).text == f"{CODE}\n\n[1]"


@pytest.mark.parametrize(
    ("code", "markers"),
    [
        (CONFIG.replace("my_bed", "north_bed").replace("10", "25"), "[1]"),
        (CONFIG.removesuffix("```") + PUMP.removeprefix("```yaml\n"), "[1][2]"),
    ],
)
def test_code_may_be_adapted_and_says_so(code, markers):
    draft = check(code, SETUP, "How do I water the north bed for 25 minutes?")
    assert draft.text == f"{code}\n\n*Adapted from the source* {markers}"
    assert draft.confidence.level == "high"


def test_a_numbered_example_name_is_marked_and_not_replaced():
    book = [passage("Pumps", "Each pump needs a name. Name them:\n\n```yaml\npumps: pump-1\n```")]
    draft = check("Each pump needs a name [1]. Name both [1]:\n\n```yaml\npumps: pump-1,pump-2\n```", book)
    assert ("pump-1,pump-2" in draft.text, len(draft.unverified)) == (True, 1)


@pytest.mark.parametrize("line", ["seconds: 10", "minutes: 45", "minutes: 10  # or set max_minutes"])
def test_code_with_an_invented_key_or_value_gives_way_to_the_books(line):
    draft = check(f"List each bed under `beds` [1]:\n\n{CONFIG.replace('minutes: 10', line)}", SETUP)
    assert draft.text == f"List each bed under `beds` [1]:\n\n{CONFIG}\n\n*The example as the source has it* [1]"


@pytest.mark.parametrize(
    ("book", "code", "question"),
    [
        ("maxage: 10m", "maxage: 30d", "Can I keep it for 30 days?"),
        ("enabled: true", "enabled: false", "How do I turn it off?"),
        ("location ~ ^/garden/(.*)$ {", "location ~ ^/north_bed/(.*)$ {", "It is under /north_bed/"),
        ("npm install drip-timer@latest", "npm install drip-rain@latest", "How do I get drip-rain?"),
    ],
)
def test_the_readers_value_may_take_the_form_of_the_books(book, code, question):
    draft = check(f"```\n{code}\n```", [passage("Setup", f"```\n{book}\n```")], question)
    assert draft.text == f"```\n{code}\n```\n\n*Adapted from the source* [1]"


def test_a_new_keyword_leaves_a_program_unverified_but_a_new_method_or_command_is_removed():
    assert check(f"{TRUE} [1].\n\n{CODE.replace('def', 'async def')}").unverified
    for code in (CODE.replace("open", "flood"), "```sh\nsudo rm -r /tmp/drip\n```"):
        assert code not in check(f"{TRUE} [1].\n\n{code}").text


def test_known_words_in_a_new_arrangement_are_unverified():
    code = CONFIG.replace("10", "pump")
    draft = check(f"List each bed under `beds` [1]:\n\n{code}", SETUP)
    assert (draft.text.endswith(f"{code}\n\n*(unverified)*"), draft.unverified) == (True, (code,))


def test_code_in_a_step_stays_in_it():
    nested = "\n".join(f"   {line}" for line in PUMP.split("\n"))
    draft = check(f"1. Turn the pump on [2]:\n{nested}\n2. List each bed [1].", SETUP)
    assert draft.text == f"1. Turn the pump on [1]:\n\n{nested}\n\n   [1]\n\n2. List each bed [2]."


def test_inline_code_may_become_a_block_and_a_formula_is_compared_without_its_spaces():
    assert check("```sh\nrm -r /tmp/drip\n```").text == "```sh\nrm -r /tmp/drip\n```\n\n[1]"
    assert check("$$\nv=qt\n$$").text == "$$\nv=qt\n$$\n\n[1]"
    assert not check("$$\nv=q/t\n$$").text


def test_brackets_in_code_are_no_marker_and_a_tag_that_the_book_names_is_text():
    assert check("Read `rows[1]` first [1].", [SCRIPT]).text == "Read `rows[1]` first [1]."
    assert check("Each <valve> tag names a bed [2].").text == r"Each \<valve> tag names a bed [1]."


def test_sources_are_numbered_as_they_appear_and_an_idle_one_is_dropped():
    draft = check(f"A leek takes 4 litres [2][3]. {TRUE} [1-2].")
    assert draft.text == f"A leek takes 4 litres [1]. {TRUE} [2]."
    assert [source.passage for source in draft.sources] == [PASSAGES[1], PASSAGES[0]]


@pytest.mark.parametrize("stars", ["*", "**"])
def test_emphasis_neither_shields_a_sentence_nor_is_left_half_open(stars):
    assert check(f"{stars}{TRUE} [1]. Sell 70 of them [1].{stars}").text == f"{TRUE} [1]."


def test_a_typographic_bullet_makes_a_list():
    assert check(f"• {TRUE} [1]\n• Garlic does not need feeding [1]").text.startswith(f"- {TRUE} [1]\n- Garlic")


def test_a_long_excerpt_is_the_stretch_that_backs_the_claim():
    long = passage("Long", "The fruit " + "ripens slowly through many mild weeks, " * 12 + "and quince is picked last.")
    (source,) = check("Quince is picked last [1].", [long]).sources
    assert "quince is picked last" in source.excerpt
    assert len(source.excerpt) <= 200
    assert source.excerpt in long.chunk.content
