"""The starter samples: three plans on one piece of ground, in a neat hand."""

from random import Random
from typing import NamedTuple

import numpy as np

from mtriage.media.ink import Pixels
from mtriage.pack.catalogue import Catalogue
from mtriage.synth import writing
from mtriage.synth.figures import Hand
from mtriage.synth.sheet import ink_strokes
from mtriage.synth.strokes import Path, Warp, arc, compass, path, resample

WIDTH, HEIGHT, PEN = 2000, 1400, 4.5
KILOMETRE, WEST, NORTH = 250, 89.3, 11.5
"""The pixels in a kilometre, and the grid reference of the top left corner."""
FRAME = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j, -1 - 1j])


class Task(NamedTuple):
    label: str
    at: complex
    """Easting and northing, in kilometres."""
    heading: float
    size: float
    platoon: str = ""
    """The designation of the platoon that carries it out."""


class Sample(NamedTuple):
    title: str
    area: tuple[str, complex]
    line: tuple[str, float]
    """A phase line's name and easting."""
    tasks: list[Task]


SAMPLES = {
    "attack.png": Sample(
        "ATTACK",
        ("OBJ GOLD", 94.4 + 8.5j),
        ("PL RAVEN", 91.55),
        [
            Task("main_attack", 92.75 + 8.4j, 85, 2, "1"),
            Task("support_by_fire", 93.6 + 9.8j, 150, 0.9, "2"),
            Task("attack_by_fire", 93.9 + 7.2j, 25, 0.8, "3"),
            Task("fix", 95.9 + 9.3j, 110, 1.1),
            Task("seize", 96 + 7.4j, 90, 1.2),
        ],
    ),
    "defence.png": Sample(
        "DEFENCE",
        ("EA WOLF", 94.4 + 8.5j),
        ("PL EAGLE", 95.5),
        [
            Task("block", 92.9 + 8.6j, 90, 0.9, "1"),
            Task("ambush", 94.1 + 9.9j, 165, 0.8, "2"),
            Task("counterattack", 93.1 + 7.05j, 65, 1.9, "3"),
            Task("retain", 91 + 9.2j, 90, 1.2),
            Task("guard", 96.4 + 8.2j, 90, 2.1),
        ],
    ),
    "withdrawal.png": Sample(
        "WITHDRAWAL",
        ("AA BEAR", 90.9 + 9.2j),
        ("PL FOX", 92),
        [
            Task("withdraw", 93.1 + 9.6j, 270, 1.4, "1"),
            Task("delay", 93.1 + 7.9j, 270, 1.4, "2"),
            Task("disrupt", 95.1 + 6.8j, 90, 1, "3"),
            Task("screen", 96.2 + 8.7j, 90, 2.1),
        ],
    ),
}


def on_page(place: complex) -> complex:
    return (place - complex(WEST, NORTH)).conjugate() * KILOMETRE


def line(*places: complex) -> Path:
    return resample(path(list(map(on_page, places))))


def word(text: str, place: complex, height: float = 32) -> list[Path]:
    return writing.word(text, on_page(place), 1, height, None)


def grid_mark(eastings: list[int], northings: list[int]) -> list[Path]:
    (west, east), (south, north) = ((one[0] - 0.25, one[-1] + 0.25) for one in (eastings, northings))
    strokes = []
    for easting in eastings:
        strokes += [line(easting + south * 1j, easting + north * 1j)]
        strokes += word(f"{easting:02}", easting + (north + 0.15) * 1j)
    for northing in northings:
        strokes += [line(west + northing * 1j, east + northing * 1j)]
        strokes += word(f"{northing:02}", west - 0.2 + northing * 1j)
    return strokes


def platoon(at: complex, designation: str) -> list[Path]:
    corners = at + 0.19 * FRAME.real + 0.125j * FRAME.imag
    dots = [on_page(at + shift + 0.19j) for shift in (-0.08, 0, 0.08)]
    tags = word(designation, at - 0.28 - 0.11j, 26) + word("B", at + 0.28 - 0.11j, 26)
    frame = [line(*corners), line(*corners[[0, 2]]), line(*corners[[1, 3]])]
    return [*frame, *(arc(dot, dot + 2, 360) for dot in dots), *tags]


def draw_sample(sample: Sample, catalogue: Catalogue, random: Random) -> Pixels:
    """Black on white."""
    (area, middle), (name, easting) = sample.area, sample.line
    strokes = [*word(sample.title, 90.4 + 11.2j), *word("1:25000", 90.4 + 10.9j)]
    strokes += [*grid_mark([90, 91], [6, 7]), *grid_mark([97], [11])]
    strokes += [arc(on_page(middle), on_page(middle + 0.6), 362), *word(area, middle, 28)]
    strokes += [line(easting + 10.5j, easting + 0.08 + 9j, easting + 7.6j), *word(name, easting + 10.7j, 28)]
    for task in sample.tasks:
        symbol, hand = catalogue.symbols[task.label], Hand(None, task.size * KILOMETRE, PEN)
        figure = hand.figure(symbol.forms[0], task.heading, symbol.letter)
        strokes += [stroke + on_page(task.at) for stroke in figure.strokes]
        if task.platoon:
            backwards = -compass(task.heading).conjugate()
            depth = max((stroke * backwards).real.max() for stroke in figure.strokes) / KILOMETRE
            strokes += platoon(task.at + backwards * (depth + 0.38), task.platoon)
    page, tremor = np.zeros((HEIGHT, WIDTH), np.uint8), Warp(random, 260, 1.3)
    ink_strokes(page, list(map(tremor, strokes)), PEN)
    return np.asarray(255 - page)
