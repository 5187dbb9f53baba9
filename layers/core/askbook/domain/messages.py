"""Everything that the server says to a reader in its own words, and the author's translations of it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from urllib.parse import unquote, urlsplit

from askbook.domain.questions import Question

PLACEHOLDER = re.compile(r"\{(\w+)\}")  # as Docusaurus writes one


class Phrase(Enum):
    """An id in a site's `code.json`, and its English as plain text. Authors rely on the ids, so none may change."""

    NOT_SURE = "server.notSure", "These are the best matches that I found. They may not answer your question."
    READ_THE_REST = "server.readTheRest", "Read the whole section"
    STEP_OF = "server.stepOf", "This is {step} {number} of {count}."
    PART = "server.part", "part"
    FROM_A_THREAD = "server.fromAThread", "From a discussion thread, answered on {date}."
    PINNED = "server.pinned", "This site's own answer"
    SOURCE = "server.source", "Source"

    NOT_FOUND = "server.notFound", "I could not find an answer to that in these docs."
    NOT_FOUND_IN_BOOK = "server.notFoundInBook", "I could not find an answer to that in “{title}”."
    NOT_IN_SELECTION = (
        "server.notInSelection",
        "The selected text does not answer that. Try asking about the whole site.",
    )
    OTHER_LANGUAGE = (
        "server.otherLanguage",
        "I could not find an answer. These pages are in {language}, so try asking in that.",
    )
    LIMITED_SEARCH = (
        "server.limitedSearch",
        "Only a limited search is available right now, and it found no answer. Try other words, or try later.",
    )
    THAT_IS_ALL = "server.thatIsAll", "That is all that I found on this."
    SHOWN_ABOVE = "server.shownAbove", "The answer may be in “{title}”, which is shown above."
    NEAREST_ABOVE = (
        "server.nearestAbove",
        "I found nothing more on that. The nearest section is “{title}”, shown above.",
    )
    BOTH_ABOVE = "server.bothAbove", "What I found on the two is shown above."
    NO_CODE = "server.noCode", "I found no code for this. Name the code that you want to see."
    NEEDS_DETAIL = (
        "server.needsDetail",
        "I need more detail to help. Which topic or step is this about, and what happened? "
        "If there is an error message, paste it.",
    )

    NO_MODEL = "server.noModel", "{task} needs a language model, which this assistant does not have."
    MODEL_UNAVAILABLE = "server.modelUnavailable", "{task} needs a language model, which is not available right now."
    TASK_EXPLAIN = "server.taskExplain", "Explaining this in other words"
    TASK_SIMPLIFY = "server.taskSimplify", "Explaining this more simply"
    TASK_QUIZ = "server.taskQuiz", "A quiz"
    TASK_TRANSLATE = "server.taskTranslate", "A translation"
    TASK_HINT = "server.taskHint", "A hint"
    READ_SECTION = "server.readSection", "You can read the section itself."

    UNSUPPORTED = "server.unsupported", "The model's reply was not backed by the sources, so it is not shown."
    MODEL_STOPPED = "server.modelStopped", "The model stopped before it had finished, so the rest is quoted."
    PART_REMOVED = (
        "server.partRemoved",
        "One part of the model's answer was removed, because the sources did not back that.",
    )
    PARTS_REMOVED = (
        "server.partsRemoved",
        "{count} parts of the model's answer were removed, because the sources did not back that.",
    )
    PARTLY_ANSWERED = "server.partlyAnswered", "The sources answer only a part of this question."
    NOT_COVERED = "server.notCovered", "These pages do not seem to cover {subject}."
    UNVERIFIED = "server.unverified", "(unverified)"
    ADAPTED = "server.adapted", "Adapted from the source"
    SOURCE_SAYS = "server.sourceSays", "The source says:"
    SOURCE_EXAMPLE = "server.sourceExample", "The example as the source has it"

    TRANSLATION = "server.translation", "Translation (my own words)."
    TRANSLATION_NOTE = "server.translationNote", "Only its numbers, code and links are checked against the sources."
    ANALOGY = "server.analogy", "Analogy (my own words):"
    HINT = "server.hint", "Hint (my own words):"
    MARKING = "server.marking", "Marking (my own words):"
    QUIZ_QUESTION = "server.quizQuestion", "Quiz question (my own words):"

    HELLO = "server.hello", "Hello! Ask me a question about this book, and I will answer with a link to the section."
    THANKS = "server.thanks", "You're welcome. Ask again whenever you like."
    MAYBE_SOLVED = "server.maybeSolved", "I hope that settles it. If not, tell me what you see now, or paste the error."
    BYE = "server.bye", "Goodbye. Come back whenever you have a question about the book."
    ABOUT = (
        "server.about",
        "I answer questions about this book and cite the section that each answer comes from. Ask about a topic, "
        "ask for a summary of a page, or select some text and ask about it. If the book has no answer, I say so.",
    )

    SHARE_USED = "server.shareUsed", "Your network has used its share of today's questions, so this is a simpler reply."
    UNCOUNTED = (
        "server.uncounted",
        "The assistant could not reach its database, so this is a simpler reply. No limit was reached: try again.",
    )
    BUSY = "server.busy", "The assistant is busy. Try again in a few seconds."
    OUT_OF_TIME = "server.outOfTime", "The request ran out of time. Try again."

    SUPPORT_SELECTION = "server.supportSelection", "About this text: {text}"
    SUPPORT_PAGE = "server.supportPage", "Page: {url}"
    SUPPORT_ASKED = "server.supportAsked", "Asked before: {questions}"
    SUPPORT_READ = "server.supportRead", "Already read: {urls}"

    # What readers type that is no question, with "|" between examples. Other wordings are known by their likeness.
    LIKE_HELLO = "server.likeHello", "hi | hello | hey | hi there | hello there | good morning"
    LIKE_THANKS = "server.likeThanks", "thanks | thank you | thanks a lot | thx | ty | cheers | 👍 | 🙏"
    LIKE_BYE = "server.likeBye", "bye | goodbye"
    LIKE_ABOUT = "server.likeAbout", "what can you do | who are you"
    LIKE_SOLVED = (
        "server.likeSolved",
        "that fixed it | it works now | nice one | perfect, that helped | ok, got it | much appreciated"
        " | that makes sense",
    )
    LIKE_STUCK = "server.likeStuck", "it doesn't work | still not working | that didn't help | did that, no change"
    LIKE_FIX = "server.likeFix", "how do I fix that"
    LIKE_MORE = "server.likeMore", "more | tell me more | more detail | go on | and then? | anything else? | continue"
    LIKE_OUTLINE = (
        "server.likeOutline",
        "summarise this page | sum up the chapter | what is this page about | who is this page for",
    )
    LIKE_CONTENTS = "server.likeContents", "what should I read first | what does this book cover"
    LIKE_EXPLAIN = "server.likeExplain", "explain this | what does this mean | what does this do"
    LIKE_SIMPLIFY = (
        "server.likeSimplify",
        "explain that more simply | I don't understand | give me an analogy",
    )
    LIKE_CODE = "server.likeCode", "show me | show me the code | can you show an example"
    LIKE_QUIZ = "server.likeQuiz", "quiz me"
    LIKE_HINT = "server.likeHint", "give me a hint | a hint for"
    LIKE_COMPARE = "server.likeCompare", "compare the two | what is the difference between them"
    LIKE_TRANSLATE = "server.likeTranslate", "translate that | translate this"

    # The panel's own label, which the server needs too.
    YOUR_SELECTION = "yourSelection", "Your selection"

    def __init__(self, name: str, english: str) -> None:
        self.id = f"askbook.{name}"
        self.english = english


