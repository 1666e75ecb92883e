"""Draws a unit symbol with its fields."""

from dataclasses import dataclass
from random import Random

import numpy as np

from mtriage.pack.catalogue import Units
from mtriage.synth import writing
from mtriage.synth.figures import Figure, value
from mtriage.synth.strokes import Path, Warp, arc, compass, dashes, path, resample

DASHED_SHARE = 0.12
STACKED_SHARE = 0.06


@dataclass
class Unit:
    figure: Figure
    frame: Path
    label: str
    fields: dict[str, str]
    dashed: bool
    stacked: bool


def draw_unit(units: Units, random: Random, width: float, pen: float) -> Unit:
    """A unit centred on the origin, with a frame `width` pixels wide."""

    def choose(names: dict[str, str]) -> str:
        return random.choices(list(names), [units.weights.get(name, 1) for name in names])[0]

    def sketch(text: str, across: float, down: float, at: complex = 0) -> list[Path]:
        strokes = [path(s.real * across + 1j * s.imag * down + at) for s in random.choice(writing.ways(text))]
        radius = max(pen * random.uniform(0.1, 0.6), width * random.uniform(0, 0.025))
        return [
            stroke if len(stroke) > 1 else arc(stroke[0], stroke[0] + radius, 360)[::5] for stroke in strokes
        ]

    side = random.choices(list(units.frames), [frame.weight for frame in units.frames.values()])[0]
    frame, label, fields = units.frames[side], choose(units.types), {"side": side}
    height = width / value(frame.aspect, random.random())
    outline = sketch(frame.outline, width, height)
    strokes = outline
    dashed = random.random() < DASHED_SHARE
    stacked = not dashed and random.random() < STACKED_SHARE
    if dashed:
        period = pen * random.uniform(3.6, 6)
        strokes = [dash for stroke in outline for dash in dashes(resample(stroke), period, 0.75, 0)]
    elif stacked:
        corner = np.array([-0.4 + 0.5j, 0.5 + 0.5j, 0.5 - 0.4j])
        strokes = outline + [
            corner.real * width + 1j * corner.imag * height + 2 * pen * (n + n * 1j) for n in (1, 2)
        ]
    strokes = strokes + sketch(units.types[label], width * frame.inner, height * frame.inner)
    if random.random() < 0.85:
        fields["echelon"], tall = choose(units.echelons), max(height * random.uniform(0.15, 0.45), 2.5 * pen)
        above = -1j * (height + tall + pen * random.uniform(-1, 3)) / 2 + width * random.gauss(0, 0.04)
        strokes += sketch(
            units.echelons[fields["echelon"]], max(width * random.uniform(0.35, 1), 8 * pen), tall, above
        )
    words = []
    for name, way in (("designation", -1), ("parent", 1)):
        if random.random() < 0.55:
            fields[name], tall = (
                writing.invent("#", random),
                max(height * random.uniform(0.28, 0.5), 3.3 * pen),
            )
            reach = width / 2 * (0.5 + frame.inner / 2) + tall * (
                len(fields[name]) / 2 + random.uniform(0, 0.4)
            )
            at = complex(way * reach, height * random.uniform(0.25, 0.6))
            words.append((fields[name], writing.word(fields[name], at, 1, tall, random)))

    turn = compass(random.gauss(90, 4) if random.random() < 0.8 else random.uniform(0, 360))
    sway = Warp(random, width * 1.6, width * random.uniform(0.003, 0.025))

    def pose(lines: list[Path]) -> list[Path]:
        return [
            sway(line + complex(random.gauss(0, 0.3), random.gauss(0, 0.3)) * pen) * turn for line in lines
        ]

    figure = Figure(pose(strokes), words=[(text, pose(lines)) for text, lines in words])
    return Unit(figure, np.concatenate(pose(outline)), label, fields, dashed, stacked)
