"""Replies, refusals, retrieval and time on the labelled sets, beside Haystack in the same run.

    python -m benchmarks.quality DATA [--half even] [--kinds natural] [--expanded] [--show]

docs/quality.md defines the figures.
"""

import argparse
import statistics
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from askbook.answering.cutting import MARK
from askbook.answering.pipeline import ask, search
from askbook.domain.answers import Answer
from askbook.domain.index import Index
from askbook.domain.models import Completion, Models
from askbook.text.markdown import split_blocks
from askbook.text.passages import whole_blocks
from benchmarks import labelled
from benchmarks.books import PROFILES, in_conversation, in_profile, open_book, paused
from benchmarks.labelled import Labelled, passages_of
from benchmarks.peer import Peer, haystack

Figures = dict[str, float | None]
SETS = {
    "natural": labelled.NATURAL_SETS,
    "aside": labelled.ASIDE_BOOKS,
    "pastes": labelled.PASTE_BOOKS,
    "entries": labelled.ENTRY_BOOKS,
    "tidy": labelled.TIDY_SETS,
    "prompts": labelled.NATURAL_SETS,
    "xquad": labelled.XQUAD_SETS,
    "languages": labelled.LANGUAGE_BOOKS,
    "own": (*labelled.NATURAL_SETS[:4], *labelled.TUNING_BOOKS, "sample"),
}


@dataclass(frozen=True)
class Trial:
    label: Labelled
    answer: Answer
    seconds: float
    theirs: dict | None

    def holds_in(self, count: int) -> bool:
        """Whether the first `count` passages hold what is needed."""
        urls = [source.passage.chunk.source_url for source in self.answer.sources[:count]]
        return self.answer.status == "success" and self.label.is_among(passages_of(self.answer.text)[:count], urls)

    @property
    def is_useful(self) -> bool:
        urls = [source.passage.chunk.source_url for source in self.answer.sources]
        return self.answer.status == "success" and self.label.is_right(urls, self.answer.text)

    @property
    def level(self) -> str:
        return self.answer.confidence.level if self.answer.status == "success" else "refused"

    @property
    def is_sure(self) -> bool:
        return self.level in ("medium", "high")


@dataclass
class UnhelpfulModel:
    """Keeps what it is sent and never answers, so that only askbook's choice of passages is measured."""

    prompts: list[str] = field(default_factory=list)
    model, paid, temperature = "stand-in", False, 0.0

    def stream(self, instructions: str, prompt: str, max_tokens: int) -> Iterator[Completion]:
        self.prompts.append(f"{instructions}\n\n{prompt}")
        yield Completion("NO_ANSWER", None)


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.fmean(known) if known else None


def run(labels: Sequence[Labelled], models: Models, peer: Peer | None, *, show: bool = False) -> list[Trial]:
    trials = []
    for label in labels:
        question = in_conversation(label, models)
        started = time.perf_counter()
        answer = ask(question, models, paused())
        seconds = time.perf_counter() - started
        earlier = [message.content for message in question.history if message.role == "user"]
        # Question by question, so that both sides meet the same load on the machine.
        trials.append(Trial(label, answer, seconds, peer(" ".join([*earlier[-2:], question.text])) if peer else None))
        if show:
            print(f"\n=== {trials[-1].level}, first right: {trials[-1].holds_in(1)}, needs: {label.needs}")
            print(f"> {' > '.join([*earlier, question.text])}\n{answer.text}")
    return trials


def shared_figures(trials: Sequence[Trial], off_topic: Sequence[Trial]) -> Figures:
    timed = [trial for trial in trials if trial.theirs]
    ours, theirs = [t.seconds for t in timed], [t.theirs["seconds"] for t in timed]
    return {
        "wrongly_refused": mean(t.level == "refused" for t in trials if t.label.answerable),
        "owned_up": mean(not t.is_sure for t in trials if not t.label.answerable),
        "off_topic_refused": mean(t.level == "refused" for t in off_topic),
        "sure_share": mean(t.is_sure for t in trials),
        "sure_right": mean(t.is_useful for t in trials if t.is_sure),
        "time / Haystack's": statistics.median(ours) / statistics.median(theirs) if timed else None,
    }


def natural_figures(trials: Sequence[Trial], index: Index) -> Figures:
    answerable = [trial for trial in trials if trial.label.answerable]
    printed = [(t.label, [text for _, text in t.theirs["passages"]]) for t in answerable if t.theirs]
    pages = (index.page_chunks([page.page_id]) for page in index.catalog.pages)
    whole = {block.text for chunks in pages for block, _ in whole_blocks(chunks)}

    def cuts_code(text: str) -> bool:
        return any(b.kind == "code" and b.text not in whole and f"\n{MARK}\n" not in b.text for b in split_blocks(text))

    return {
        "first_right": mean(trial.holds_in(1) for trial in answerable),
        "first_right, Haystack": mean(label.is_among(texts[:1]) for label, texts in printed),
        "three_right": mean(trial.holds_in(3) for trial in answerable),
        "three_right, Haystack": mean(label.is_among(texts[:3]) for label, texts in printed),
        "useful": mean(trial.is_useful for trial in answerable),
        "cut_code": mean(cuts_code(trial.answer.text) for trial in trials),
    }


