"""Locates and reads the letter of a symbol with the pack's glyph reader and recogniser."""

from dataclasses import dataclass

import numpy as np

from mtriage.media import boxes
from mtriage.media.boxes import Box, Floats
from mtriage.media.ink import Pixels
from mtriage.pack import cutouts, views
from mtriage.pack.cutouts import Axes, Cutout
from mtriage.pack.pack import Pack
from mtriage.pack.proposals import scan
from mtriage.pack.recognition import recognise
from mtriage.pack.stacking import sigmoid
from mtriage.pack.views import Pyramid, Strokes

SIDES = 100, 170, 290, 490
"""The sizes at which a symbol is searched, since its letter is from 3% to 35% of it."""
WORD_SIDES = 110, 220
MARGIN = 0.12
FLOOR = 0.04
WORTH_READING = 0.06
"""The score below which a candidate's letter is not read."""
NARROWEST_LETTER_IN_PENS = 3
LETTER_SIDE = 48
AS_LETTERS = {"5": "S", "6": "G", "(": "C", "0": "O", "8": "B"}


@dataclass
class Letters:
    """Where the symbol's letters are, best first, and a score for each letter that they may be."""

    boxes: list[Box]
    scores: dict[str, float]


def sizes_to_search(side: float, pen: float, is_word: bool) -> list[float]:
    """The longer side, in pixels, at which the symbol is shown to the glyph reader each time."""
    first, *others = WORD_SIDES if is_word else SIDES
    largest = views.LETTER_SIZES[1] * 0.6 * side / (pen * NARROWEST_LETTER_IN_PENS)
    return [first, *(size for size in others if size <= largest)]


def cut_out(page: Pyramid, window: Floats, scale: float, strokes: Strokes, pen: float) -> Pixels:
    """The window, magnified. If the symbol's strokes are known, all other ink is left out."""
    width, height = np.ceil(boxes.sizes(window) * scale).astype(int).clip(1).tolist()
    crop = page.cut(window, width, height)
    return (
        (crop * views.draw_strokes(strokes, window, width, height, 2.6 * pen)).astype(np.uint8)
        if len(strokes)
        else crop
    )


def letter_pictures(page: Pyramid, pen: float, located: Letters, strokes: Strokes, up: Axes) -> list[Pixels]:
    """Each of a symbol's letters alone, turned as the sheet's writing is."""
    pictures = []
    for box in boxes.as_boxes(located.boxes):
        around = boxes.around(boxes.centres(box), boxes.sizes(box).clip(1) * 1.1)
        crop = cut_out(page, around, LETTER_SIDE / boxes.sizes(around).max(), strokes, pen)
        corner = complex(*crop.shape[::-1]) / 2 - (up.right + up.down) * LETTER_SIDE * 0.75
        pictures.append(cutouts.window(crop, corner, up, *[LETTER_SIDE * 3 // 2] * 2))
    return pictures


def recognise_letters(pictures: list[Pixels], choices: list[str], pack: Pack) -> dict[str, float]:
    """The recogniser's mean probability of each letter, from pictures of a symbol's upright letters."""
    opinions = []
    for picture in pictures:
        if len(points := np.argwhere(picture > 127) @ np.array([1j, 1])):
            reading = recognise(Cutout(picture, points, 0.5), Axes(), pack)
            opinions.append(reading.likelihoods(choices, AS_LETTERS) * sigmoid(reading.upright))
    means = np.mean(opinions, axis=0).round(3).tolist() if opinions else []
    return dict(zip(choices, means, strict=False))


def read_letters(
    page: Pyramid, pen: float, symbol: Box, strokes: Strokes, choices: list[str], pack: Pack
) -> Letters:
    reader, box = pack.network("glyphs"), np.array(symbol, np.float32)
    side = max(float(boxes.sizes(box).max()), 1)
    window = boxes.around(boxes.centres(box), boxes.sizes(box) + 2 * MARGIN * side)
    columns = [reader.names.index(letter) for letter in choices]
    found: list[Floats] = []
    scores: list[Floats] = []
    is_word = min(map(len, choices)) > 1
    for size in sizes_to_search(side, pen, is_word):
        crop = cut_out(page, window, size / side, strokes, pen)
        step = np.tile(boxes.sizes(window) / crop.shape[::-1], 2)
        for view, edges in ((crop, [0, 1, 2, 3]), (crop.T, [1, 0, 3, 2])):  # The film may lie face down.
            view_boxes, view_scores = scan(np.ascontiguousarray(view), reader, FLOOR)
            found.append(boxes.as_boxes(view_boxes[:, edges] * step + np.tile(window[:2], 2)))
            scores.append(view_scores[:, columns])
    every_box, every_score = boxes.as_boxes(np.concatenate(found)), np.concatenate(scores)
    groups = boxes.nms_groups(every_box, every_score.max(axis=1), 0.3, most=1 if is_word else 2)
    opinions = [every_score[group].max(axis=0) for group in groups]
    # Two arms bear the same letter: the probability that either is this one, the clearer counting more.
    joined = 1 - np.prod(
        [1 - opinion * weight for opinion, weight in zip(opinions, (1, 0.7), strict=False)], axis=0
    )
    return Letters(
        [
            tuple(every_box[group[0]].tolist())
            for group, o in zip(groups, opinions, strict=True)
            if o.max() > 0.15
        ],
        {
            letter: round(float(value), 3)
            for letter, value in zip(choices, joined + np.zeros(len(choices)), strict=True)
        },
    )
