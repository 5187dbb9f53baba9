"""Links, commands, options, identifiers, formulas and figures must be the book's or the reader's, to the letter."""

import html
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Literal

from askbook.answering.grounding.adapted import (
    defined_in,
    filled_pattern,
    is_placeholder,
    is_readers,
    is_readers_class,
    is_readers_folder,
    may_be_derived,
    may_suit_their_amount,
    parts_of,
)
from askbook.answering.grounding.evidence import FIGURE, Evidence, holds
from askbook.answering.pieces import MARKUP
from askbook.domain.book import Block
from askbook.text.markdown import code_of, plain_inline

_ADDRESS = re.compile(r"(?ai)(?:\b[a-z][a-z0-9+.-]{0,20}://|\bwww\.|\b(?:mailto|javascript):(?=\S))[^\s<>`\"|。，）]*")
# In prose: an option, or a name with a dot, underscore or @ in it that is no abbreviation.
_IDENTIFIER = re.compile(r"(?a)(?<![\w.@-])(?<!\w/)(?:--[a-z][\w-]+|\d*[A-Za-z][\w/-]+(?:(?:[._@]|::)[\w/-]*[^\W_])+)")
_CODE_WORD = re.compile(r"(?:(?!->)[^\s:=,;()\[\]{}<>\"'`|&?\\])+")
_SHELLS = ("", "sh", "bash", "zsh", "shell", "console", "powershell")  # in which any word may be a command
_SAME_EXAMPLE = 0.5  # the share of a block's words that the book's has in the same order
_COMMENT = re.compile(r"(?:^|\s)(?:#|//)(?:\s.*|$)")


@dataclass(frozen=True, slots=True)
class Fault:
    """`wrong` is proved. The others can be neither confirmed nor disproved: `loose` only lacks support."""

    kind: Literal["wrong", "doubtful", "loose"]
    reason: str
    literal: str = ""


@dataclass(frozen=True, slots=True)
class CodeMatch:
    fault: Fault | None
    adapted: bool
    blocks: tuple[tuple[int, Block], ...]  # the book's blocks that it draws on, with their passages, closest first
    is_alike: bool = False  # the closest is the same example with the same options, and shares more than a line


def without_unknown_links(line: str, evidence: Evidence) -> str:
    """A link that the passages lack gives way to its own words."""

    def unlink(match: re.Match[str]) -> str:
        target = (match["target"] or "")[1:-1]
        known = target.startswith(("http://", "https://")) and _address(target) in _addresses(evidence.linked)
        return match["label"] if target and not known else match[0]

    return MARKUP.sub(unlink, line)


def inline_fault(line: str, evidence: Evidence) -> Fault | None:
    """The worst fault among the links, code, formulas, identifiers and figures of a line of prose."""
    faults = []
    for match in MARKUP.finditer(line):
        if match["code"]:
            faults.append(_code_fault(match["code"], evidence))
        elif match["tex"] and _squeezed(match["tex"]) not in _squeezed(evidence.book + evidence.reader):
            faults += [
                Fault("doubtful", f"the formula {match[0]} is not in the passages"),
                name_fault(match[0], evidence),
            ]
    prose = html.unescape(plain_inline(MARKUP.sub(lambda m: " " if m["code"] or m["tex"] else m[0], line)))
    faults += [name_fault(prose, evidence)]
    # A number that is spelt out is often the model's count of what follows.
    digits = [figure for figure in FIGURE.findall(_ADDRESS.sub(" ", prose)) if figure[0].isdigit()]
    faults += [_unknown("figure", figure, evidence) for figure in digits if not _has_figure(figure, evidence)]
    return worst(faults)


def name_fault(text: str, evidence: Evidence) -> Fault | None:
    """Finds an unknown address, or an unknown name such as `host.example` or `max_flow`."""
    found = _addresses(text)
    unknown = found and found - _addresses(f"{evidence.book} {evidence.linked} {evidence.reader}")
    names = [name for name in _IDENTIFIER.findall(_ADDRESS.sub(" ", text)) if not _is_known(name, evidence)]
    return _invented("link", min(unknown)) if unknown else worst([_unknown("name", name, evidence) for name in names])


