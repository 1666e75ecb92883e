"""Finds unit frames, reads them, and gives each the writing at its corners."""

from dataclasses import dataclass

import numpy as np

from mtriage.media import boxes
from mtriage.media.boxes import Floats
from mtriage.media.segments import Flags, as_xy
from mtriage.pack.catalogue import Units
from mtriage.pack.cutouts import UNIT_SIDE, Axes, Places, corners, unit_picture
from mtriage.pack.page import Page, SheetMark
from mtriage.pack.stacking import sigmoid, softmax

TRAITS = "dashed", "stacked"
CUTS = 0.75, 0.4
SIZES_IN_PENS = 5, 120
MIDDLE = slice(UNIT_SIDE // 2 - 8, UNIT_SIDE // 2 + 8)
MOST_CANDIDATES = 400
PRESENT, CERTAIN, READ = 0.5, 0.8, 0.5
"""The least score of a unit and of a certain one, and the least probability of a field that is given."""


def look(page: Page, sheet: Axes, frames: Floats, mirrored: bool = False) -> dict[str, Floats]:
    """What the classifier says of each box. Boxes are in the axes `sheet`; `frame` is the corrected one."""
    centres, sizes = boxes.centres(frames), boxes.sizes(frames).max(axis=1).clip(1)
    places, axes = sheet.to_page(centres @ np.array([1, 1j])), sheet.scaled(-1 if mirrored else 1, 1)
    pictures = np.array([unit_picture(page.ink, *where, axes) for where in zip(places, sizes, strict=True)])
    said = page.pack.network("units").run(images=pictures[:, None] * np.float32(1 / 255))
    # A blot looks like a frame that a thick pen has clogged, but has no paper left in its middle.
    said["presence"][pictures[:, MIDDLE, MIDDLE].mean(axis=(1, 2)) > 247] = -10
    edges = said["frame"][:, [2, 1, 0, 3]] * (-1, 1, -1, 1) if mirrored else said["frame"]
    return said | {"frame": boxes.as_boxes(edges * sizes[:, None] + np.tile(centres, 2))}


def candidates(page: Page, level: Places) -> Floats:
    """Boxes round the groups of unit strokes, and along those that are too large to be one unit."""
    likely = page.kinds["unit"] > 0.25
    groups = [*page.groups(likely, CUTS), *page.blobs(likely, 1.5)]
    groups.sort(key=lambda group: -page.lengths[group].sum())
    found = boxes.as_boxes(
        [as_xy(np.array(corners(level[one]))) for one in groups if page.lengths[one].sum() > 14]
    )
    sizes = boxes.sizes(found).max(axis=1) / page.pen
    found = found[(sizes > SIZES_IN_PENS[0]) & (sizes < SIZES_IN_PENS[1])]
    return distinct(found, -np.arange(len(found), dtype=np.float32), 0.75)[:MOST_CANDIDATES]


def distinct(frames: Floats, scores: Floats, overlap: float) -> Floats:
    return frames[[group[0] for group in boxes.nms_groups(frames, scores, overlap)]]


def within(points: Places, frames: Floats, margin: float = 0) -> Flags:
    """Shape (frames, points)."""
    places = as_xy(points)
    return np.asarray(
        ((places > frames[:, None, :2] - margin) & (places < frames[:, None, 2:] + margin)).all(axis=2)
    )


def refined(page: Page, sheet: Axes, frames: Floats) -> Floats:
    if not len(frames):
        return frames
    said = look(page, sheet, frames)
    presence = said["presence"][:, 0]
    return distinct(said["frame"][presence > -2], presence[presence > -2], 0.6)


def leftovers(page: Page, level: Places, frames: Floats) -> Floats:
    """Boxes of the sheet's usual size on the unit strokes that no frame holds, as where units touch."""
    size = np.median(boxes.sizes(frames), axis=0) if len(frames) else np.array([18, 13]) * page.pen
    weights = page.lengths * page.kinds["unit"] * ~within(level[:, 2], frames, 0.15 * size.max()).any(axis=0)
    which = np.argsort(-weights)[: min((weights > 0.4).sum(), 4 * MOST_CANDIDATES)]
    middles, weights = level[which, 2], weights[which]
    held = within(middles, boxes.around(as_xy(middles), size * 1.2)) * weights
    totals = held.sum(axis=1)
    full = totals > 0.7 * size.sum() / page.pen
    centres = as_xy(held[full] @ middles / totals[full])
    return distinct(boxes.around(centres, size), totals[full], 0.35)[:MOST_CANDIDATES]


@dataclass
class Unit:
    mark: SheetMark
    frame: Floats
    """In the sheet's axes."""
    is_pointed: bool
    """Whether its frame leaves the corners of that box empty."""


def find_units(page: Page, sheet: Axes) -> list[Unit]:
    """Their frames, icons and echelon marks are taken from the page."""
    assert page.pack.catalogue.units
    units, level = page.pack.catalogue.units, sheet.from_page(page.points)
    frames = refined(page, sheet, candidates(page, level))
    frames = np.concatenate([frames, refined(page, sheet, leftovers(page, level, frames))])
    if not len(frames):
        return []
    first = look(page, sheet, frames)
    second = look(page, sheet, first["frame"], mirrored=True)
    said = {name: (first[name] + second[name]) / 2 for name in first}
    frames = said["frame"]
    inside = within(level[:, 2], frames, page.pen)
    shares = inside @ (page.lengths * page.kinds["unit"]) / (inside @ page.lengths + 1)
    scores = sigmoid(said["presence"][:, 0]) * np.minimum(1, 0.3 + 1.5 * shares)
    # Speckle has too few strokes of any length to make a frame.
    chords = np.abs(level[:, -1] - level[:, 0])
    scores *= inside @ (chords * (chords > 2.2 * page.pen)) > boxes.sizes(frames).max(axis=1)
    overlaps = boxes.intersections(frames, frames) / np.minimum.outer(*[boxes.areas(frames).clip(1)] * 2)
    kept: list[int] = []
    found = []
    for at in np.argsort(-scores):
        if scores[at] < PRESENT or (overlaps[at, kept] > 0.5).any() or not inside[at].any():
            continue
        kept.append(at)
        label, attributes, sure = fields({name: one[at] for name, one in said.items()}, units)
        left, top, right, bottom = frames[at]
        above = boxes.as_boxes([left, top - 0.4 * (right - left), right, top + page.pen])
        own = inside[at] | (within(level[:, 2], above)[0] & (page.kinds["unit"] > 0.3))
        # A designation may touch the frame, or stand in the corner of a diamond's box.
        offsets = np.abs(as_xy(level[:, 2]) - boxes.centres(frames[at])) / boxes.sizes(frames[at])
        own &= (page.kinds["text"] < 0.6) | (offsets.sum(axis=1) < 0.55)
        page.free &= ~own
        outline = sheet.to_page(
            np.array([left, right, right, left]) + 1j * np.array([top, top, bottom, bottom])
        )
        uncertain = bool(scores[at] < CERTAIN or not sure)
        mark = SheetMark("unit", label, float(scores[at]), page.points[own], attributes, uncertain, outline)
        mark.evidence["echelon"] = round(float(softmax(said["echelons"][at]).max()), 2)
        shape = units.frames.get(str(attributes["side"]))
        found.append(Unit(mark, frames[at], bool(shape and shape.inner < 1)))
    return found


def fields(said: dict[str, Floats], units: Units) -> tuple[str, dict[str, object], bool]:
    """A unit's label and attributes, and whether its side and type are beyond doubt."""
    choices: dict[str, list[str | None]] = {
        "types": [*units.types],
        "sides": [*units.frames],
        "echelons": [None, *units.echelons],
    }
    odds = {name: softmax(said[name]) for name in choices}
    label, side, echelon = (
        names[odds[name].argmax()] if odds[name].max() > READ else None for name, names in choices.items()
    )
    traits = {trait: bool(logit > 0) for trait, logit in zip(TRAITS, said["traits"], strict=True)}
    sure = odds["sides"].max() > CERTAIN and odds["types"].max() > 0.65
    return label or "other", {"side": side, "echelon": echelon, **traits}, bool(sure)
