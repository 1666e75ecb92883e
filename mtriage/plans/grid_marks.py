"""What a sheet's marks say about its grid: where the crossings are, and which number each line may have."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtriage.media import polylines
from mtriage.media.boxes import Matrix
from mtriage.model.ground import corners, middle
from mtriage.model.marks import Detection

Array = NDArray[np.float64]
Axis = Literal["x", "y", "easting", "northing"]
COORDINATES: tuple[Axis, Axis] = "easting", "northing"

MOST_POINTS = 32
VALUES = np.arange(100)
LOOK_ALIKES = str.maketrans("OQDILZSBG", "000112586")
NUMBER = re.compile(r"[0-9?]{1,2}")
PAIR = re.compile(r"(\d\d)00 ?([\d?]{2})00|(\d\d)[ /-]?(\d\d)")
DOUBTFUL = 0.6
"""The chance that an uncertain word is as it was read."""
FARTHEST = 10
"""In its own lengths, how far beyond its line a number may stand, as in the margin."""
NO_NUMBER = 0.25
"""The odds that a word at a grid line is no number, against those for a word elsewhere."""

# The chances that a reading is right, has one wrong digit, is out by one, or says nothing.
RIGHT, DIGIT, SLIP, NOISE = 0.92, 0.05, 0.015, 0.015
SHARE_A_DIGIT = (VALUES[:, None] // 10 == VALUES // 10) ^ (VALUES[:, None] % 10 == VALUES % 10)
NEIGHBOURS = np.isin((VALUES[:, None] - VALUES) % 100, (1, 99))
MISTAKES = RIGHT * np.eye(100) + DIGIT * SHARE_A_DIGIT / 18 + SLIP * NEIGHBOURS / 2 + NOISE / 100
OVERRULED = 1e-12
"""The chance of any other value than the one that a person has given."""


class Number(NamedTuple):
    """A number of a grid line. Its axis is that of the levelled sheet, unless it is known which it is."""

    point: int
    axis: Axis
    odds: Array
    """For each value from 0 to 99, how much likelier it makes that value than chance does."""
    mark: str
    is_given: bool

    @property
    def is_legible(self) -> bool:
        return bool(self.odds.max() > 40)


@dataclass
class GridMarks:
    """Places are on the levelled sheet, which is flattened, and turned until its grid lines are upright."""

    marks: list[Detection]
    points: Array
    numbers: list[Number]
    levelling: Matrix
    """From the source's pixels."""
    has_lines: bool
    """Whether the turn comes from drawn lines, and so is evidence of the grid's direction."""
    writing: Array
    """Shape (2, 2): the directions of east and north that the writing suggests."""

    @property
    def given(self) -> set[int]:
        """The points of which a person has given a number."""
        return {number.point for number in self.numbers if number.is_given}


def moved(points: Sequence[Sequence[float]] | Array, matrix: Matrix) -> Array:
    return polylines.transformed(points, matrix).astype(np.float64)


def point_of(mark: Detection) -> list[float]:
    return list(mark.get("point") or middle(mark.box))


def chances_of(text: str) -> Array:
    """The values that a reading stands for. A lone digit has lost its zero, or some other digit."""
    text = text.strip(" .-").translate(LOOK_ALIKES)
    if not NUMBER.fullmatch(text) or not text.strip("?"):
        return np.zeros(100)
    if len(text) == 1:
        return 0.15 * (chances_of(f"0{text}") + chances_of(f"?{text}") + chances_of(f"{text}?"))
    tens, units = (np.ones(10) / 10 if digit == "?" else np.eye(10)[int(digit)] for digit in text)
    return np.outer(tens, units).ravel()


def odds_of(chances: Array, is_given: bool) -> Array:
    if is_given:
        return 100 * np.maximum(chances, OVERRULED)
    return np.asarray(100 * MISTAKES @ chances + max(1 - chances.sum(), 0))


def readings_of(word: Detection) -> Array:
    """The chance of each value. The rest is the chance that the word is no number, or was not read."""
    readings = [] if word.corrected else word.evidence.get("readings", [])
    readings = readings or [(word.get("text") or "", DOUBTFUL if word.uncertain else 1)]
    chances = np.sum([chance * chances_of(text) for text, chance in readings], axis=0)
    return np.asarray(chances / max(chances.sum(), 1))


