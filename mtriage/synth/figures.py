"""Turns a form of the catalogue into strokes, in one person's hand or as in the textbook."""

from dataclasses import dataclass, field, replace
from random import Random

import numpy as np

from mtriage.pack.catalogue import ORIGIN, TWIN, Form, Span, Stroke, Ticks
from mtriage.synth import strokes as geometry
from mtriage.synth import writing
from mtriage.synth.strokes import Path, Warp, compass, locate, path

LIFTED_SHARE = 0.1
"""Of long strokes, those where the pen was lifted or ran dry for a stretch."""
RETRACED_SHARE = 0.04
NARROWEST_SHAFT_IN_PENS = 1.6
"""Nobody draws a hollow arrow so narrow that it clogs."""


@dataclass
class Figure:
    """Strokes centred on the origin, in pixels. `letters` are among the strokes, and `words` are not."""

    strokes: list[Path]
    letters: list[list[Path]] = field(default_factory=list)
    points: dict[str, complex] = field(default_factory=dict)
    heading: float | None = None
    dashed: bool | None = False
    near: dict[str, str] = field(default_factory=dict)
    words: list[tuple[str, list[Path]]] = field(default_factory=list)
    """The text and strokes of each name that is written on it."""
    spine: Path = field(default_factory=lambda: path([0]))
    """The middle of its shaft, or else its longest line."""
    gaps: list[complex] = field(default_factory=list)
    """Where it breaks off around a unit."""

    def turned(self, degrees: float) -> "Figure":
        turn = compass(degrees + 90)
        return replace(
            self,
            strokes=[stroke * turn for stroke in self.strokes],
            letters=[[stroke * turn for stroke in letter] for letter in self.letters],
            words=[(text, [stroke * turn for stroke in strokes]) for text, strokes in self.words],
            points={name: point * turn for name, point in self.points.items()},
            spine=self.spine * turn,
            gaps=[gap * turn for gap in self.gaps],
            heading=None if self.heading is None else (self.heading + degrees) % 360,
        )


def value(span: Span, quantile: float) -> float:
    if not isinstance(span, tuple):
        return span
    least, usual, greatest = span
    offset = 2 * quantile - 1
    # Values near the usual one are the most common.
    return float(usual + abs(offset) ** 1.4 * ((greatest if offset > 0 else least) - usual))


def twin(name: str) -> str:
    return name.removesuffix(TWIN) if name.endswith(TWIN) else name + TWIN


