"""The crop classifier names each candidate or rejects it, and refines its box."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mtriage.media import boxes
from mtriage.media.boxes import Floats
from mtriage.media.segments import Indices
from mtriage.pack import views
from mtriage.pack.stacking import sigmoid, softmax

if TYPE_CHECKING:
    from mtriage.pack.inference import Network


@dataclass
class Classified:
    """A row for each box. The last column of `probabilities` is clutter; `headings` are x, y vectors."""

    boxes: Floats
    probabilities: Floats
    headings: Floats
    dashed: Floats

    def average_in(self, rows: Indices | Sequence[int], other: "Classified", weight: int) -> None:
        """Let further answers for these rows count `weight` times as much as the present ones."""
        for name in (field.name for field in fields(self)):
            ours = getattr(self, name)
            ours[rows] = (ours[rows] + weight * getattr(other, name)) / (1 + weight)


def outputs_for(crops: Floats, classifier: "Network") -> list[NDArray[Any]]:
    """The class logits, box edges, heading and dashed logit."""
    batches = [
        classifier.run(images=crops[at : at + classifier.batch])
        for at in range(0, len(crops), classifier.batch)
    ]
    # Side by side, the outputs are as the classifier of a format 1 pack gives them in one.
    return np.split(np.block([list(batch.values()) for batch in batches]), [-7, -3, -1], axis=1)


def classify(
    crops: Floats, windows: Floats, classifier: "Network", rotations: tuple[int, ...] = (0,)
) -> Classified:
    """The mean answer over test-time rotations, in quarter turns. From 4 on, they are of the mirror image."""
    answers = []
    for turn in rotations:
        turned = np.ascontiguousarray(np.rot90(crops[..., ::-1] if turn > 3 else crops, turn, axes=(2, 3)))
        logits, edges, headings, dashed = outputs_for(turned, classifier)
        for _ in range(turn % 4):  # Each pass undoes one anticlockwise quarter turn.
            edges, headings = edges[:, [3, 0, 1, 2]] * [-1, 1, -1, 1], headings[:, ::-1] * [-1, 1]
        if turn > 3:
            edges, headings = edges[:, [2, 1, 0, 3]] * [-1, 1, -1, 1], headings * [-1, 1]
        answers.append((edges, softmax(logits), headings, sigmoid(dashed)))
    edges, probabilities, headings, dashed = (
        np.asarray(np.mean(part, axis=0), np.float32) for part in zip(*answers, strict=True)
    )
    refined = views.boxes_from(windows, edges)
    refined = boxes.around(boxes.centres(refined), boxes.sizes(refined).clip(1))
    return Classified(refined, probabilities, headings * boxes.sizes(windows), dashed[:, 0])