def turn_of_lines(marks: list[Detection], flattening: Matrix) -> float | None:
    """The angle, within 45 degrees, by which the lines of the marks are off level."""
    steps = [np.diff(moved(stroke, flattening), axis=0) for mark in marks for stroke in mark.strokes]
    segments = np.concatenate(steps) @ (1, 1j) if steps else np.zeros(0)
    if not segments.any():
        return None
    # Long segments count for much more, since their direction is better known. Strays are then left out.
    votes = np.abs(segments) ** 2 * np.exp(4j * np.angle(segments))
    agreeing = np.abs(np.angle(votes / votes.sum())) < 4 * np.radians(6)
    return float(np.angle(votes[agreeing].sum() if agreeing.any() else votes.sum()) / 4)


def turn_of_numbers(marks: list[Detection], flattening: Matrix) -> float | None:
    """The same from the marks that have both their numbers, if there are two."""
    known = [mark for mark in marks if None not in map(mark.get, COORDINATES)]
    values = np.array([[mark.get(name) for name in COORDINATES] for mark in known]).reshape(-1, 2)
    ground = ((values - values[:1] + 50) % 100) @ (1, 1j)
    if len(set(ground)) < 2:
        return None
    sheet, ground = moved([point_of(mark) for mark in known], flattening) @ (1, 1j), ground - ground.mean()
    face_up, face_down = sheet @ ground, sheet @ ground.conj()
    turn = face_down if abs(face_down) > 1.001 * abs(face_up) else face_up
    return float(np.angle(turn**4) / 4)


def arms_of(mark: Detection, point: Array, levelling: Matrix) -> Array:
    """Shape (2, 2): how far its ink reaches back and forth along x, and along y."""
    ink = moved([place for stroke in mark.strokes for place in stroke] or [point_of(mark)], levelling) - point
    return np.stack([-ink.min(axis=0), ink.max(axis=0)], axis=1).clip(0)


class Word(NamedTuple):
    """A word on the levelled sheet."""

    mark: Detection
    centre: Array
    size: float
    """Its length or its height, whichever is more."""
    chances: Array

    def number(self, point: int, axis: Axis, trust: float = 1) -> Number:
        is_given = self.mark.corrected and trust * self.chances.max() == 1
        # What stands at a grid line is far likelier to be a number than other writing is.
        chances = self.chances / (self.chances.sum() + NO_NUMBER * (1 - self.chances.sum()))
        return Number(point, axis, odds_of(trust * chances, is_given), self.mark.id, is_given)


def line_of(word: Word, points: Array, arms: Array) -> tuple[int, Axis, float] | None:
    """The crossing whose line a word stands on or ends, the coordinate that is fixed along that line, and
    the probability that it is that line's. The line may be broken, so a word well in line with it counts."""
    offsets, size = word.centre - points, word.size
    along, beside = np.abs(offsets), np.abs(offsets[:, ::-1])
    beyond = (along - np.where(offsets < 0, arms[..., 0], arms[..., 1])).clip(0)
    is_near = beyond < 2.5 * size
    fits = np.where(is_near, beside < 1.1 * size, (beside < 0.6 * size) & (beyond < FARTHEST * size)) & (
        along > 1.3 * beside
    )
    costs = np.where(fits, beside + beyond / 3 + along / 50, np.inf)
    point, direction = np.unravel_index(costs.argmin(), costs.shape)
    trust = 1 if is_near[point, direction] else 0.5
    return (int(point), "x" if direction else "y", trust) if fits.any() else None


def levelled(mark: Detection, levelling: Matrix) -> Word:
    outline = moved(corners(mark.box), levelling)
    size = float(np.linalg.norm(np.diff(outline, axis=0), axis=1).max(initial=1))
    return Word(mark, outline.mean(axis=0), size, readings_of(mark))


def halves_of(word: Word, right: Array) -> list[Word]:
    """The two numbers in a word that is two, such as "29 30" or "0400 1500"."""
    if not (pair := PAIR.fullmatch(word.mark.get("text") or "")):
        return []
    step, doubt = right * 0.3 * word.size, DOUBTFUL if word.mark.uncertain else 1
    return [
        Word(word.mark, word.centre + way * step, 0.4 * word.size, doubt * chances_of(text))
        for way, text in zip((-1, 1), filter(None, pair.groups()), strict=True)
    ]


