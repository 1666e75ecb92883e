"""A sheet of ink and the marks on it."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from mtriage.media.boxes import Box
from mtriage.media.ink import Pixels
from mtriage.synth.strokes import Path, bearing, bounds, compass


def box_of(strokes: list[Path], margin: float = 0) -> Box:
    low, high = bounds(strokes)
    return low.real - margin, low.imag - margin, high.real + margin, high.imag + margin


def ink_strokes(canvas: Pixels, strokes: list[Path], width: float, shade: int = 255) -> None:
    fixed = [(stroke.view(np.float64) * 16).astype(np.int32).reshape(-1, 2) for stroke in strokes]
    cv2.polylines(canvas, fixed, False, (shade,), max(1, round(width - 0.9)), cv2.LINE_8, 4)


@dataclass
class Mark:
    """A labelled task symbol, unit, word or other mark. What is not known of it is None."""

    label: str
    box: Box
    strokes: list[Path] | None = None
    letters: list[list[Path]] | None = None
    """The strokes of each of a symbol's own letters. They are also among `strokes`."""
    heading: float | None = None
    dashed: bool | None = None
    kind: str = "task"
    id: str = ""
    attributes: dict[str, str | list[str]] = field(default_factory=dict)
    """A unit's fields, a word's text, and the ids that it is linked to."""


@dataclass
class Sheet:
    """`ink` is 255 where the pen has been. `marks` are the task symbols, and `others` the rest."""

    ink: Pixels
    marks: list[Mark] = field(default_factory=list)
    others: list[Mark] = field(default_factory=list)

    def transposed(self) -> "Sheet":
        """Mirrored about the diagonal, as a film scanned face down and sideways."""
        return self.moved(cv2.transpose(self.ink), 1j, 1, 0)

    def turned(self) -> "Sheet":
        """A quarter turn clockwise."""
        return self.moved(cv2.rotate(self.ink, cv2.ROTATE_90_CLOCKWISE), 1j, -1, len(self.ink))

    def moved(self, ink: Pixels, x_axis: complex, y_axis: complex, origin: complex) -> "Sheet":
        def move(points: Path) -> Path:
            return points.real * x_axis + points.imag * y_axis + origin

        def move_box(box: Box) -> Box:
            return box_of([move(np.array(box, np.float64).view(np.complex128))])

        def move_heading(heading: float) -> float:
            return bearing(compass(heading).real * x_axis + compass(heading).imag * y_axis)

        def move_mark(mark: Mark) -> Mark:
            return replace(
                mark,
                box=move_box(mark.box),
                strokes=mark.strokes and [move(stroke) for stroke in mark.strokes],
                letters=mark.letters and [[move(stroke) for stroke in letter] for letter in mark.letters],
                heading=None if mark.heading is None else move_heading(mark.heading),
            )

        return Sheet(ink, list(map(move_mark, self.marks)), list(map(move_mark, self.others)))
