"""What stands round a unit: its designation, parent and strength, and whether it is in a table."""

import re
import string

import numpy as np

from mtriage.media import boxes
from mtriage.media.boxes import Floats
from mtriage.pack.catalogue import Units
from mtriage.pack.cutouts import Axes
from mtriage.pack.page import SheetMark, components
from mtriage.pack.units import Unit
from mtriage.pack.words import Line

STRENGTHS = {"+": "reinforced", "(+)": "reinforced", "(-)": "reduced"}
USUAL_TAGS = [*"123456ABCDE"]
OTHER_TAGS = [*"789", *string.ascii_uppercase[5:], *map(str, range(10, 100))]
RARITY = 0.02
"""How much less likely beforehand each of the other tags is."""
READ = 0.6


def tag_of(line: Line) -> tuple[str, float]:
    """The likeliest short designation, and its probability."""
    text = line.reading.text.strip("(). ")
    tags = list(dict.fromkeys([*USUAL_TAGS, *OTHER_TAGS, *re.findall(r"^\d{3}$", text)]))
    odds = line.reading.likelihoods(tags, {".": "", "-": "", "I": "1", "/": "1"})
    rest = max(0, 1 - odds.sum())
    odds[len(USUAL_TAGS) :] *= RARITY
    return tags[odds.argmax()], float(odds.max() / (odds.sum() + RARITY * rest))


def by_meaning(left: str | None, right: str | None, lettered: bool | None) -> bool:
    """Whether the designation is on the right. `lettered` is None where the echelon is not known."""
    if left and right and left.isalpha() != right.isalpha():
        return right.isalpha() if lettered else right.isdigit()
    if lettered:
        return not left and bool(right and right.isalpha())
    return lettered is not None and not right and bool(left and left.isalpha())


def amplify(
    found: list[Unit], lines: list[Line], words: dict[Line, SheetMark], sheet: Axes, units: Units
) -> None:
    if not found:
        return
    left, top, right, bottom = np.array([unit.frame for unit in found]).T
    widths = right - left
    corners = np.array([left + 1j * bottom, right + 1j * bottom, right + 1j * top]) + np.outer(
        [-0.15 - 0.1j, 0.15 - 0.1j, 0.2], widths
    )
    claims: dict[tuple[int, int], tuple[float, Line, str, float]] = {}
    for line in (line for line in lines if len(line.reading.text) < 5):
        distances = np.abs(corners - sheet.from_page(np.array(line.middle))) / widths
        is_strength = line.reading.text.replace(" ", "") in STRENGTHS
        distances[slice(2) if is_strength else 2] = np.inf
        corner, at = map(int, np.unravel_index(distances.argmin(), distances.shape))
        if distances.min() > 0.55 or not 0.14 < line.height / widths[at] < 0.9:
            continue
        text, odds = (
            (line.reading.text.replace(" ", ""), line.reading.confidence) if is_strength else tag_of(line)
        )
        merit = odds * line.length**0.5 * (1 - distances.min())
        if odds > READ and merit > claims.get((at, corner), (0,))[0]:
            claims[at, corner] = merit, line, text, odds
    for at, unit in enumerate(found):
        texts = [claims[at, corner][2] if (at, corner) in claims else None for corner in range(3)]
        echelon = unit.mark.attributes["echelon"]
        own, parent = (
            texts[1::-1] if by_meaning(*texts[:2], echelon and echelon in units.lettered) else texts[:2]
        )
        unit.mark.attributes |= {
            "designation": own,
            "parent": parent,
            "strength": STRENGTHS.get(texts[2] or ""),
        }
    for (at, _), (_, line, text, odds) in claims.items():
        if word := words.get(line):
            word.of, word.attributes["text"], word.uncertain = found[at].mark, text, odds < 0.85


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
