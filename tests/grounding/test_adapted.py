"""What becomes of an answer that puts the reader's own names and values into the book's code."""

import random

import pytest

from askbook.domain.questions import Message, Question
from tests.grounding.garden import check, passage

OPENING = "Each bed has its own key [1]."
BOOK = [
    passage(
        "Beds",
        "Each bed has its own key. Set `DRIP_KEY_<BED>_SECRET`, or `beds.<bed>.secret` in the file.\n\n"
        "| Setting | Use |\n|-|-|\n| `quiet-hosts` | The hosts that get no alarm |\n\n"
        "A run is kept for 12 hours. Requests time out after `DRIP_TIMEOUT` seconds.\n\n"
        "```sh\nexport DRIP_PUMP_FOO_FLOW=5\nexport DRIP_LOG_LEVEL=5\ndrip set beds.foo.secret hush\n"
        "drip use firmware2.8\ndrip add git+https://git.example/me/valves.git#main\ndrip need 1.2.3\n```\n\n"
        '```toml\nkeep-for = "12h"\nvalves = { path = "../valves", watch = true }\n```\n\n'
        "```js\nconst beds = await Bed.findAll({ include: Valve });\nbed.addValve(valve);\n```",
    )
]


def checked(question, code, language="sh"):
    return check(f"{OPENING}\n\n```{language}\n{code}\n```", BOOK, question)


@pytest.mark.parametrize(
    ("question", "code", "language"),
    [
        ("My bed is north-wall", "export DRIP_KEY_NORTH_WALL_SECRET=<secret>", "sh"),
        ("My bed is called leeks.", "drip set beds.leeks.secret hush", "sh"),
        ("switch to 3.1?", "drip use firmware3.1", "sh"),
        ("from git.example/jo/pumps, branch fix-leak", "drip add git+https://git.example/jo/pumps.git#fix-leak", "sh"),
        ("pumps is in ../pumps", 'pumps = { path = "../pumps", watch = true }', "toml"),
        ("no alarm for 10.0.0.7", 'quiet-hosts: "10.0.0.7"', "yaml"),
        ("orchards with their fruit trees", "const beds = await Orchard.findAll({ include: FruitTree });", "js"),
        ("serve /garden", 'bed.addValve("/garden*" + valve);', "js"),
        ("wait 90 seconds", "export DRIP_TIMEOUT=90", "sh"),
    ],
)
def test_the_readers_name_may_fill_the_books_pattern(question, code, language):
    draft = checked(question, code, language)
    assert (code in draft.text, draft.unverified, draft.notice) == (True, (), None)


@pytest.mark.parametrize(
    ("question", "code"),
    [
        ("keep runs for two days", 'keep-for = "48h"'),
        ("wait 5 minutes", "export DRIP_TIMEOUT=300"),
        ("anything after 4.6.1", "drip need 4.7.0"),
        ("orchards and their trees", "orchard.addTree(valve);"),
        ("my pump is called hercules", "export DRIP_PUMP_HERCULES_FLOW=5"),
        (Question("and the key?", history=(Message("assistant", "Run `drip -Z`."),)), "drip -Z use firmware2.8"),
    ],
)
def test_what_may_follow_from_the_conversation_is_marked_and_not_swapped_for_the_books_example(question, code):
    draft = checked(question, code)
    assert (code in draft.text, len(draft.unverified), draft.notice) == (True, 1, None)


@pytest.mark.parametrize(
    ("question", "code"),
    [
        ("keep runs for two days", 'keep-for = "50h"'),
        ("anything after 4.6.1", "drip need 7.0.0"),
        ("can I set the retries", "export DRIP_RETRIES=5"),
        ("can I log the flow", "export DRIP_LOG_FLOW=5"),
        ("My bed is north-wall", "export DRIP_KEY_SOUTH_WALL_SECRET=hush"),
        ("My bed is north-wall", "export DRIP_KEY_NORTH_WALL_PIN=hush"),
        ("switch to 3.1?", "drip use firmware3.15"),
        ("how do I find the latest bed", "Bed.findLatest();"),
        ("how do I find the latest bed", "Bed#findLatest"),
        ("how do I flood beds", "drip.FloodBeds()"),
        ("how do I flood beds", "FloodBeds()"),
        (Question("and for how long?", history=(Message("assistant", "Use 77 valves."),)), "export DRIP_TIMEOUT=77"),
    ],
)
def test_what_does_not_follow_is_still_removed(question, code):
    draft = checked(question, code)
    assert (code in draft.text, "removed" in draft.notice) == (False, True)


@pytest.mark.parametrize("code", ["alarm:\n  quiet-hosts: 10.0.0.7", "alarm: 10.0.0.7"])
def test_prose_backs_no_nesting_and_none_of_its_own_words_as_a_setting(code):
    assert checked("no alarm for 10.0.0.7", code, "yaml").unverified


