"""An answer that is one item of a list, or one row of a table, among others on other subjects."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askbook.domain.book import Block
from askbook.sample import SAMPLE_BOOK
from askbook.text.lines import entry_labels
from tests.answering.conftest import Reader, places

CURES = {
    "Node not found": "source the workspace.",
    "Permission errors": "join the dialout group.",
    "No data": "match the baud rate, and keep the lid shut.",
    "Timeouts": "use a shorter cable.",
    "Disk full": "delete old recordings.",
    "Checksum failures": "ground the board.",
}
FORMS = {
    "bold": "\n".join(f"- **{label}**: {cure}" for label, cure in CURES.items()),
    "plain": "\n".join(f"- {label}: {cure}" for label, cure in CURES.items()),
    "table": "| Problem | Cure |\n|---|---|\n" + "\n".join(f"| {label} | {cure} |" for label, cure in CURES.items()),
}


@pytest.fixture(scope="module", params=FORMS)
def driver(request, models_for):
    pages = {page.relative_to(SAMPLE_BOOK).as_posix(): page.read_text("utf-8") for page in SAMPLE_BOOK.rglob("*.md")}
    page = f"# Motor driver\n\nIt talks to the board over USB.\n\n## When it fails\n\n{FORMS[request.param]}"
    return models_for(pages | {"driver.md": page})


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("[Errno 13] Permission denied", "Permission errors"),
        ("PermissionError: [Errno 13] Permission denied: '/dev/ttyUSB0'", "Permission errors"),
        ("I get a permission error", "Permission errors"),
        ("ValueError: bad checksum 0x3f", "Checksum failures"),
        ("i keep getting timeouts", "Timeouts"),
    ],
)
def test_one_entry_is_found_and_is_the_excerpt(driver, text, label):
    answer = Reader(driver)(text)
    assert places(answer)[:1] == ["driver#when-it-fails"]
    assert answer.sources[0].excerpt.startswith(label)


def test_labels_do_not_answer_what_the_book_lacks(driver):
    assert Reader(driver)("Do I need planning permission for a garden shed?").status == "insufficient_context"


@pytest.mark.parametrize(
    ("kind", "text", "labels"),
    [
        (
            "list",
            "1. **Frost:** cover them.\n   - **Wind** – stake them.\n- `--dry`: skip it",
            ["Frost", "Wind"],
        ),
        ("list", "- **Only bold**\n- Water them. Then: wait.\n- See https://garden.example\n- 10: ten", []),
        ("table", "| Crop | Depth |\n|---|---|\n| [Leek](https://garden.example) | 15 |\n| Leek | 9 |", ["Leek"]),
        ("table", "| Crop | Depth |\n|---|---|\n| 7 | 15 |\n| | 9 |", []),
        ("paragraph", "**Note:** this is prose.", []),
    ],
)
def test_what_counts_as_a_label(kind, text, labels):
    assert entry_labels([Block(kind, text)]) == labels


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.sampled_from(["list", "table"]), st.lists(st.sampled_from([*"|\n`\\a.", "- ", "**", ": ", "word " * 9])))
def test_any_list_or_table_gives_short_labels_that_differ(kind, parts):
    labels = entry_labels([Block(kind, "".join(parts))])
    assert len(labels) == len(set(labels))
    assert all(0 < len(label) <= 80 for label in labels)
