"""With no model: pasted errors, typed into the question or sent as its selection."""

from dataclasses import replace

import pytest

from tests.answering.conftest import Reader, first_passage, places

NOISE = [
    "[INFO] [launch]: Default logging verbosity is set to INFO",
    "[INFO] [gzserver-1]: process started with pid [4121]",
    "[INFO] [camera_node-2]: process started with pid [4123]",
]


@pytest.mark.parametrize(
    ("error", "section"),
    [
        ("ModuleNotFoundError: No module named 'rclpy'", "python-cannot-import-rclpy"),
        ("New publisher discovered on topic '/odom', offering incompatible QoS.", "a-subscriber-receives-nothing"),
    ],
)
def test_a_fuller_paste_finds_the_same_fix(sample_models, error, section):
    for models in (sample_models, replace(sample_models, reranker=None)):
        for paste in (error, "\n".join([*NOISE[:2], error, NOISE[2]]), f"my gazebo robot died\n{NOISE[0]}\n{error}"):
            assert places(Reader(models)(paste))[0].endswith(section), paste
        assert places(Reader(models)("How do I fix this?", selection="\n".join([*NOISE, error])))[0].endswith(section)


CURES = "\n".join(
    f"- **Cure {n}.** " + f"Close tap {n}, wait until the pipe is still, and then open it by a quarter turn. " * 4
    for n in range(7)
)


@pytest.fixture(scope="module")
def pump(models_for):
    start = "# Start\n\nRun `pumpd --garden`. It prints:\n\n```\nLoading the garden plan\nWaiting for the tank\n```"
    errors = (
        "# Errors\n\n## Valve is jammed\n\nThe log shows:\n\n```\nvalve is jammed: no flow past the meter\n```\n\n"
        f"Grit is the usual cause, and one of these clears it.\n\n{CURES}\n\n## Tank is dry\n\nFill it."
    )
    return models_for({"start.md": start, "errors.md": errors, "beds.md": "# Beds\n\nEach bed has a meter."})


LOG = "\n".join(
    f"2026-05-0{n} 10:12:40.0201 /opt/garden/bin/pumpd {line}"
    for n, line in enumerate(["Waiting for the tank", "valve is jammed: no flow past the meter", "exiting"])
)


@pytest.mark.parametrize(
    "fields",
    [
        {"text": LOG},
        {"text": "it worked yesterday, any idea?", "selection": LOG},
        {"text": "how do I fix that", "selection": LOG},
    ],
)
def test_a_harmless_line_that_the_book_quotes_does_not_hide_the_fix(pump, fields):
    answer = Reader(pump)(**fields)
    assert places(answer)[0] == "errors#valve-is-jammed"
    assert "Cure 6" in first_passage(answer)


def test_one_line_is_searched_without_the_readers_own_path_but_with_the_books(models_for):
    models = models_for({"plan.md": "# Plan\n\nThe plan is read from `/etc/garden/plan`. Unlock it before a start."})
    own, books = (Reader(models)(f"cannot read {path}").trace for path in ("/home/kim/beds", "/etc/garden/plan"))
    assert (own.searched, books.searched) == ("cannot read", "cannot read /etc/garden/plan")


def test_a_paste_changes_the_subject(pump):
    asks = Reader(pump)
    asks("What does each bed have?")
    assert places(asks("what is wrong?", selection=LOG))[0] == "errors#valve-is-jammed"


def test_a_short_follow_up_on_two_lines_is_no_paste(asks):
    asks("What is a costmap?")
    assert asks("ok\nhow big is it?").standalone.startswith("What is a costmap?")


def test_an_error_that_only_the_heading_names_gets_the_start_of_its_section(models_for):
    remarks = "\n\n".join(f"Remark {n}. " + "Older models were painted green by hand. " * 9 for n in range(9))
    page = f"# Errors\n\n## Impeller seized at start\n\nOil it.\n\n{remarks}\n\nA spare impeller is cheap."
    assert "Oil it." in first_passage(Reader(models_for({"errors.md": page}))("impeller seized at start"))


def test_a_long_error_code_is_not_taken_for_an_id(models_for):
    page = "# Codes\n\n" + "\n\n".join(
        f"## E{code}\n\nThe write failed. Turn dial {code % 7}." for code in range(11000, 11009)
    )
    answer = Reader(models_for({"codes.md": page}))("starting up\n2026-05-01T10:12:40 E11004 write failed")
    assert (places(answer)[0], "A telling line of the paste: E11004 write failed" in answer.trace.steps) == (
        "codes#e11004",
        True,
    )
