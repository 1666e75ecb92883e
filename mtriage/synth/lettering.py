"""Words to learn from: real ones, and new ones set from real, generated and printed letters."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path as File
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mtriage.errors import SetupError
from mtriage.media.ink import Pixels
from mtriage.media.segments import find_segments
from mtriage.pack.cutouts import FADED, Axes, Cutout, corners, window
from mtriage.synth import writing
from mtriage.synth.sheet import ink_strokes
from mtriage.synth.strokes import Path, Warp, compass, path

HEIGHT, ROOM = 32, 64
"""In pixels, the height of a letter and of the strip that it is set on."""
SMALL = '-+.,:"'
"""These are not as tall as a letter, so they cannot be scaled by their own height."""
ACCENTED_HEIGHT = 1.3
WIDTHS = {"I": 0.42, "1": 0.6, "M": 1.35, "W": 1.4, "L": 0.85, "-": 0.6, "/": 0.6} | dict.fromkeys(
    '.,:()"', 0.35
)
"""How wide a character usually is, against most."""
LEANS = 0, -0.12, 0.12, -0.25, -0.4
REAL_SHARE, FONT_SHARE = 0.5, 0.32


def trimmed(strip: Pixels) -> Pixels:
    left, _, width, _ = cv2.boundingRect(strip)
    return strip[:, left : left + max(width, 1)]


def font_letters(file: File, alphabet: str) -> Iterator[tuple[str, list[Path]]]:
    """The middle lines of a font's capitals and digits, one unit high and centred on the origin."""
    try:
        font = ImageFont.truetype(file, 80)
    except OSError as error:
        raise SetupError(f"{file} cannot be read as a font: {error}") from error
    for character in (one for one in alphabet if one.isascii() and one.isalnum()):
        picture = Image.new("L", (160, 160))
        ImageDraw.Draw(picture).text((80, 80), character, 255, font, "mm")
        if segments := find_segments(np.array(picture), 5):
            low, high = corners(segments.pixels)
            yield character, list(path(segments.pixels - (low + high) / 2) / max((high - low).imag, 20))


def letter_edges(strip: Pixels, text: str) -> list[int]:
    """The columns that part a word's letters: they cross little ink, and leave each its usual width."""
    inked = np.flatnonzero(strip.any(axis=0))
    crossed = np.append(strip[:, inked].sum(axis=0) / (255 * HEIGHT), 0)
    crossed[:-1][np.diff(inked, prepend=-2) > 1] = 0
    usual = np.array([WIDTHS.get(character, 1) for character in text])
    places = np.arange(len(crossed))
    widths = places - places[:, None]
    costs, choices = np.where(places, np.inf, 0), []
    for width in usual * len(inked) / usual.sum():
        misfit = np.where(widths > 0, 2 * np.log(widths.clip(1) / width) ** 2, np.inf)
        totals = costs[:, None] + misfit + np.sqrt(crossed)
        costs = totals.min(axis=0)
        choices.append(totals.argmin(axis=0))
    edges = [len(inked)]
    for choice in reversed(choices):
        edges.insert(0, choice[edges[0]])
    return list(np.append(inked, inked[-1] + 1)[edges])


def real_letters(word: Cutout, axes: Axes, text: str) -> Iterator[tuple[str, Pixels]]:
    """The letters of a word, each on a strip. They may touch, as they are cut apart for StackMix."""
    low, high = corners(axes.from_page(word.points))
    step = ((high - low).imag + word.pen) / HEIGHT
    width, text = round(((high - low).real + 4 * word.pen) / step) + ROOM, text.replace(" ", "")

    def upright(lean: float) -> Pixels:
        steps = Axes(axes.right, axes.down + lean * axes.right).scaled(step, step)
        middle = complex(axes.to_page(np.array((low + high) / 2)))
        strip = window(
            word.picture, middle - (steps.right * width + steps.down * ROOM) / 2, steps, width, ROOM
        )
        return strip * (strip > 128)

    # Letters stand upright when their ink gathers in the fewest columns.
    strip = max(map(upright, LEANS), key=lambda strip: np.square(strip.sum(axis=0, dtype=float)).sum())
    if strip.any(axis=0).sum() < 5 * len(text):
        return
    for character, (start, end) in zip(text, pairwise(letter_edges(strip, text)), strict=True):
        left, top, wide, tall = cv2.boundingRect(letter := np.ascontiguousarray(strip[:, start:end]))
        if character in SMALL or tall < 0.5 * HEIGHT or wide > 1.6 * tall * WIDTHS.get(character, 1):
            continue
        # A letter that is a blot, or that is cut through much ink, would teach the wrong shape.
        clogged = wide > 0.45 * tall and np.count_nonzero(letter) > 0.74 * wide * tall
        if clogged or sum(strip[:, at - 1 : at + 1].all(axis=1).sum() for at in (start, end)) > 0.5 * tall:
            continue
        step = tall / HEIGHT / (1 if character.isascii() else ACCENTED_HEIGHT)
        origin = complex(left, top + tall - step * (ROOM + HEIGHT) / 2)
        yield character, window(letter, origin, Axes().scaled(step, step), round(wide / step) + 1, ROOM)


