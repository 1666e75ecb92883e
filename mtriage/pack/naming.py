"""The second stage: the crop classifier names each proposal, or rejects it, and mends its box."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mtriage.media import boxes
from mtriage.media.boxes import Floats
from mtriage.pack import views
from mtriage.pack.views import Pyramid

if TYPE_CHECKING:
    from mtriage.pack.inference import Network


@dataclass
class Named:
    """A row for each box. The last column of `chances` is clutter; `headings` are x, y vectors."""

    boxes: Floats
    chances: Floats
    headings: Floats
    dashed: Floats


def name(page: Pyramid, proposals: Floats, classifier: "Network", turns: tuple[int, ...] = (0,)) -> Named:
    """The mean answer over the given quarter turns of each crop. From 4 on, they are of its mirror image."""
    windows = views.crop_windows(proposals)
    crops = page.crops(windows)
    answers = []
    for turn in turns:
        turned = np.ascontiguousarray(np.rot90(crops[..., ::-1] if turn > 3 else crops, turn, axes=(2, 3)))
        output = np.concatenate(
            [classifier(turned[at : at + classifier.batch]) for at in range(0, len(turned), classifier.batch)]
        )
        logits, edges, headings, dashed = np.split(output, [-7, -3, -1], axis=1)
        for _ in range(turn % 4):  # Each pass undoes one anticlockwise quarter turn.
            edges, headings = edges[:, [3, 0, 1, 2]] * [-1, 1, -1, 1], headings[:, ::-1] * [-1, 1]
        if turn > 3:
            edges, headings = edges[:, [2, 1, 0, 3]] * [-1, 1, -1, 1], headings * [-1, 1]
        chances = np.exp(logits - logits.max(axis=1, keepdims=True))
        answers.append(
            (edges, chances / chances.sum(axis=1, keepdims=True), headings, 1 / (1 + np.exp(-dashed)))
        )
    edges, chances, headings, dashed = (
        np.asarray(np.mean(part, axis=0), np.float32) for part in zip(*answers, strict=True)
    )
    mended = views.boxes_from(windows, edges)
    mended = boxes.around(boxes.centres(mended), boxes.sizes(mended).clip(1))
    return Named(mended, chances, headings * boxes.sizes(windows), dashed[:, 0])
