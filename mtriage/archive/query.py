"""Search queries: labels, facts and words, joined by and, or, not and brackets."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, NoReturn

from mtriage.errors import SetupError

MOST_CHARACTERS = 1000
MOST_DEPTH = 50
TOKEN = re.compile(
    r'[(),]|["“”][^"“”]*["“”]|path:(?:"[^"]*"|[^\s()]+)|[^\s(),"“”:]+:"[^"]*"|[^\s(),"“”]+|["“”]'
)
FEWEST_FORGIVEN, MOST_FORGIVEN = 4, 40
"""The letters of a word in which one may have been misread."""
FORGIVEN = 0.5
OPERATORS = "and", "or", "not", "(", ")", ","


class Subject(NamedTuple):
    """An element as a query sees it. Its id, as `path`, and its text are folded."""

    path: str
    scores: dict[str, float]
    """The best score for each label of its detections."""
    text: str = ""
    terms: Mapping[str, float] = {}
    """The best score for each kind, label and choice of its other marks."""
    attributes: Mapping[str, list[Any]] = {}
    provenance: Mapping[str, Any] = {}
    writing: str = ""
    """The part of its text that was read from the picture, and so may have been misread."""


Test = Callable[[Subject], float | None]
"""How well an element matches, from 0 to 1; None if it does not."""


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def squeezed(text: str) -> str:
    return re.sub(r"[-_\s]", "", folded(text))


def mentions(subject: Subject, word: str) -> float | None:
    return 1.0 if word in subject.path or word in subject.text else None


def misread(word: str) -> re.Pattern[str] | None:
    """Finds the word with one letter wrong, missing or extra, whatever its spaces.

    Digits and short tags tell like names apart, so they must be exact. A short word has too many neighbours.
    """
    if not FEWEST_FORGIVEN <= sum(map(str.isalpha, word)) <= MOST_FORGIVEN:
        return None
    parts = [r" ?" if character.isspace() else re.escape(character) for character in word]
    forms = ["".join(parts)]
    for run in re.finditer(r"[^\W\d_]{3,}", word):
        for at in range(*run.span()):
            slip = rf"(?:\S?|[^\W\d]{parts[at]}|{parts[at]}[^\W\d])"
            forms.append("".join([*parts[:at], slip, *parts[at + 1 :]]))
    return re.compile(rf"(?<!\w)(?:{'|'.join(forms)})(?!\w)")


def written(word: str) -> Test:
    """An exact match anywhere comes before one that forgives a misread letter."""
    near = misread(word)
    return lambda subject: (
        mentions(subject, word) or (FORGIVEN if near and near.search(subject.writing) else None)
    )


def has_value(names: set[str], wanted: str) -> Test:
    """A value matches by its first whole words: `2019` fits `2019-05-01`, and `1` does not fit `17`."""
    start = re.compile(rf"{re.escape(wanted)}(?![^\W_]|\.\d*[1-9])")

    def test(subject: Subject) -> float | None:
        values = [value for name in names for value in subject.attributes.get(name, ())]
        values += [subject.provenance[name] for name in names if name in subject.provenance]
        return 1.0 if any(start.match(folded(str(value))) for value in values) else None

    return test


def by_spelling(names: Iterable[str]) -> dict[str, set[str]]:
    spelt: dict[str, set[str]] = {}
    for name in names:
        spelt.setdefault(squeezed(name), set()).add(name)
    return spelt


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
    """`labels` are those of detections, `terms` those of Subject, and `fields` the names for `name:value`.

    `words` gets the tokens that are none of these and were taken as plain words, by their place in `written`.
    """

    def __init__(
        self, text: str, labels: Iterable[str], terms: Iterable[str] = (), fields: Iterable[str] = ()
    ) -> None:
        if len(text) > MOST_CHARACTERS:
            raise SetupError(f"the query is longer than the limit of {MOST_CHARACTERS:,} characters")
        self.labels = {squeezed(label): label for label in labels}
        self.terms, self.fields = by_spelling(terms), by_spelling(fields)
        self.written: list[str] = TOKEN.findall(folded(text))
        self.tokens = self.written.copy()
        self.words: dict[int, str] = {}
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

    def named(self) -> Test | None:
        """The longest run of words that is a label or a term, so that "attack by fire" is not "attack"."""
        for count in range(min(len(self.tokens), 5), 0, -1):
            phrase = " ".join(self.tokens[:count]).strip('"“”')
            label, terms = self.labels.get(squeezed(phrase), ""), self.terms.get(squeezed(phrase), set())
            if label or terms:
                del self.tokens[:count]
                break
        else:
            return None

        def test(subject: Subject) -> float | None:
            scores = [subject.terms.get(term) for term in terms]
            # Terms are everyday words such as "enemy" and "line", which must still find a path or text.
            scores.append(subject.scores.get(label) if label else mentions(subject, phrase))
            return max((score for score in scores if score is not None), default=None)

        return test if terms else lambda subject: subject.scores.get(label)

    def term(self) -> Test:
        if test := self.named():
            return test
        token = self.tokens.pop(0)
        name, _, value = token.partition(":")
        if name != "path" and (value := value.strip('"')) and (names := self.fields.get(squeezed(name))):
            return has_value(names, value)
        word = token.removeprefix("path:").strip('"“”').replace("\\", "/")
        if not word:
            self.fail("a quotation is empty or not closed")
        if token.startswith("path:"):
            return lambda subject: 1.0 if word in subject.path else None
        self.words[len(self.written) - len(self.tokens) - 1] = word
        return written(word)
