"""Joins lines of writing into names: "OBJ" above "GOLD", or "TIN" beside "2"."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

from mtriage.model.marks import Detection
from mtriage.pack.briefing import Briefing
from mtriage.plans.scores import CERTAIN
from mtriage.plans.shapes import Shape
from mtriage.plans.sheet import Sheet, is_settled

SUFFIX = re.compile(r"\d(\W\d)?|[NESW]")
"""What tells apart the parts of one named thing."""
VOWELS = set("AEIOUYÕÄÖÜ")
ILLEGIBLE = 0.2
TRIMMED = " .:-\"'„“”()"


def confidence(word: Detection) -> float:
    """How likely its text is to be exact."""
    return 1 if word.corrected else word.evidence.get("confidence", word.score)


def is_doubtful(word: Detection) -> bool:
    return word.uncertain or confidence(word) < CERTAIN


class Word(Shape):
    """One line of writing."""

    def __init__(self, mark: Detection) -> None:
        super().__init__(mark)
        self.text: str = " ".join((mark.get("text") or "").upper().split())
        self.along = 1j * (self.forward or -1j)
        level = self.ink / self.along
        self.height = max(float(level.imag.max() - level.imag.min()), 1)
        self.length = max(float(level.real.max() - level.real.min()), 1)

    def step_to(self, other: "Word") -> float:
        """In letter heights, how far the other is from following it, on its line or below it."""
        height = (self.height + other.height) / 2
        offset = (other.centre - self.centre) / self.along
        beyond = abs(offset.real) - (self.length + other.length) / 2
        below = offset.imag > 0.5 * height and beyond < 0
        after = (offset.real > 0) != bool(self.mark.evidence.get("mirrored")) and abs(
            offset.imag
        ) <= 0.7 * height
        alike = (other.along / self.along).real > 0.7 and 0.45 < self.height / other.height < 2.2
        return self.gap(other) / height if alike and (below or after) else math.inf


@dataclass
class Phrase:
    words: list[Word]
    prefix: str | None
    name: str | None

    @property
    def id(self) -> str:
        return self.words[0].mark.id

    @property
    def score(self) -> float:
        """How likely it is to have been read rightly."""
        return min(confidence(word.mark) for word in self.words)

    @property
    def is_doubtful(self) -> bool:
        return any(is_doubtful(word.mark) for word in self.words)

    @property
    def is_scrap(self) -> bool:
        """Whether it is too short or too poorly read to be worth giving as a name."""
        return not self.prefix and self.score < (CERTAIN if len(self.name or "") < 4 else ILLEGIBLE)

    @cached_property
    def shape(self) -> Shape:
        left, top, right, bottom = zip(*(word.mark.box for word in self.words), strict=True)
        box = min(left), min(top), max(right), max(bottom)
        strokes = [stroke for word in self.words for stroke in word.mark.strokes]
        return Shape(self.words[0].mark.model_copy(update={"box": box, "strokes": strokes}))


def parted(text: str, briefing: Briefing) -> tuple[str | None, str | None]:
    """The prefix and the name. The space between them may be missing, where that leaves no doubt."""
    text = (briefing.asides.sub("", text) if briefing.asides else text).strip(TRIMMED)
    for prefix in sorted(briefing.prefixes, key=len, reverse=True):
        rest = text.removeprefix(prefix)
        begins_no_word = not VOWELS & set(prefix[-2:] if len(prefix) > 2 else text[:3])
        joined = len(rest) < 3 if rest.isdigit() else begins_no_word and len(rest) > 2
        if rest != text and (not rest or rest[0] in TRIMMED or joined):
            return prefix, rest.strip(TRIMMED) or None
    return None, text or None


def phrases_of(sheet: Sheet) -> list[Phrase]:
    """The writing that may name something, and is not yet known to belong to any mark."""
    briefing = sheet.briefing
    free = (
        Word(mark)
        for mark in sheet.of_kind("text")
        if mark.get("text") and mark.label == "text" and not is_settled(mark, "of")
    )
    words = [word for word in free if not any(note.fullmatch(word.text) for note in briefing.notes)]
    steps = []
    for first in words:
        prefix, name = parted(first.text, briefing)
        for second in (word for word in words if word is not first and first.is_within(first.size, word)):
            if prefix and not name and not parted(second.text, briefing)[0]:
                steps.append((first.step_to(second) / 1.5, first, second))
            elif name and name[-1].isalpha() and len(name) > 2 and SUFFIX.fullmatch(second.text):
                steps.append((first.step_to(second) / 0.9, first, second))
    following: dict[Word, Word] = {}
    for step, first, second in sorted(steps, key=lambda one: one[0]):
        if step <= 1 and first not in following and second not in following.values():
            following[first] = second
    phrases = []
    for word in (word for word in words if word not in following.values()):
        run = [word]
        while run[-1] in following:
            run.append(following[run[-1]])
        phrases.append(Phrase(run, *parted(" ".join(one.text for one in run), briefing)))
    return [phrase for phrase in phrases if phrase.prefix or phrase.name]