def match_code(code: str, language: str, evidence: Evidence, cited: Sequence[int]) -> CodeMatch:
    """Code may join lines of the book's blocks, and put the reader's own names and values into them."""
    lines = _lines(code)
    blocks = [(number, block, _lines(code_of(block.text))) for number, block in evidence.blocks if block.kind == "code"]
    likeness = {block.text: _likeness(lines, own) for _, block, own in blocks}
    blocks.sort(key=lambda each: (-round(likeness[each[1].text], 1), each[0] not in cited, len(each[2])))
    used, left = list[tuple[int, Block]](), set(lines)
    for number, block, own in blocks:
        if not left.isdisjoint(own) or (not used and likeness[block.text] >= _SAME_EXAMPLE):
            used.append((number, block))
            left -= set(own)
    copied = any("\n".join(["", *lines, ""]) in "\n".join(["", *own, ""]) for _, _, own in blocks)
    inline = [(n, block) for n, block in evidence.blocks if block.kind != "code" and holds(block.text, " ".join(lines))]
    defined, in_program = defined_in(code), language not in _SHELLS
    faults = [_code_fault(line, evidence, defined, in_program=in_program) for line in lines if line in left]
    faults += [name_fault(comment[0], evidence) for line in code.split("\n") if (comment := _COMMENT.search(line))]
    if inline and not copied:
        return CodeMatch(worst(faults), adapted=False, blocks=(inline[0],))
    options = [word for word in _code_words(" ".join(lines)) if word.startswith("--") and evidence.in_book(word)]
    closest = used[0][1].text if used else ""
    is_alike = likeness.get(closest, 0.0) >= _SAME_EXAMPLE and all(holds(closest, option) for option in options)
    # Prose cannot show how several lines are nested.
    used = used or (_describing(lines[0], evidence)[:1] if len(lines) == 1 else [])
    return CodeMatch(worst(faults), adapted=not copied, blocks=tuple(used), is_alike=is_alike)


def _describing(line: str, evidence: Evidence) -> list[tuple[int, Block]]:
    """The prose and tables that give its setting as code, with each value that is not the reader's."""
    name, *values = _code_words(line) or [" "]
    name = filled_pattern(name, evidence) or name
    wanted = [name, *(value for value in values if not _is_adapted(value, evidence) and f"<{value}>" not in line)]
    naming = (each for each in evidence.blocks if each[1].kind != "code" and f"`{name}" in each[1].text)
    return [(number, block) for number, block in naming if all(holds(block.text, word) for word in wanted)]


def match_formula(tex: str, evidence: Evidence) -> CodeMatch:
    found = [(number, block) for number, block in evidence.blocks if _squeezed(tex) in _squeezed(block.text)]
    return CodeMatch(None if found else Fault("doubtful", "the formula is not in the passages"), False, (*found[:1],))


def _code_fault(
    code: str, evidence: Evidence, defined: Collection[str] = (), *, in_program: bool = False
) -> Fault | None:
    """Every word must be known. Words that are new neighbours make code that nobody has tried."""
    # `rm -r /tmp/x` does not hold `rm -r /`.
    if (evidence.in_book(code) and not code.endswith(" /")) or (holds(evidence.reader, code) and code[0] != "-"):
        return None
    words, faults = _code_words(code), []
    for word in (word for word in words if in_program or not is_placeholder(word, code)):
        if word.startswith("--") and not evidence.in_book(word) and evidence.from_reader(word):
            faults.append(Fault("doubtful", f"only the reader names the option {word}"))
        # What is called may be a function that the model made of the question's words.
        elif not (_is_known(word, evidence) or (is_readers_class(word, evidence) and f"{word}(" not in code)):
            doubt = Fault("doubtful", f'"{word}" is not in the passages')
            # A program may declare an option of its own, which it then takes as a parameter.
            is_own = word.lstrip("-").replace("-", "_") in defined
            is_example = is_own or _may_be_an_example(word, words, code, evidence, in_program=in_program)
            faults.append(doubt if is_example else _unknown("code", word, evidence))
    untried = _new_neighbours(words, code, evidence)
    faults += [Fault("doubtful", f"the passages never put {first} with {second}") for first, second in untried]
    return worst(faults)


def _new_neighbours(words: Sequence[str], code: str, evidence: Evidence) -> list[tuple[str, str]]:
    """A name that was put into the book's line has no neighbours in the book, so its pairs are left out."""

    def is_put_in(word: str) -> bool:
        owner = word.partition(".")[0]
        is_owned = owner in evidence.variables or is_readers_class(owner, evidence)
        return is_owned or _is_adapted(word, evidence) or f"<{word}>" in code

    def takes_next(word: str) -> bool:
        """Whether it is a command or a key, which the book must have whoever named it."""
        after = code.partition(word)[2].lstrip(" \"'=:")
        return word == words[0] and word not in evidence.variables and not after.startswith(tuple("{;|&@"))

    put_in = set(filter(is_put_in, words))
    pairs = ((a, b) for a, b in pairwise(words) if b not in put_in and (a not in put_in or takes_next(a)))
    return [pair for pair in pairs if not _stand_together(pair, evidence)]


def _may_be_an_example(word: str, words: Sequence[str], code: str, evidence: Evidence, *, in_program: bool) -> bool:
    """Whether an unknown word may be a name or a value that any example must choose, and no option or command."""
    if any(f"{word}{after}" in code for after in (":", '":', "':", "=")) or f".{word}" in code:
        return False
    is_quoted = word in " ".join(code.replace("'", '"').split('"')[1::2]).split()
    is_free = in_program or is_quoted or (len(word) <= 2 and (word != words[0] or len(words) == 1))
    return (
        (is_free and word.isalpha() and word[1:].islower())  # a keyword, a variable or a message
        or (is_quoted and word.replace("-", "").isalpha() and word[0] != "-" and (word.isupper() or word.islower()))
        or (is_quoted and in_program and word.startswith("/") and not word.startswith("//"))  # a route or a file
        or is_readers_folder(word, evidence)
        or (word[-1].isdigit() and (name := word[:-1].rstrip("-_")).isalpha() and _is_known(name, evidence))  # host3
        or may_suit_their_amount(word, evidence)
    )


