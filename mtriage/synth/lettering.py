"""Words to learn from: real ones, and new ones set from real, generated and printed letters."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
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
REAL_SHARE, FONT_SHARE = 0.45, 0.25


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


def real_letters(word: Cutout, axes: Axes, text: str) -> Iterator[tuple[str, Pixels]]:
    """The letters of a word, each on a strip, if its ink falls into as many columns as it has letters."""
    low, high = corners(axes.from_page(word.points))
    step = ((high - low).imag + word.pen) / HEIGHT
    origin = complex(low.real - 2 * word.pen, (low + high).imag / 2 - step * ROOM / 2)
    width = round(((high - low).real + 4 * word.pen) / step)
    strip = window(
        word.picture, complex(axes.to_page(np.array(origin))), axes.scaled(step, step), width, ROOM
    )
    _, owners, stats, _ = cv2.connectedComponentsWithStats((strip > 128).view(np.uint8))
    columns: list[tuple[int, int, list[int]]] = []
    for index in np.argsort(stats[1:, 0]) + 1:
        left, right = stats[index, 0], stats[index, 0] + stats[index, 2]
        if columns and columns[-1][1] - left > 0.4 * min(right - left, columns[-1][1] - columns[-1][0]):
            start, end, parts = columns.pop()
            columns.append((start, max(end, right), [*parts, index]))
        elif stats[index, 4] > 5:
            columns.append((left, right, [index]))
    if len(columns) != len(letters := text.replace(" ", "")):
        return
    found = []
    for character, (_, _, parts) in zip(letters, columns, strict=True):
        own = np.isin(owners, parts).view(np.uint8)
        left, top, wide, tall = cv2.boundingRect(own)
        clogged = wide > 0.45 * tall and own.sum() > 0.66 * wide * tall
        if character in SMALL or clogged:
            continue
        if tall < 0.45 * HEIGHT or wide > 1.7 * tall:  # The count was right by chance.
            return
        step = tall / HEIGHT / (1 if character.isascii() else ACCENTED_HEIGHT)
        origin = complex(left, top + tall - step * (ROOM + HEIGHT) / 2)
        letter = window(own * np.uint8(255), origin, Axes().scaled(step, step), round(wide / step) + 1, ROOM)
        found.append((character, letter))
    yield from found


@dataclass
class Lettering:
    real: dict[str, list[Pixels]] = field(default_factory=lambda: defaultdict(list))
    printed: dict[str, list[list[Path]]] = field(default_factory=lambda: defaultdict(list))

    def letter(self, character: str, pen: float, random: Random) -> Pixels:
        source, real, printed = random.random(), self.real[character], self.printed[character]
        if source < REAL_SHARE * min(1, len(real) / 25):
            strip, wide, tall = random.choice(real), random.uniform(0.8, 1.25), random.uniform(0.9, 1.1)
            lean = random.gauss(0, 0.1)
            matrix = np.array([[wide, lean, 8 - lean * ROOM / 2], [0, tall, (1 - tall) * ROOM / 2]])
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
        pen, gap = random.uniform(2, 8.5), random.triangular(-3, 9, 0)
        picture, left, points = np.zeros((ROOM, (len(text) + 1) * (ROOM + 30)), np.uint8), 16, []
        for character in text:
            if character == " ":
                left += round(random.uniform(9, 24) + gap / 2)
                continue
            letter = np.roll(self.letter(character, pen, random), round(random.gauss(0, 1.4)), axis=0)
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