@pytest.mark.parametrize(
    ("question", "line"),
    [
        ("How?", 'bed.addValve("/north/tap");'),
        ("How?", 'bed.addValve("OPEN");'),
        ("How?", 'bed.addValve("your-valve-name");'),
        ("How?", "function water_bed() {}"),
        ("my tank holds 200l", "bed.addValve(250);"),
    ],
)
def test_a_program_with_a_name_or_a_value_of_the_models_own_is_marked(question, line):
    draft = checked(question, f"const beds = await Bed.findAll({{ include: Valve }});\n{line}", "js")
    assert (line in draft.text, len(draft.unverified), draft.notice) == (True, 1, None)


@pytest.mark.parametrize("line", ['bed.addValve("https://evil.example/a");', "bed.addValve(250);", "water_bed();"])
def test_the_books_program_takes_the_place_of_one_with_an_invention(line):
    draft = checked("How?", f"const beds = await Bed.findAll({{ include: Valve }});\n{line}", "js")
    assert (line in draft.text, "bed.addValve(valve);" in draft.text) == (False, True)


@pytest.mark.parametrize(
    "code",
    [
        "const allBeds = await Bed.findAll({ include: Valve });\nallBeds.addValve(valve);",
        "const [firstBed, lastBed] = await Bed.findAll({ include: Valve });",
        "all_beds = await Bed.findAll({ include: Valve })\nall_beds.addValve(valve)",
    ],
)
def test_a_program_may_name_its_own_variables(code):
    draft = checked("How?", code, "js")
    assert (code in draft.text, draft.unverified, draft.notice) == (True, (), None)


@pytest.mark.parametrize(
    "code",
    [
        "const { floodBed } = await Bed.findAll({ include: Valve });",
        "export const floodBed = await Bed.findAll({ include: Valve });",
        "const allBeds = await Bed.findAll({ include: Valve });\nallBeds.floodBed(valve);",
        "floodBed = true",
        "const floodBed = true;\nconst beds = await Bed.findAll({ floodBed });",
    ],
)
def test_a_name_that_the_library_would_have_to_know_is_no_variable(code):
    assert "floodBed" not in checked("How?", code, "js").text


@pytest.mark.parametrize(
    "code",
    [
        "def water_bed(litres):\n    bed.addValve(litres)\nwater_bed(valve)",
        'bed.addValve("--soak-time")\ndef water(soak_time: int):\n    bed.addValve(soak_time)',
    ],
)
def test_what_a_program_defines_is_marked_wherever_it_is_used(code):
    draft = checked("How?", code, "python")
    assert (code in draft.text, len(draft.unverified), draft.notice) == (True, 1, None)


def test_an_option_that_the_program_does_not_take_is_removed():
    code = 'bed.addValve("--soak-time")\ndef water(litres):\n    bed.addValve(litres)'
    assert "--soak-time" not in checked("How?", code, "python").text


@pytest.mark.parametrize(
    ("code", "is_kept"),
    [("drip use <your-firmware>", True), ("drip use <FloodBed>", False), ("drip <flood-bed></flood-bed>", False)],
)
def test_a_placeholder_claims_nothing_but_a_tag_does(code, is_kept):
    assert (code in check(f"{OPENING} Run `{code}` [1].", BOOK, "How?").text) == is_kept


@pytest.mark.parametrize(("folder", "is_kept"), [("leeks-valves/", True), ("leeks-cache/", False)])
def test_a_folder_may_be_named_after_the_readers_project(folder, is_kept):
    assert (folder in checked("My project is leeks.", f"drip add {folder}").text) == is_kept


def test_an_example_without_the_option_at_hand_takes_no_ones_place():
    book = [passage("Runs", "Each bed has its own key. `--soak` waits.\n\n```sh\ndrip run north bed --now\n```")]
    texts = [
        check(f"{OPENING}\n\n```sh\ndrip run north bed {option} 77\n```", book, "How?").text
        for option in ("--now", "--soak")
    ]
    assert ["drip run" in text for text in texts] == [True, False]


def test_an_example_that_only_shares_a_line_takes_no_ones_place():
    draft = checked("How?", "pump.setPressure(high, low, fast, slow);\nbed.addValve(valve);", "js")
    assert (draft.text, "removed" in draft.notice) == (OPENING, True)


def test_no_name_or_figure_of_the_readers_breaks_the_check():
    chance = random.Random(0)
    pieces = ["DRIP_KEY_", "_SECRET", "beds.", "firmware", "1.", "1,000", "2.5", "9.9.9", "<a>", *"0h([\\*-#@/İ²٣"]
    for _ in range(300):
        name, word = ("".join(chance.choices(pieces, k=chance.randint(1, 3))) for _ in range(2))
        assert checked(f"mine is {name}", f"drip set {word}{name} {word}").text.startswith(OPENING)
        assert check(f"{OPENING} A run is kept for {word} hours [1].", BOOK, f"keep it {name} days").text


def test_a_converted_figure_in_prose_is_marked():
    sentence = "Requests time out after 1,800 seconds."
    assert check(f"{OPENING} {sentence}", BOOK, "wait 30 minutes").unverified == (sentence,)
