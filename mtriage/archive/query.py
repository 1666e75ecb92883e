"""Search queries: tasks and words in paths or text, joined by and, or, not and brackets."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple, NoReturn

from mtriage.errors import SetupError

MOST_CHARACTERS = 1000
MOST_DEPTH = 50
TOKEN = re.compile(r'[(),]|["“”][^"“”]*["“”]|path:(?:"[^"]*"|[^\s()]+)|[^\s(),"“”]+|["“”]')
OPERATORS = "and", "or", "not", "(", ")", ","


class Subject(NamedTuple):
    """An element as a query sees it: its folded id, its best score for each label, and its folded text."""

    path: str
    scores: dict[str, float]
    text: str = ""


Test = Callable[[Subject], float | None]
"""How well an element matches, from 0 to 1; None if it does not."""


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def squeezed(text: str) -> str:
    return re.sub(r"[-_\s]", "", folded(text))


def all_of(tests: list[Test]) -> Test:
    def test(subject: Subject) -> float | None:
        worst = 1.0
        for one in tests:
            if (score := one(subject)) is None:
                return None
            worst = min(worst, score)
        return worst

    return test


def any_of(tests: list[Test]) -> Test:
    return lambda subject: max((s for test in tests if (s := test(subject)) is not None), default=None)


class Query:
    """`words` are those that were taken as plain words, because they are no task."""

    def __init__(self, text: str, labels: Iterable[str]) -> None:
        if len(text) > MOST_CHARACTERS:
            raise SetupError(f"the query is longer than the limit of {MOST_CHARACTERS:,} characters")
        self.labels = {squeezed(label): label for label in labels}
        self.tokens = TOKEN.findall(folded(text))
        self.words: list[str] = []
        self.test = self.either(0)
        if self.tokens:
            self.fail("a bracket closes that was not opened")

    def fail(self, problem: str) -> NoReturn:
        raise SetupError(f"the query cannot be read: {problem}")

    def take(self, *wanted: str) -> bool:
        if found := bool(self.tokens) and self.tokens[0] in wanted:
            del self.tokens[0]
        return found

    def either(self, depth: int) -> Test:
        tests = [self.both(depth)]
        while self.take("or"):
            tests.append(self.both(depth))
        return any_of(tests)

    def both(self, depth: int) -> Test:
        tests = [self.one(depth)]
        while self.tokens and self.tokens[0] not in ("or", ")"):
            self.take(",")
            self.take("and")
            tests.append(self.one(depth))
        return all_of(tests)

    def one(self, depth: int) -> Test:
        if depth > MOST_DEPTH:
            self.fail(f"it nests deeper than the limit of {MOST_DEPTH}")
        if self.take("not"):
            inner = self.one(depth + 1)
            return lambda subject: 1.0 if inner(subject) is None else None
        if self.take("("):
            inner = self.either(depth + 1)
            if not self.take(")"):
                self.fail("a bracket is not closed")
            return inner
        if not self.tokens or self.tokens[0] in OPERATORS:
            self.fail(
                f"expected a task or a word {'before ' + self.tokens[0] if self.tokens else 'at the end'}"
            )
        return self.term()

    def term(self) -> Test:
        # The longest run of words that names a task, so that "attack by fire" is not "attack".
        for count in range(min(len(self.tokens), 5), 0, -1):
            if label := self.labels.get(squeezed("".join(self.tokens[:count])).strip('"“”')):
                del self.tokens[:count]
                return lambda subject: subject.scores.get(label)
        token = self.tokens.pop(0)
        word = token.removeprefix("path:").strip('"“”').replace("\\", "/")
        if not word:
            self.fail("a quotation is empty or not closed")
        self.words += [word] * (word == token)
        anywhere = not token.startswith("path:")
        return lambda subject: 1.0 if word in subject.path or (anywhere and word in subject.text) else None