GREETINGS = (Phrase.ABOUT, Phrase.BYE, Phrase.THANKS, Phrase.HELLO)


@dataclass(frozen=True, slots=True)
class Messages:
    """The wording for one locale. What is not translated is English."""

    translated: Mapping[str, str] = field(default_factory=dict)  # by id

    def text(self, phrase: Phrase, **values: object) -> str:
        """Plain text. A placeholder that has no value stays as it is."""
        wording = self.translated.get(phrase.id, phrase.english)
        return PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), wording)

    def examples(self, request: str) -> list[str]:
        """The English ones, and the site's own."""
        phrase = Phrase[f"LIKE_{request.upper()}"]
        return list(dict.fromkeys(filter(None, map(str.strip, f"{phrase.english}|{self.text(phrase)}".split("|")))))


ENGLISH = Messages()


@dataclass(frozen=True, slots=True)
class Translations:
    """A site's translated messages. If any locale has one, every locale of the book has an entry."""

    by_locale: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    default_locale: str = ""
    site_url: str = ""

    def messages_for(self, question: Question, page_locale: str = "") -> Messages:
        """In the locale that the request names, else that of the reader's page, else the site's default."""
        named = (question.locale or "").lower().replace("_", "-")
        wanted = [named, named.partition("-")[0], self._folder_of(question.page_url), page_locale, self.default_locale]
        known = {locale.lower(): translated for locale, translated in self.by_locale.items()}
        return Messages(next((known[locale.lower()] for locale in wanted if locale.lower() in known), {}))

    def _folder_of(self, page_url: str | None) -> str:
        """The first path segment under the base URL, which is where Docusaurus puts a locale."""
        try:
            path = unquote(urlsplit(page_url or "").path)
        except ValueError:
            return ""
        return path.removeprefix(unquote(urlsplit(self.site_url).path) + "/").lstrip("/").partition("/")[0]