@dataclass
class Lettering:
    real: dict[str, list[Pixels]] = field(default_factory=lambda: defaultdict(list))
    printed: dict[str, list[list[Path]]] = field(default_factory=lambda: defaultdict(list))

    def letter(self, character: str, pen: float, random: Random) -> Pixels:
        source, real, printed = random.random(), self.real[character], self.printed[character]
        if source < REAL_SHARE * min(1, len(real) / 25):
            strip, wide, tall = random.choice(real), random.uniform(0.75, 1.25), random.uniform(0.8, 1.1)
            lean, rise = random.gauss(-0.04, 0.13), random.gauss(0, 0.1)
            shift = 8 - lean * ROOM / 2, ((1 - tall) * ROOM - rise * strip.shape[1]) / 2
            matrix = np.column_stack([[[wide, lean], [rise, tall]], shift])
            return trimmed(cv2.warpAffine(strip, matrix, (round(strip.shape[1] * wide) + 16, ROOM)))
        if printed and source > 1 - FONT_SHARE:
            strokes = writing.in_a_hand(random.choice(printed), random.uniform(0.75, 1.25), random, 0)
        else:
            strokes = writing.glyph(character, random)
        size, sway = (HEIGHT - pen) * random.uniform(0.8, 1.15), Warp(random, 1.3, random.uniform(0, 0.06))
        lift = 0 if character.isascii() else -0.15j
        strip = np.zeros((ROOM, ROOM), np.uint8)
        scale = size * (1 if character.isascii() else ACCENTED_HEIGHT)
        ink_strokes(strip, [sway(line) * scale + lift * size + ROOM * (0.5 + 0.5j) for line in strokes], pen)
        return trimmed(strip)

    def word(self, text: str, random: Random) -> Cutout:
        """The text in a mixed hand, with lines beside it and across it as on a crowded sheet."""
        pen, gap = random.uniform(2.2, 9.5), random.triangular(-4, 10, 0)
        picture, left, points = np.zeros((ROOM, (len(text) + 1) * (ROOM + 30)), np.uint8), 16, []
        drift = 0.0
        for character in text:
            if character == " ":
                left += round(random.uniform(9, 24) + gap / 2)
                continue
            drift = np.clip(drift + random.gauss(0, 0.9), -6, 6)
            letter = np.roll(self.letter(character, pen, random), round(drift + random.gauss(0, 1.1)), axis=0)
            _, top, wide, tall = cv2.boundingRect(letter)
            if random.random() < 0.03:  # The stroke networks gave a part of it to another mark.
                letter[random.choice([slice(ROOM // 2), slice(ROOM // 2, None)])] //= 3
            place = picture[:, left : left + letter.shape[1]]
            np.maximum(place, letter, out=place)
            points += [
                complex(left + pen / 2, top + pen / 2),
                complex(left + wide - pen / 2, top + tall - pen / 2),
            ]
            left += max(4, wide + round(gap + random.gauss(0, 2)))
        picture = picture[:, : left + 20].copy()
        for _ in range(random.choice([0, 0, 0, 1, 1, 2])):
            through = complex(random.uniform(0, left + 16), random.uniform(4, ROOM - 4))
            along = compass(random.choice([0, 90, random.uniform(0, 180)]) + random.gauss(0, 6))
            own, stray = random.random() < 0.15, np.zeros_like(picture)
            ends = path([through + way * along * random.uniform(3, 12 if own else 90) for way in (1, -1)])
            ink_strokes(stray, [ends], pen * random.uniform(0.6, 1.4), 255 if own else round(255 * FADED))
            np.maximum(picture, stray, out=picture)
        if random.random() < 0.12:  # A pen that is running dry.
            noise = np.frombuffer(random.randbytes(16 * (left // 4 + 5)), np.uint8).reshape(16, -1)
            picture[cv2.resize(noise, picture.shape[::-1]) < random.uniform(50, 100)] = 0
        return Cutout(picture, path(points), pen)
