"""Handwritten capitals and digits as strokes."""

import string
from functools import cache
from random import Random

import numpy as np

from mtriage.synth.strokes import Path, compass, path, spline

# Each character is a sketch, in the notation of the catalogue.
ALPHABET = {
    "A": "08 40 88,25 65|08 12 40 72 88,05 85",
    "B": "10 18,~10 61 63 24,~24 75 77 18|10 18,~00 51 52 34,~34 85 77 08",
    "C": "~71 40 12 04 16 48 77|~70 21 05 38 87|~72 50 21 14 27 58 86|~60 13 16 38 77|~80 21 04 27 88",
    "D": "10 18,~10 51 84 57 18|20 28,~00 61 84 67 08|11 18,~00 52 75 57 18|10 18,~10 40 72 76 48 18",
    "E": "80 10 18 88,14 64",
    "F": "80 10 18,14 64|10 18,00 80,04 64",
    "G": "~71 40 12 04 17 48 77 85,85 45|~70 21 05 28 67 75,45 85|~60 22 05 28 67 74 45"
    "|~71 40 12 05 38 75,44 74 78|~70 31 14 17 48 76 64 35|~71 40 03 17 48 77,77 74 44"
    "|~60 12 05 27 56 64,34 84,64 68",
    "H": "10 18,70 78,14 74",
    "I": "40 48|40 48|40 48,20 60,28 68",
    "J": "~60 65 48 16|20 60,~60 66 48 17|10 70,~70 75 58 17|10 70 78 18",
    "K": "10 18,70 15,34 78",
    "L": "10 18 78",
    "M": "08 10 45 70 88",
    "N": "18 10 78 70|08 20 68 80|10 18,11 77,78 70",
    "O": "~40 12 16 48 76 72 40",
    "P": "10 18,~10 61 73 15",
    "Õ": "~42 13 16 48 76 73 42,10 70",
    "Ä": "08 42 88,26 66,20 30,50 60",
    "Ö": "~42 13 16 48 76 73 42,20 30,50 60",
    "Ü": "~12 16 38 58 76 72,20 30,50 60",
    "Q": "~40 12 16 48 76 72 40,55 88",
    "R": "10 18,~10 61 63 14,24 78|18 10,~00 50 72 44 14,14 88|10 18,~11 40 61 53 25,~25 56 88",
    "S": "~71 40 11 23 65 77 48 17|~70 31 23 55 67 18|~60 21 23 64 76 58 08|~72 50 21 33 65 67 38 16"
    "|~70 22 34 66 18",
    "T": "00 80,40 48",
    "U": "~10 15 38 58 75 70|~10 15 38 66 70,70 78",
    "V": "00 48 80",
    "W": "00 28 43 68 80|00 28 40 68 80|~00 16 28 44,~44 68 76 80|01 18 45 78 80",
    "X": "10 78,70 18",
    "Y": "10 44 70,44 48|10 44,70 28|~10 23 44 70,~70 66 48 17",
    "Z": "10 70 18 78|10 70 18 78,24 64",
    "0": "~40 22 26 48 66 62 40",
    "1": "23 50 58|40 48|15 50 58|22 40 48,28 68",
    "2": "~12 40 72 45 18,18 78|~11 40 62 36 18 16 48 77|~21 50 62 18,18 87",
    "3": "~11 50 62 34,~34 75 67 18|10 70 33,~33 75 57 18",
    "4": "40 15 85,63 68|58 50 05 85|~20 14 45 74,70 68",
    "5": "70 20 14,~14 53 76 48 17|30 80,30 23,~23 65 57 18",
    "6": "~60 23 16 48 76 54 16|~50 24 27 58 76 55 37",
    "7": "10 70 38,24 74|10 70 38|11 10 70 48,25 85",
    "8": "~40 21 44 77 48 17 44 61 40|~40 22 44 62 40,~44 16 48 76 44",
    "9": "~72 40 12 34 72,~72 66 28|~71 40 12 34 71,~70 75 58 17|~71 40 12 34 71,70 58",
    "-": "14 74",
    "+": "14 74,41 47",
    "/": "70 18",
    ":": "42 43,46 47",
    "(": "~60 34 68",
    ")": "~20 54 28",
    ".": "47 57 48",
}


@cache
def ways(sketch: str) -> list[list[Path]]:
    """Each way to draw a sketch, one unit high and centred on the origin."""

    def stroke(spec: str) -> Path:
        points = path([complex(*map(int, point)) for point in spec.lstrip("~").split()])
        return ((spline(points) if spec[0] == "~" else points) - (4 + 4j)) / 8

    return [[stroke(spec) for spec in way.split(",")] for way in sketch.split("|")]


def glyph(character: str, random: Random | None) -> list[Path]:
    """One character as somebody might write it; the neat form without `random`."""
    if random is None:
        return [0.75 * stroke.real + 1j * stroke.imag for stroke in ways(ALPHABET[character])[0]]
    width = random.uniform(0.55, 1.0) * (1.3 if character in "MW" else 1)
    return in_a_hand(random.choice(ways(ALPHABET[character])), width, random)


def in_a_hand(strokes: list[Path], width: float, random: Random, scatter: float = 0.025) -> list[Path]:
    """A character's strokes, slanted and bent. Each is out of place by about `scatter`."""
    across = complex(width, random.gauss(0, 0.08))
    down = complex(random.gauss(-0.08, 0.13), 1)
    bend = complex(random.gauss(0, 0.14), random.gauss(0, 0.14))
    twist = complex(random.gauss(0, 0.2), random.gauss(0, 0.2))
    return [
        s.real * across
        + s.imag * down
        + bend * s * s
        + twist * s.real * s.imag
        + complex(random.gauss(0, scatter), random.gauss(0, scatter))
        for s in strokes
    ]


def invent(pattern: str, random: Random) -> str:
    """One of the choices, which "|" parts. "?" is a made-up word, "#" a short tag and "%" a digit."""

    def expand(character: str) -> str:
        if character == "?":
            letters = random.choices(
                string.ascii_uppercase * 2 + "AEIOKLRST" * 2 + "ÕÄÖÜ", k=random.randint(2, 7)
            )
            return "".join(letters) + random.choice(["", "", "", *"123", "-1", "1.2"])
        if character == "#":
            return "".join(random.choices("123123456ABCABCDE", k=random.choice([1, 1, 2])))
        return random.choice(string.digits) if character == "%" else character

    return "".join(map(expand, random.choice(pattern.split("|"))))


def word(text: str, centre: complex, along: complex, height: float, random: Random | None) -> list[Path]:
    """The text written through `centre`, in the unit direction `along`."""
    pitch = random.uniform(0.8, 1.1) if random else 0.95
    places = (np.arange(len(text)) - (len(text) - 1) / 2) * pitch
    return [
        centre + (stroke + place) * height * along
        for character, place in zip(text.upper(), places.tolist(), strict=True)
        if character in ALPHABET
        for stroke in glyph(character, random)
    ]


def slant(random: Random) -> complex:
    """A writing direction near the horizontal."""
    return compass(random.gauss(90, 7))
