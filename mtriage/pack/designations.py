"""Works out each unit's designation and parent from the writing at its two lower corners.

Either may stand on either side. A sheet mostly keeps to one way, and its units mostly share a parent.
"""

import string
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtriage.pack.catalogue import Units

Odds = NDArray[np.float64]

LETTERS = dict.fromkeys(string.ascii_uppercase, 0.005) | dict.fromkeys("ABCD", 1) | {"E": 0.1}
DIGITS = dict.fromkeys("789", 0.02) | dict.fromkeys("123", 1) | {"4": 0.3, "5": 0.1, "6": 0.05}
NUMBERS = {str(number): 1 if number < 40 else 0.1 for number in range(10, 100)}
TAGS = [*LETTERS, *DIGITS, *NUMBERS]
FORMS = np.array(
    [[form.get(tag, 0) / sum(form.values()) for tag in TAGS] for form in (LETTERS, DIGITS, NUMBERS)]
)
"""Shape (3, tags): how likely each tag is as a letter, as a digit and as a number."""
ALIKE = (FORMS > 0).T @ (FORMS > 0)
SWAPPED, SWAPPED_IF_ALIKE = 0.3, 0.07
"""The probability that the designation is on the right; and that if both are digits or both letters."""


class Corners(NamedTuple):
    """A unit, with the likelihood of each of TAGS at its left and right. None is for no writing."""

    side: str | None
    echelon: str | None
    left: Odds | None
    right: Odds | None


class Posterior(NamedTuple):
    joint: Odds
    """Shape (2, tags, tags): by whether the sides are swapped, the designation and the parent."""
    corners: Corners

    def field(self, index: int) -> tuple[str, float]:
        """The likeliest designation, for 0, or parent, for 1; and the probability that it is so written."""
        written = np.array([one is not None for one in self.corners[2:]])[:: -1 if index else 1]
        odds = written @ self.joint.sum(axis=2 - index)
        return TAGS[odds.argmax()], float(odds.max())

    def corner(self, index: int) -> tuple[str, float]:
        """The likeliest tag at the left, for 0, or the right, for 1; and its probability."""
        odds = self.joint[0].sum(axis=1 - index) + self.joint[1].sum(axis=index)
        return TAGS[odds.argmax()], float(odds.max())


def priors(echelon: str | None, units: Units) -> tuple[Odds, Odds]:
    """Of the designation and of the parent. A company has a letter, and its platoons have digits."""
    if echelon in units.lettered:
        own, parent = (0.85, 0.15, 0.0), (0.1, 0.1, 0.8)
    elif dict(pairwise(units.echelons)).get(echelon or "") in units.lettered:
        own, parent = (0.002, 0.998, 0), (0.9, 0.1, 0)
    else:
        own, parent = (0.01 if echelon else 0.1, 0.85, 0.1), (0.15 if echelon else 0.5, 0.7, 0.1)
    return own @ FORMS, parent @ FORMS


def posterior(unit: Corners, own: Odds, parent: Odds, swapped: float) -> Posterior:
    left, right = (np.ones(len(TAGS)) if one is None else one + 1e-9 for one in (unit.left, unit.right))
    swaps = np.where(ALIKE, SWAPPED_IF_ALIKE, swapped)
    straight = (1 - swaps) * np.outer(own * left, parent * right)
    crossed = swaps * np.outer(own * right, parent * left)
    joint = np.stack([straight, crossed])
    return Posterior(joint / joint.sum(), unit)


def posteriors(found: Sequence[Corners], units: Units) -> list[Posterior]:
    """Each unit is first read alone, and then with what the others of its side say."""
    alone = [posterior(unit, *priors(unit.echelon, units), SWAPPED) for unit in found]
    swaps = np.array([one.joint[1].sum() for one in alone])
    parents = np.array([one.joint.sum(axis=(0, 1)) for one in alone])
    whole = np.array([unit.left is not None and unit.right is not None for unit in found])
    together = []
    for unit in found:
        others = whole & [other is not unit and other.side == unit.side for other in found]
        peers = others & [
            other.echelon == unit.echelon or not (other.echelon and unit.echelon) for other in found
        ]
        own, parent = priors(unit.echelon, units)
        swapped = (SWAPPED + swaps @ others) / (1 + others.sum())
        together.append(posterior(unit, own, parent + peers @ parents, swapped))
    return together
