"""Runs the recogniser on a line of writing, and weighs what it may say."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from mtriage.media.boxes import Floats
from mtriage.media.ink import Pixels
from mtriage.media.segments import Indices
from mtriage.pack.cutouts import COLUMN, LETTER_HEIGHT, Axes, Cutout
from mtriage.pack.pack import Pack
from mtriage.pack.stacking import sigmoid, softmax

NUMBERS = [f"{number:02}" for number in range(100)]
WITHOUT_ZERO, WITH_A_TIP = 0.15, 0.15
SURELY_BLANK, SPACE_IN_A_GAP = 0.999, 0.7
AS_DIGITS = dict(zip("ODQILZSGBT/().-", [*"0001125687111", "", ""], strict=True))


@dataclass
class Reading:
    columns: Floats
    """Shape (columns, characters): probabilities, with the blank first."""
    characters: list[str]
    upright: float
    """The log odds that this is writing, and the right way round."""
    axes: Axes

    @cached_property
    def text(self) -> str:
        best = (self.characters[index] for index, _ in groupby(self.columns.argmax(axis=1).tolist()))
        return " ".join("".join(best).split())

    @cached_property
    def confidence(self) -> float:
        return float(self.likelihoods([self.text])[0]) if self.text else 0

    @cached_property
    def quality(self) -> float:
        """From 0 to 1, how well it reads, whatever its length."""
        return float(sigmoid(self.upright) * self.confidence ** (1 / (1 + len(self.text))))

    @cached_property
    def two_digits(self) -> Floats:
        """The probability of each of NUMBERS, where it is known that there are no letters."""
        return self.likelihoods(NUMBERS, AS_DIGITS)

    @cached_property
    def kilometres(self) -> Floats:
        """The same where a leading zero may be left out, or the tip of a line be read as a character."""
        odds = self.two_digits.copy()
        odds[:10] += WITHOUT_ZERO * self.likelihoods("0123456789")
        digits = self.text.replace(" ", "").translate(str.maketrans(AS_DIGITS))
        for part in (digits[:2], digits[1:]) if len(digits) == 3 and digits.isdecimal() else ():
            odds[int(part)] += WITH_A_TIP * self.confidence
        return odds

    def likelihoods(self, texts: Sequence[str], look_alikes: dict[str, str] | None = None) -> Floats:
        """The probability of each text, spaces aside, by CTC's forward algorithm.

        Each key of `look_alikes` is taken for its value.
        """
        columns, known = self.columns.astype(np.float64), {one: at for at, one in enumerate(self.characters)}
        for written, meant in {" ": "", **(look_alikes or {})}.items():
            if written in known and meant in known:
                columns[:, known[meant]] += columns[:, known[written]]
                columns[:, known[written]] = 0
        codes = [[known.get(one, 0) for one in text if one != " "] for text in texts]
        states = np.zeros((len(texts), 2 * max(map(len, codes)) + 1), np.intp)
        for row, code in zip(states, codes, strict=True):
            row[1 : 2 * len(code) : 2] = code
        may_skip = np.ones(states.shape, bool)
        may_skip[:, 2:] = states[:, 2:] != states[:, :-2]
        forward = np.zeros((len(texts), states.shape[1] + 2))
        forward[:, 2] = 1
        for emitted in columns[:, states]:
            forward[:, 2:] = (forward[:, 2:] + forward[:, 1:-1] + forward[:, :-2] * may_skip) * emitted
        rows, ends = np.arange(len(texts)), 2 * np.array([len(code) for code in codes]) + 2
        return np.asarray(forward[rows, ends] + forward[rows, ends - 1], np.float32)


def wide_gaps(picture: Pixels) -> Indices:
    """The column in the middle of each gap that is plainly a space. The network often passes over one."""
    inked = np.flatnonzero(picture.max(axis=0) > 100)
    wide = np.flatnonzero(np.diff(inked) > 0.8 * LETTER_HEIGHT)
    return np.asarray((inked[wide] + inked[wide + 1]) // (2 * COLUMN))


def recognise(cutout: Cutout, axes: Axes, pack: Pack) -> Reading:
    picture = cutout.level(axes)
    said = pack.network("words").run(images=picture[None, None] * np.float32(1 / 255))
    characters = pack.catalogue.classes_of("words")
    columns = softmax(said["characters"][0])
    if " " in characters:
        for gap in wide_gaps(picture):
            columns[gap] *= 1 - SPACE_IN_A_GAP
            columns[gap, characters.index(" ")] += SPACE_IN_A_GAP
    # A run of blanks says no more than one blank does, and takes longer to decode.
    blank = columns[:, 0] > SURELY_BLANK
    columns = columns[~(blank & np.append(False, blank[:-1]))]
    return Reading(columns, characters, float(said["upright"].mean()), axes)