def stacked(words: list[Word], up: Array) -> Iterator[list[Word]]:
    """Each two numbers of which the first stands right above the second."""
    for upper, lower in permutations((word for word in words if word.chances.max() > 0.5), 2):
        step = (upper.centre - lower.centre) / max(upper.size, lower.size)
        if 0.5 < step @ up < 1.5 and np.linalg.norm(step - step @ up * up) < 0.3:
            yield [upper, lower]


def written_numbers(words: list[Word], points: Array, arms: Array, writing: Array) -> Iterator[Number]:
    """A number belongs to its line. Two that stand together by a crossing are its easting and northing."""
    words = [
        w for w in words if np.linalg.norm(points - w.centre, axis=1).min() < arms.max() + FARTHEST * w.size
    ]
    paired: set[str] = set()
    for pair in (*stacked(words, writing[1]), *filter(None, (halves_of(w, writing[0]) for w in words))):
        first, second = (line_of(word, points, arms) for word in pair)
        distances = np.linalg.norm(points - (pair[0].centre + pair[1].centre) / 2, axis=1)
        is_one_word = pair[0].mark is pair[1].mark
        are_consecutive = pair[1].chances.argmax() == (pair[0].chances.argmax() + 1) % 100
        if first and second and first[1] == second[1] and first[0] != second[0] and are_consecutive:
            yield from (pair[0].number(*first), pair[1].number(*second)) if is_one_word else ()
        elif distances.min() < 2 * pair[0].size and not are_consecutive:
            paired.update(word.mark.id for word in pair)
            yield from map(Word.number, pair, [int(distances.argmin())] * 2, COORDINATES)
    for word in words:
        if word.mark.id not in paired and word.chances.sum() > 0.02 and (line := line_of(word, points, arms)):
            yield word.number(*line)


def stated_numbers(marks: list[Detection], only_given: bool) -> Iterator[Number]:
    """The eastings and northings that the marks carry."""
    for point, mark in enumerate(marks):
        for axis in COORDINATES:
            if (value := mark.get(axis)) is not None and (mark.corrected or not only_given):
                odds = odds_of(np.eye(100)[round(value) % 100], mark.corrected)
                yield Number(point, axis, odds, mark.id, mark.corrected)


def writing_axes(words: list[Detection], levelling: Matrix) -> Array:
    """Shape (2, 2): the way that most of the writing runs, and the way to the top of its letters."""
    up, faces = np.array([0, -0.1]), 0.1
    for word in words:
        faces += -1 if word.evidence.get("mirrored") else "mirrored" in word.evidence
        if word.heading is not None:
            angle, (x, y) = np.radians(word.heading), point_of(word)
            start, end = moved([(x, y), (x + 10 * np.sin(angle), y - 10 * np.cos(angle))], levelling)
            up += (end - start) / np.linalg.norm(end - start)
    up /= np.linalg.norm(up) + 1e-9
    return np.array([np.sign(faces) * np.array([-up[1], up[0]]), up])


def grid_marks(found: list[Detection], flattening: Matrix | None) -> GridMarks:
    """`found` holds at least one grid mark. `flattening` takes the perspective out of a photo."""
    marks = sorted((mark for mark in found if mark.kind == "grid"), key=lambda m: (not m.corrected, -m.score))
    marks, flat = marks[:MOST_POINTS], np.eye(3) if flattening is None else flattening
    by_lines = turn_of_lines(marks, flat)
    # Points that a person has added come before found lines, unless the scales of a photo's axes differ.
    by_numbers = None
    if flattening is None and not any(mark.strokes for mark in marks if mark.corrected):
        by_numbers = turn_of_numbers([mark for mark in marks if mark.corrected or by_lines is None], flat)
    turn = by_numbers if by_numbers is not None else by_lines or 0
    cos, sin = np.cos(turn), np.sin(turn)
    levelling = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ flat
    points = moved([point_of(mark) for mark in marks], levelling)
    words = [mark for mark in found if mark.kind == "text"]
    writing = writing_axes(words, levelling)
    arms = np.array([arms_of(mark, point, levelling) for mark, point in zip(marks, points, strict=True)])
    written = list(written_numbers([levelled(word, levelling) for word in words], points, arms, writing))
    # What a reader has put on the marks came from the words, and must not count twice.
    numbers = [*written, *stated_numbers(marks, only_given=bool(written))]
    return GridMarks(marks, points, numbers, levelling, by_lines is not None, writing)
