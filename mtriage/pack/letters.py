"""Locates and reads the letter of a symbol with the pack's glyph reader."""

from dataclasses import dataclass

import numpy as np

from mtriage.media import boxes
from mtriage.media.boxes import Box, Floats
from mtriage.pack import views
from mtriage.pack.pack import Pack
from mtriage.pack.proposals import scan
from mtriage.pack.views import Pyramid

SIDES = 100, 170, 290, 490
"""The sizes at which a symbol is searched, since its letter is from 3% to 35% of it."""
WORD_SIDES = 110, 220
MARGIN = 0.12
FLOOR = 0.04
PLAIN = 0.5
NARROWEST_LETTER_IN_PENS = 3


@dataclass
class Letters:
    """Where the symbol's letters are, best first, and a score for each letter that they may be."""

    boxes: list[Box]
    scores: dict[str, float]


def read_letters(
    page: Pyramid, pen: float, symbol: Box, choices: list[str], pack: Pack, hurried: bool = False
) -> Letters:
    """In a hurry it leaves out the mirror image, and the larger sizes once a letter is plain."""
    reader, box = pack.network("glyphs"), np.array(symbol, np.float32)
    side = max(float(boxes.sizes(box).max()), 1)
    window = boxes.around(boxes.centres(box), boxes.sizes(box) + 2 * MARGIN * side)
    columns = [reader.names.index(letter) for letter in choices]
    found: list[Floats] = []
    scores: list[Floats] = []
    is_word = min(map(len, choices)) > 1
    for size in WORD_SIDES if is_word else SIDES:
        if found and pen * size / side * NARROWEST_LETTER_IN_PENS > views.LETTER_SIZES[1] * 0.6:
            break
        if hurried and any(seen.max(initial=0) > PLAIN for seen in scores):
            break
        width, height = np.ceil(boxes.sizes(window) * size / side).astype(int).clip(1).tolist()
        crop, step = page.cut(window, width, height), np.tile(boxes.sizes(window) / (width, height), 2)
        mirrored = [] if hurried else [(crop.T, [1, 0, 3, 2])]  # The film may lie face down.
        for view, edges in ((crop, [0, 1, 2, 3]), *mirrored):
            view_boxes, view_scores = scan(np.ascontiguousarray(view), reader, FLOOR)
            found.append(view_boxes[:, edges] * step + np.tile(window[:2], 2))
            scores.append(view_scores[:, columns])
    every_box, every_score = boxes.as_boxes(np.concatenate(found)), np.concatenate(scores)
    groups = boxes.clusters(every_box, every_score.max(axis=1), 0.3, most=1 if is_word else 2)
    opinions = [every_score[group].max(axis=0) for group in groups]
    # Two arms bear the same letter: the chance that either is this one, the clearer counting more.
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
