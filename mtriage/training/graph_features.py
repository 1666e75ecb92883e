"""What the stroke networks see of each segment and each edge. No turn or shift changes any of it.

These functions are a part of the networks, so they are exported with them and run on a GPU in training.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from mtriage.media.segments import PATCH_SIDE, POINTS

NODE_FEATURES = 13 + POINTS + 2 * PATCH_SIDE**2
EDGE_FEATURES = 28


@dataclass
class Vectors:
    """Points or steps in the plane. ONNX has no complex numbers."""

    x: Tensor
    y: Tensor

    @classmethod
    def of(cls, points: Tensor) -> "Vectors":
        """From shape (n, POINTS, 2) to (POINTS, n), since onnxruntime is quickest along long rows."""
        return cls(*points.permute(2, 1, 0).unbind())

    def __getitem__(self, which: Tensor | int | slice | tuple[slice, None]) -> "Vectors":
        return Vectors(self.x[which], self.y[which])

    def __sub__(self, other: "Vectors") -> "Vectors":
        return Vectors(self.x - other.x, self.y - other.y)

    def __mul__(self, factor: Tensor | float) -> "Vectors":
        return Vectors(self.x * factor, self.y * factor)

    def __abs__(self) -> Tensor:
        return self.dot(self).sqrt()

    def dot(self, other: "Vectors") -> Tensor:
        return self.x * other.x + self.y * other.y

    def seen_along(self, direction: "Vectors") -> "Vectors":
        """In the frame whose x axis is this unit vector."""
        return Vectors(self.dot(direction), self.y * direction.x - self.x * direction.y)

    def beside(self, other: "Vectors") -> "Vectors":
        return Vectors(torch.stack([self.x, other.x]), torch.stack([self.y, other.y]))


def lengths_of(points: Vectors) -> Tensor:
    return abs(points[1:] - points[:-1]).sum(dim=0) + 0.5


def directions_of(points: Vectors) -> Vectors:
    chords = points[-1] - points[0]
    chords = Vectors(chords.x + 1e-3, chords.y)
    return chords * (1 / abs(chords).clamp_min(1e-6))


def distance_to_chord(points: Vectors, ends: Vectors) -> Tensor:
    chords, offsets = ends[1] - ends[0], points - ends[0]
    return abs(offsets - chords * (offsets.dot(chords) / (chords.dot(chords) + 1e-6)).clamp(0, 1))


def node_features(places: Tensor, ends: Tensor, widths: Tensor, patches: Tensor) -> Tensor:
    """Shape (n, NODE_FEATURES): each segment's length, bow, width and ends, and the ink around its ends."""
    points = Vectors.of(places)
    lengths = lengths_of(points)[None]
    bows = (points[1:-1] - points[0]).seen_along(directions_of(points)).y
    shape = [lengths.log() - 1.5, (lengths / 20).tanh(), 2 / (1 + lengths), bows.tanh(), 5 * bows / lengths]
    ink = [ends.flatten(1).float(), 4 * widths - 2, patches.flatten(1).float() * (0.7 / 255) - 0.15]
    return torch.cat([torch.cat(shape).T, *ink], dim=1)


def edge_features(places: Tensor, neighbours: Tensor) -> Tensor:
    """Shape (n, neighbours, EDGE_FEATURES): where each neighbour lies, in the segment's own frame."""
    points, others = Vectors.of(places), neighbours.T
    lengths, directions, start, end = lengths_of(points), directions_of(points), points[0], points[-1]
    span = abs(end - start)[None]
    origin = Vectors(0 * span, 0 * span)
    own = origin.beside(Vectors(span, origin.y))
    theirs = (start[others].beside(end[others]) - start).seen_along(directions)
    turn = directions[others].seen_along(directions)
    offsets = theirs - own[:, None]
    softened = 1 / (abs(offsets) + 1)
    # Their ends as seen from this segment's middle, and this segment's middle as seen from theirs.
    seen = theirs - own[1] * 0.5
    seeing = Vectors(-seen.x.mean(dim=0), -seen.y.mean(dim=0)).seen_along(turn)
    gaps = torch.cat([distance_to_chord(theirs, own), distance_to_chord(own, theirs)])
    pairwise = offsets.x * softened, offsets.y * softened, -0.7 * softened.log() - 1.3, 2.5 * softened
    single = [
        (seeing.y / 3).tanh(),
        turn.x,
        turn.y,
        turn.x * turn.x - turn.y * turn.y,
        2 * turn.x * turn.y,
        0.6 * (lengths.log()[others] - lengths.log()),
    ]
    planes = [
        *(plane.flatten(0, 1) for plane in pairwise),
        2.5 / (gaps + 1),
        (seen.y / (2 + 0.2 * seen.x.abs())).tanh(),
        torch.stack(single),
    ]
    return torch.cat(planes).permute(2, 1, 0)
