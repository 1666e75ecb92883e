"""What stands round a unit: its designation, parent and strength, and whether it is in a table."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mtriage.media import boxes
from mtriage.media.boxes import Floats
from mtriage.media.segments import Indices
from mtriage.pack.catalogue import STRENGTHS, Units
from mtriage.pack.clustering import components
from mtriage.pack.cutouts import Axes, Places, corners
from mtriage.pack.designations import TAGS, Corners, Odds, posteriors, priors
from mtriage.pack.lines import Line
from mtriage.pack.page import Page, SheetMark
from mtriage.pack.stacking import sigmoid
from mtriage.pack.units import Unit
from mtriage.pack.words import word_mark

LEFT, RIGHT, UPPER_RIGHT = range(3)
REACH = 0.62
"""In frame widths, how far writing may be from its usual place."""
READ, CERTAIN = 0.6, 0.85
LOOK_ALIKES = {".": "", "I": "1"}
OTHER_WRITING = 0.003
"""The prior of all that is no tag, against the priors of the tags."""


class Claim(NamedTuple):
    """Writing at a corner of a unit."""

    line: Line
    likelihoods: Odds
    """Of each text that may stand there."""
    probability: float
    """That it is one of them."""


def claim_of(line: Line, corner: int, echelon: str | None, units: Units) -> Claim:
    reading, is_strength = line.level_reading, corner == UPPER_RIGHT
    likelihoods = reading.likelihoods([*STRENGTHS] if is_strength else TAGS, LOOK_ALIKES).astype(np.float64)
    expected = (likelihoods * (0.05 if is_strength else sum(priors(echelon, units)) / 2)).sum()
    share = expected / (expected + OTHER_WRITING * max(1 - likelihoods.sum(), 0.01))
    return Claim(line, likelihoods, float(share * sigmoid(reading.upright + 1.5)))


def writing_at(
    places: Places, widths: Floats, page: Page, sheet: Axes
) -> Iterator[tuple[int, Indices, float]]:
    """Runs of characters, each with the place that it is nearest to and its distance in frame widths."""
    level = sheet.from_page(page.points)
    near = (np.abs(level[:, 2, None] - places) < 1.3 * widths).any(axis=1)
    glyphs = page.blobs(page.free & near & (page.kinds["text"] + page.kinds["unit"] > 0.25), 0.9)
    if not glyphs:
        return
    low, high = np.array([corners(level[glyph]) for glyph in glyphs]).T
    distances = np.abs((low + high)[:, None] / 2 - places) / widths
    nearest = np.where(distances.min(axis=1) < 0.8 * REACH, distances.argmin(axis=1), -1)
    across, down = (
        np.maximum.outer(part(low), part(low)) - np.minimum.outer(part(high), part(high))
        for part in (np.real, np.imag)
    )
    heights = np.maximum.outer(*[(high - low).imag] * 2) + page.pen
    # Two neighbours' designations may stand as close as the letters of a word.
    rivals = (nearest[:, None] != nearest) & (np.minimum.outer(nearest, nearest) >= 0)
    for run in components(
        len(glyphs), np.argwhere((across < 0.65 * heights) & (down < 0.15 * heights) & ~rivals)
    ):
        members = np.concatenate([glyphs[at] for at in run])
        start, end = corners(level[members])
        away = np.abs((start + end) / 2 - places) / widths
        size = (end - start + page.pen * 1j) / widths[away.argmin()]
        if away.min() < REACH and size.real < 0.95 and 0.1 < size.imag < 0.9:
            yield int(away.argmin()), members, float(away.min())


def claims_of(found: list[Unit], page: Page, sheet: Axes, units: Units) -> list[dict[int, Claim]]:
    """For each unit, the likeliest writing at each corner that has any."""
    left, top, right, bottom = boxes.as_boxes([unit.frame for unit in found]).T
    widths = right - left
    # A diamond leaves room under its sides.
    pointed = np.array([unit.is_pointed for unit in found], bool)
    aside = widths * np.where(pointed, -0.08 + 0.04j, 0.12 + 0.01j)
    places = np.concatenate(
        [left + 1j * bottom - aside.conj(), right + 1j * bottom + aside, right + 1j * top + widths / 5]
    )
    ranked = []
    for place, members, distance in writing_at(places, np.tile(widths, 3), page, sheet):
        (corner, at), line = divmod(place, len(found)), Line(page, members, sheet)
        claim = claim_of(line, corner, found[at].mark.attributes["echelon"], units)
        if claim.probability > READ:
            ranked.append((claim.probability * line.length**0.5 * (1 - distance), at, corner, claim))
    claims: list[dict[int, Claim]] = [{} for _ in found]
    for _, at, corner, claim in sorted(ranked, key=lambda one: one[0]):
        claims[at][corner] = claim
    return claims


def amplify(found: list[Unit], page: Page, sheet: Axes, units: Units) -> list[SheetMark]:
    """Fills in each unit's fields, and gives the words that say so."""
    claims, words = claims_of(found, page, sheet, units), []
    written = [
        Corners(
            *map(unit.mark.attributes.get, ("side", "echelon")),
            *(own[corner].likelihoods if corner in own else None for corner in (LEFT, RIGHT)),
        )
        for unit, own in zip(found, claims, strict=True)
    ]
    for unit, own, posterior in zip(found, claims, posteriors(written, units), strict=True):
        fields, plain = unit.mark.attributes, [claim.line.level_reading.text for claim in own.values()]
        for index, name in enumerate(("designation", "parent")):
            text, odds = posterior.field(index)
            # A squad of a platoon may be written "1.2", which is weighed as the number 12.
            text = next((one for one in plain if one.strip(".").replace(".", "") == text), text).strip(".")
            fields[name] = text if odds > READ else None
        fields["strength"] = None
        for corner, (line, likelihoods, probability) in own.items():
            if corner == UPPER_RIGHT:
                text, odds = [*STRENGTHS][likelihoods.argmax()], likelihoods.max() / likelihoods.sum()
                fields["strength"] = STRENGTHS[text] if odds * probability > CERTAIN else None
            else:
                text, odds = posterior.corner(corner)
            page.free[line.members] = False
            words.append(word_mark(line, line.level_reading, text, odds * probability, probability))
            words[-1].of, words[-1].uncertain = unit.mark, bool(odds * probability < CERTAIN)
    return words


def mark_tables(found: list[Unit], titles: Floats, tasks: Floats) -> None:
    """A table is a block of units away from every task, under a title or in straight rows.

    `titles` and `tasks` are points in the sheet's axes, of shape (n, 2).
    """
    frames = boxes.as_boxes([unit.frame for unit in found])
    centres, widths = boxes.centres(frames), boxes.sizes(frames)[:, 0]
    steps = np.abs(centres - centres[:, None]) / np.maximum.outer(widths, widths)[..., None]
    in_line = (steps.min(axis=2) < 0.25) & (steps.max(axis=2) < 3)
    for block in components(len(found), np.argwhere(in_line | (steps.max(axis=2) < 1.9))):
        titled, tasked = (
            np.linalg.norm(points[:, None] - centres[block], axis=2).min(initial=np.inf)
            / widths[block].mean()
            for points in (titles, tasks)
        )
        ruled = len(block) > 2 and (in_line[block].sum(axis=1) > 1).mean() > 0.7
        for at in block:
            found[at].mark.attributes["table"] = bool(
                (titled < 3.5 and tasked > 1.5) or (ruled and tasked > 4)
            )