def prompt_figures(labels: Sequence[Labelled], models: Models) -> Figures:
    sent = []
    for label in (label for label in labels if label.answerable):
        model = UnhelpfulModel()
        question = in_conversation(label, replace(models, generator=UnhelpfulModel()))
        ask(question, replace(models, generator=model), paused())
        sent.append((label, model.prompts))
    return {
        "model_asked": mean(bool(prompts) for _, prompts in sent),
        "model_saw_answer": mean(any(label.is_right([], p, None) for p in prompts) for label, prompts in sent),
        "prompt_chars": mean(max(map(len, prompts)) for _, prompts in sent if prompts),
    }


def tidy_figures(trials: Sequence[Trial], models: Models) -> Figures:
    answerable = [trial for trial in trials if trial.label.answerable]

    def reciprocal_rank(label: Labelled, passages: Iterable[tuple[str, str]]) -> float:
        return next((1 / rank for rank, found in enumerate(passages, 1) if label.is_relevant(*found)), 0.0)

    def ours(label: Labelled) -> Iterator[tuple[str, str]]:
        return ((p.chunk.source_url, p.chunk.content) for p in search(label.question, models, 10, paused()).passages)

    return {
        "MRR@10": mean(reciprocal_rank(t.label, ours(t.label)) for t in answerable),
        "MRR@10, Haystack": mean(reciprocal_rank(t.label, t.theirs["passages"]) for t in answerable if t.theirs),
        "three_right": mean(trial.holds_in(3) for trial in answerable),
    }


def measure(args: argparse.Namespace, kind: str, name: str, profile: str) -> Figures:
    data, half = args.data, args.half
    labels = {
        "natural": lambda: labelled.natural_questions(data, name, half),
        "prompts": lambda: labelled.natural_questions(data, name, half),
        "tidy": lambda: labelled.tidy_questions(data, name, half),
        "aside": lambda: labelled.aside_questions(name),
        "pastes": lambda: labelled.pasted_errors(data, name),
        "entries": lambda: labelled.entry_questions(name),
        "xquad": lambda: labelled.language_questions(data, name, half),
        "languages": lambda: labelled.language_questions(data, name, half),
        "own": lambda: labelled.own_questions(name),
    }[kind]()
    with_peer = profile == args.profiles[0] and not args.no_peer and kind in ("natural", "aside", "tidy")
    with closing(open_book(data, name, args.work, expanded=args.expanded)) as services:
        services.warm_up()
        models = in_profile(services.models(), profile)
        if kind == "prompts":
            return prompt_figures(labels, models)
        with haystack(models.index(), args.work / "haystack") if with_peer else nullcontext() as peer:
            trials = run(labels, models, peer, show=args.show)
        unrelated = [] if kind in ("own", "aside", "pastes", "entries") else labelled.off_topic_for(data, name, half)
        unrelated += labelled.everyday_questions("en", half)[-50:] if kind in ("natural", "aside") else []
        own = tidy_figures(trials, models) if kind == "tidy" else natural_figures(trials, models.index())
        return own | shared_figures(trials, run(unrelated, models, None))


def print_table(title: str, by_set: dict[str, Figures]) -> None:
    def cell(value: float | None) -> str:
        return "" if value is None else f"{value:.0f}" if value >= 10 else f"{value:.3f}"

    print(f"\n| {title} | {' | '.join(by_set)} | Mean |\n|{'---|' * (len(by_set) + 2)}")
    for figure in next(iter(by_set.values())):
        values = [figures[figure] for figures in by_set.values()]
        if any(value is not None for value in values):
            print(f"| {figure} | {' | '.join(map(cell, [*values, mean(values)]))} |", flush=True)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the sets")
    parser.add_argument("--half", choices=["odd", "even", "all"], default="even", help="the odd rows were tuned on")
    parser.add_argument("--kinds", nargs="+", choices=list(SETS), default=["natural", "tidy", "prompts", "xquad"])
    parser.add_argument("--sets", nargs="+", help="only these")
    parser.add_argument("--profiles", nargs="+", choices=PROFILES, default=PROFILES[:1])
    parser.add_argument("--expanded", action="store_true", help="use each set's askbook-expansions.jsonl")
    parser.add_argument("--no-peer", action="store_true", help="leave Haystack out")
    parser.add_argument("--show", action="store_true", help="print each answer")
    parser.add_argument("--work", type=Path, default=Path(".askbook/benchmarks"), help="where the indexes are kept")
    args = parser.parse_args(argv)

    for profile in args.profiles:
        for kind in args.kinds:
            if names := [name for name in SETS[kind] if name in (args.sets or SETS[kind])]:
                print_table(f"{kind}, {profile}", {name: measure(args, kind, name, profile) for name in names})


if __name__ == "__main__":
    main()