def _is_adapted(word: str, evidence: Evidence) -> bool:
    is_changed = ("@" in word or filled_pattern(word, evidence)) and not evidence.in_book(word)
    return bool(is_changed) or word in evidence.variables or is_readers(word, evidence)


def _stand_together(pair: tuple[str, str], evidence: Evidence) -> bool:
    """Whether one passage has both. It may show a switch in one position, while the reader wants the other."""
    if pair[0] == "*":  # a wildcard takes no argument
        return True
    if not all(map(evidence.words, pair)):  # a sign such as / or *
        return any(pair in pairwise(_code_words(block.text)) for _, block in evidence.blocks)
    wanted = evidence.words(" ".join(word for word in pair if word.lower() not in ("true", "false")))
    return any(vocabulary.issuperset(wanted) for vocabulary in evidence.by_passage.values())


def _is_known(word: str, evidence: Evidence) -> bool:
    """A dotted path may spell out nested keys, and the reader's own name may stand in a path."""
    if evidence.in_book(word) or evidence.from_reader(word) or word.lower() in ("true", "false"):
        return True
    if word.replace(".", "", 1).isdigit():
        return _has_figure(word, evidence)
    if any(mark in word for mark in "/@#"):
        # example.com is kept for examples, so it stands for the reader's own host.
        is_adapted = "/" not in word or "example.com" in word or is_readers(word, evidence)
        return is_adapted and all(_is_known(part, evidence) for part in parts_of(word))
    keys = word.split(".")
    rest = keys[1:] if is_readers_class(keys[0], evidence) else keys
    is_path = len(keys) > 1 and not word[0].isdigit() and all(_is_known(key, evidence) for key in rest if key)
    return is_path or _is_adapted(word, evidence) or not any(map(str.isalnum, word))


def _has_figure(figure: str, evidence: Evidence) -> bool:
    """Version 2.1 is in 2.1.3, 70% is 0.7, 258.9 rounds to 259, and a language may swap the comma and the point."""
    figure = figure.replace(",", "").removesuffix(".0")
    known = {word for word in evidence.vocabulary | evidence.asked if word[0].isdigit()}
    forms = {figure, figure.replace(".", ""), f"0.{figure}".rstrip("0")}
    forms |= {other for other in known if rounds_to(other, figure)}
    return not known.isdisjoint(forms) or any(other.startswith(f"{figure}.") for other in known if "." in figure)


def rounds_to(exact: str, figure: str) -> bool:
    """A single digit is near too many figures to count."""
    is_decimal = exact.count(".") == 1 and exact.replace(".", "").isdecimal() and len(figure.strip("0.")) > 1
    return is_decimal and exact != figure and f"{float(exact):.{len(figure.partition('.')[2])}f}" == figure


def _unknown(kind: str, literal: str, evidence: Evidence) -> Fault:
    if may_be_derived(literal, evidence):
        return Fault("doubtful", f'the {kind} "{literal}" may follow from the conversation, but the passages lack it')
    return _invented(kind, literal)


def _invented(kind: str, literal: str) -> Fault:
    return Fault("wrong", f'the {kind} "{literal}" is in neither the passages nor the reader\'s words', literal)


def worst(faults: Sequence[Fault | None]) -> Fault | None:
    return min(filter(None, faults), key=lambda fault: fault.kind != "wrong", default=None)


def _code_words(code: str) -> list[str]:
    # A book may name a variable without the shell's word for setting it.
    code = code.removeprefix("export ") if "=" in code else code
    return [word for found in _CODE_WORD.findall(code) if (word := found.rstrip(".-").lstrip("+")) not in ("", "$")]


def _lines(code: str) -> list[str]:
    """Without comments, prompts, spacing or the commas that depend on what follows."""
    lines = (" ".join(_COMMENT.sub("", line).split()).rstrip(",\\ ").removeprefix("$ ") for line in code.split("\n"))
    return [line for line in lines if line.strip(".…")]


def _likeness(lines: Sequence[str], others: Sequence[str]) -> float:
    """The share of the first's words that the second has in the same order."""
    ours, theirs = _code_words(" ".join(lines))[:400], _code_words(" ".join(others))[:2000]
    return sum(run.size for run in SequenceMatcher(None, ours, theirs, False).get_matching_blocks()) / max(len(ours), 1)


def _addresses(text: str) -> set[str]:
    return {_address(found) for found in _ADDRESS.findall(text.replace("](", "] "))}


def _address(found: str) -> str:
    return found.rstrip(".,;:!?)]*'/")


def _squeezed(tex: str) -> str:
    return "".join(tex.replace("$", "").split())