class Hand:
    """The habits of whoever draws one figure. Without `random`, a draughtsman's."""

    def __init__(self, random: Random | None, size: float, pen: float, dashed: bool = False) -> None:
        self.random, self.size, self.pen, self.dashed = random, size, pen, dashed
        self.head = min(max(pen * self.pick(2.6, 4.2, 8), size * self.pick(0, 0.08, 0.2)), size * 0.26)
        self.head_spread = self.pick(22, 35, 52)
        self.closes_heads = self.happens(0.2)
        self.fills_heads = self.closes_heads and self.happens(0.35)
        height = max(pen * self.pick(4, 6.2, 10), min(size * self.pick(0, 0.11, 0.28), 18 * pen))
        self.height = min(height, size * 0.33)
        period = max(pen * self.pick(3.4, 5.5, 10), size * self.pick(0.01, 0.08, 0.2), 14)
        self.period = min(period, pen * self.pick(6, 14, 30))
        self.duty = self.pick(0.4, 0.64, 0.8) - (0.7 * pen - geometry.STEP) / self.period
        self.flare = self.pick(0.8, 1.1, 2.1)

    def quantile(self) -> float:
        return self.random.random() if self.random else 0.5

    def draw(self, span: Span) -> float:
        return value(span, self.quantile())

    def pick(self, least: float, usual: float, greatest: float) -> float:
        return self.draw((least, usual, greatest))

    def happens(self, chance: float) -> bool:
        return self.quantile() < chance

    def control_points(self, form: Form) -> dict[str, complex]:
        """Each point and its mirror twin. Twins are alike, never equal, unless on the axis."""
        points = {ORIGIN: 0j, twin(ORIGIN): 0j}
        for name, (parent, angle, distance) in form.points.items():
            quantiles = [self.quantile() for _ in "ad"]
            others = [min(max(q + self.pick(-0.4, 0, 0.4), 0), 1) for q in quantiles]
            step, other = (compass(value(angle, a)) * value(distance, d) for a, d in (quantiles, others))
            on_axis = angle in (0, 180) and points[parent] == points[twin(parent)]
            points[name] = points[parent] + step
            points[twin(name)] = points[name] if on_axis else points[twin(parent)] - other.conjugate()
        return points

    def trace(self, stroke: Stroke, points: dict[str, complex], mirrored: bool) -> Path:
        through = [points[twin(name) if mirrored else name] for name in stroke.names]
        if stroke.arc:
            return geometry.arc(through[0], through[1], self.draw(stroke.arc[2]) * (-1 if mirrored else 1))
        line = geometry.spline(path(through)) if stroke.curve else path(through)
        return geometry.parallel(line, points[stroke.beside], self.flare) if stroke.beside else line

    def zigzag(self, line: Path, zigzag: Ticks) -> Path:
        count, reach = round(self.draw(zigzag.count)), self.draw(zigzag.length)
        corners = [line[0]]
        for index in range(count):
            here, along = locate(line, (index + 0.5) / count)
            corners.append(here + along * 1j * (-1) ** index * reach * self.pick(0.7, 1, 1.3))
        return path([*corners, line[-1]])

    def ticks(self, line: Path, ticks: Ticks, has_head: bool) -> list[Path]:
        count, reach = round(self.draw(ticks.count)), self.draw(ticks.length)
        first, last = (0.04, 0.88) if has_head else (self.pick(0, 0.01, 0.1), self.pick(0.9, 0.99, 1))
        marks = []
        for share in np.linspace(first, last, count).tolist():
            here, along = locate(line, share + self.pick(-0.2, 0, 0.2) / count)
            out = -1j * along * reach if ticks.angle is None else compass(ticks.angle) * abs(reach)
            apex = here + out * complex(self.pick(0.7, 1, 1.3), self.pick(-0.15, 0, 0.15))
            half = along * abs(reach) * self.pick(0.35, 0.5, 0.7)
            if ticks.shape == "scallop":
                ends = (locate(line, share + side * 0.55 / count)[0] for side in (-1, 1))
                marks.append(geometry.spline(path([next(ends), apex, next(ends)])))
            else:
                marks.append(
                    path([here - half, apex, here + half] if ticks.shape == "tooth" else [here, apex])
                )
        return marks

    def tip(self, line: Path, kind: str) -> list[Path]:
        end, along = locate(line, 1)
        back = -along * self.head * compass(90 + self.pick(-14, 0, 14))
        left, right = (
            back * compass(90 + side * self.head_spread) * self.pick(0.7, 1, 1.3) for side in (-1, 1)
        )
        if kind == "cross":
            return [
                path([end + arm * along * self.head, end - arm * along * self.head])
                for arm in (0.7 + 0.7j, 0.7 - 0.7j)
            ]
        if kind == "slash":
            outer = max(left, right, key=lambda arm: abs(end + arm))
            return [path([end + outer * 1.2, end - outer * self.pick(0.3, 1, 1.3)])]
        end += along * self.pen * self.pick(-0.5, 0, 1.8)
        barbs = [end + left, end, end + right]
        filling = [
            path([end, end + left + (right - left) * share / 6]) for share in range(6 * self.fills_heads)
        ]
        return [path([*barbs, barbs[0]] if self.closes_heads else barbs), *filling]

    def writing_direction(self, along: complex) -> complex:
        if self.random is None:
            return 1
        if self.happens(0.65):
            return writing.slant(self.random)
        return along * self.random.choice([1, 1, -1, -1, 1j, -1j]) * writing.slant(self.random)

    def text(self, line: Path, text: str, tallest: float) -> tuple[str, list[Path]]:
        words = writing.invent(text, self.random) if self.random else text
        room = float(geometry.lengths(line)[-1])
        height = min(self.pick(1, 1.3, 2) * self.height, room / len(words), tallest)
        here, along = locate(line, self.pick(0.4, 0.5, 0.62))
        along = -along if along.real < 0 and not self.happens(0.2) else along
        return words, writing.word(words, here, along, max(height, self.pen * 2.8), self.random)

    def letter(self, line: Path, share: float, character: str) -> tuple[complex, list[Path]]:
        here, along = locate(line, share)
        if share == 0:
            here -= along * self.height * self.pick(0.55, 0.8, 1.1) * compass(90 + self.pick(-80, 0, 80))
        elif len(line) > 1 and self.happens(0.12):
            here += along * 1j * self.height * (0.8 if self.happens(0.5) else -0.8)
        height = self.height * self.pick(0.85, 1, 1.15)
        return here, writing.word(character, here, self.writing_direction(along), height, self.random)

    def figure(self, form: Form, heading: float = 0, letter: str | None = None) -> Figure:
        """Draw the form with its longer side about `size` pixels, turned to `heading`."""
        points = self.control_points(form)
        lines: list[tuple[Stroke, Path]] = []
        ticks: list[Path] = []
        for stroke in (stroke for stroke in form.strokes if self.happens(stroke.chance)):
            for mirrored in (False, True)[: 1 + stroke.both]:
                line = self.trace(stroke, points, mirrored)
                lines.append((stroke, self.zigzag(line, stroke.zigzag) if stroke.zigzag else line))
                ticks += self.ticks(line, stroke.ticks, stroke.head is not None) if stroke.ticks else []

        worded = any(stroke.write for stroke, _ in lines) and not form.near
        turn = compass(heading + 90)
        across: complex = self.pick(0.72, 1, 1.38) * (-1 if not worded and self.happens(0.45) else 1)
        across *= complex(1, self.pick(-0.12, 0, 0.12))

        def pose(line: Path) -> Path:
            return (line.real * across + 1j * line.imag) * turn

        outline = [pose(line) for line in (*ticks, *(line for _, line in lines))]
        middle, scale = sum(geometry.bounds(outline)) / 2, self.size / geometry.longer_side(outline)

        def place(line: Path) -> Path:
            return (pose(line) - middle) * scale

        if any(stroke.letter == 0 for stroke, _ in lines):  # Two letters must fit between the arms.
            self.height = min(self.height, max(self.size * self.pick(0.1, 0.15, 0.22), self.pen * 4))
        figure = self.finish([(s, place(line)) for s, line in lines], [place(t) for t in ticks], letter)
        figure.points = dict(zip(points, place(path(list(points.values()))).tolist(), strict=True))
        figure.heading, figure.near = heading, form.near
        return figure

    def finish(self, lines: list[tuple[Stroke, Path]], ticks: list[Path], letter: str | None) -> Figure:
        """Add heads, letters and words, then cut the dashes and the gaps that letters stand in."""
        solid: list[Path] = []
        letters: list[list[Path]] = []
        words: list[tuple[str, list[Path]]] = []
        gaps: list[complex] = []
        body = [(tick, False) for tick in ticks]
        sides = [line for stroke, line in lines if stroke.beside]
        shaft = abs(sides[0][0] - sides[-1][0]) if sides else np.inf
        if self.random and shaft < NARROWEST_SHAFT_IN_PENS * self.pen:
            return Figure([])
        tallest = min(shaft * self.pick(0.4, 0.6, 0.9), self.size)
        for stroke, line in lines:
            if stroke.head:
                solid += self.tip(line, stroke.head)
            if stroke.write and stroke.write == letter:
                letters.append(self.text(line, stroke.write, tallest)[1])
            elif stroke.write and shaft > 3.5 * self.pen:
                words.append(self.text(line, stroke.write, tallest))
            if stroke.letter is not None and letter:
                here, strokes = self.letter(line, self.draw(stroke.letter), letter)
                letters.append(strokes)
                gaps += [here] if stroke.letter else []
            if not stroke.hidden and len(line) > 1:
                body.append((line, self.dashed or stroke.dashed))

        shake = self.shake()
        clearance = self.height * self.pick(0.42, 0.75, 1) + self.pen / 2
        drawn: list[Path] = []
        for line, dashed in body:
            slip = complex(self.pick(-0.7, 0, 0.7), self.pick(-0.7, 0, 0.7)) * self.pen
            parts = [shake(geometry.resample(line)) + slip]
            if len(parts[0]) * geometry.STEP > 30 * self.pen and self.happens(LIFTED_SHARE):
                along = np.linspace(0, 1, len(parts[0])) - self.pick(0.2, 0.5, 0.8)
                parts = geometry.pieces(parts[0], abs(along) > self.pick(0.02, 0.06, 0.15))
            for gap in gaps:
                parts = [p for part in parts for p in geometry.pieces(part, abs(part - gap) > clearance)]
            if dashed:
                parts = [
                    d for p in parts for d in geometry.dashes(p, self.period, self.duty, self.pick(0, 3, 6))
                ]
            drawn += parts
            if not dashed and self.happens(RETRACED_SHARE):
                drawn += [part + slip + self.pen * 0.5j for part in parts]
        strokes = [*drawn, *solid, *(stroke for strokes in letters for stroke in strokes)]
        longest = max((line for _, line in lines), key=lambda line: geometry.lengths(line)[-1])
        is_hollow = len(sides) > 1 and len(sides[0]) == len(sides[1])
        spine = (sides[0] + sides[1]) / 2 if is_hollow else longest
        if self.random:
            sway = Warp(self.random, self.size * 1.3, self.size * self.pick(0.003, 0.016, 0.04))
            ends = np.cumsum([len(stroke) for stroke in strokes])[:-1]
            strokes = np.split(sway(np.concatenate(strokes)), ends) if strokes else []
            letters = [[sway(stroke) for stroke in strokes] for strokes in letters]
            words = [(text, [sway(stroke) for stroke in strokes]) for text, strokes in words]
            spine = sway(spine)
        dashed = self.dashed or all(dashed for _, dashed in body)
        return Figure(strokes, letters, dashed=dashed, words=words, spine=spine)

    def shake(self) -> Warp:
        """The tremor of the hand."""
        amplitude = self.pen * self.pick(0, 0.15, 0.45) if self.random else 0
        return Warp(self.random or Random(0), self.pen * self.pick(9, 16, 30), amplitude)
