"""Picks one sharp frame for each sheet that is held still in front of a camera.

A drawn sheet that was held is dropped only if another frame that is kept shows the same.
"""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np

from mtriage.media import ink, perceptual_hash
from mtriage.media.ink import Pixels
from mtriage.media.raster import stretch

SIDE = 640
SAMPLES_A_SECOND = 8
SHORTEST_HOLD = 0.35
LONGEST_CHANGE = 3
"""Seconds. Motion for longer than this may be more than one sheet giving way to the next."""
FASTEST_DRIFT = 0.15
"""Frame widths a second. A sheet that moves faster is not being held."""
BLURRED = 1 / 1.15
"""Of two holds of one sheet, one is out of focus if its sharpness is below this share of the other's."""
MOST_UNSEEN = 0.15
"""The share of a frame's ink that may lie outside another frame that shows the same."""
MOST_STRETCH = 1.35
"""A tilted sheet looks shorter one way. Past this ratio it is another drawing."""
BLURS = 0.7, 1, 1.4, 2, 2.8, 4, 5.6
REMEMBERED = 100
UNCHANGED = 8
"""In grey levels. A frame in which no pixel differs by more from the last one examined shows nothing new."""

Frame = TypeVar("Frame")


def sampled(frames: Iterable[tuple[float, Frame]]) -> Iterator[tuple[float, Frame]]:
    due = -1.0
    for seconds, frame in frames:
        if seconds >= due:
            due = seconds + 0.95 / SAMPLES_A_SECOND
            yield seconds, frame


@dataclass(eq=False)
class Glimpse:
    """A small frame, as the darkness of each pixel against the paper."""

    seconds: float
    darkness: Pixels

    @classmethod
    def of(cls, seconds: float, grey: Pixels) -> "Glimpse":
        return cls(seconds, 255 - ink.lightness(ink.dark_on_light(grey)))

    def beside(self, grey: Pixels) -> "Glimpse":
        """Another picture, fitted into the middle of a frame of the same size."""
        height, width = self.darkness.shape
        scale = min(height / grey.shape[0], width / grey.shape[1])
        small = Glimpse.of(self.seconds, ink.resize(grey, scale)).darkness
        rows, columns = height - small.shape[0], width - small.shape[1]
        margins = (rows // 2, rows - rows // 2), (columns // 2, columns - columns // 2)
        return Glimpse(self.seconds, np.pad(small, margins))

    @property
    def is_blank(self) -> bool:
        return cv2.countNonZero(self.lines[-1]) < 20

    @cached_property
    def sharpness(self) -> float:
        """Fine detail against coarse. It depends on the pen too, so compare only views of one sheet."""
        darkness = self.darkness.astype(np.float32)
        fine, middle = (cv2.GaussianBlur(darkness, (side, side), s) for side, s in ((5, 0.7), (9, 1.5)))
        # A blur of 4 pixels loses nothing by being worked out at half size.
        coarse = stretch(cv2.GaussianBlur(ink.resize(middle, 0.5), (9, 9), 1.75), middle)
        near = cv2.dilate(self.lines[0], np.ones((5, 5), np.uint8))
        return float(
            cv2.norm(fine, middle, cv2.NORM_L2, near) / (cv2.norm(middle, coarse, cv2.NORM_L2, near) + 1e-6)
        )

    @cached_property
    def features(self) -> tuple[Any, Any]:
        return cv2.ORB.create(400, edgeThreshold=15).detectAndCompute(self.darkness, None)

    @cached_property
    def hash(self) -> int:
        return perceptual_hash.hash_of(self.darkness)

    @cached_property
    def levels(self) -> list[float]:
        """The darkness of bold ink, and of faint.

        By the first alone, pencil beside a marker would go unseen. By the second, ruling would cover all.
        """
        darkest = float(cv2.blur(self.darkness, (2, 2)).max())
        grain = float(np.median(self.darkness[::4, ::4]))
        return [max(30, 0.45 * darkest), max(30, min(0.45 * darkest, 0.2 * darkest + 4 * grain))]

    def darker_than(self, level: float) -> Pixels:
        return cv2.threshold(self.darkness, level, 1, cv2.THRESH_BINARY)[1]

    @cached_property
    def lines(self) -> list[Pixels]:
        """At each level."""
        return [self.darker_than(level) for level in self.levels]

    @cached_property
    def near_lines(self) -> list[Pixels]:
        """Around even fainter ones, since a thin line fades where it falls between pixels."""
        bold, faint = self.levels
        square = np.ones((7, 7), np.uint8)
        return [cv2.dilate(self.darker_than(level), square) for level in (bold / 2.2, faint / 3)]

    @cached_property
    def outline(self) -> Pixels:
        """The bold ink at half size. Ruling is left out, since it fits itself at many shifts."""
        bold = cv2.threshold(self.darkness, 0.7 * self.levels[0], 0, cv2.THRESH_TOZERO)[1]
        return ink.resize(bold, 0.5)

    def shift_to(self, other: "Glimpse") -> tuple[float, float]:
        (x, y), _ = cv2.phaseCorrelate(self.outline.astype(np.float32), other.outline.astype(np.float32))
        return 2 * x, 2 * y

    def matches(self, other: "Glimpse", move: Any) -> bool:
        """Whether, once moved onto each other, neither has a stroke that the other lacks."""
        for one, another, flag in ((self, other, 0), (other, self, cv2.WARP_INVERSE_MAP)):
            size = one.darkness.shape[::-1]
            for near, lines in zip(one.near_lines, another.lines, strict=True):
                covered = cv2.warpAffine(near, move, size, flags=flag, borderValue=(1,))
                if cv2.countNonZero(cv2.subtract(lines, covered)) > min(30, 0.2 * cv2.countNonZero(lines)):
                    return False
            seen = cv2.warpAffine(np.ones_like(near), move, size, flags=flag)
            if cv2.countNonZero(cv2.subtract(lines, seen)) > MOST_UNSEEN * cv2.countNonZero(lines):
                return False
        return True

    def is_shifted(self, other: "Glimpse", x: float, y: float) -> bool:
        return self.matches(other, np.array([[1, 0, x], [0, 1, y]], float))

    def stays_put_until(self, later: "Glimpse") -> bool:
        if self.is_shifted(later, 0, 0):
            return True
        shift = self.shift_to(later)
        drift = math.hypot(*shift) / SIDE / (later.seconds - self.seconds)
        return drift <= FASTEST_DRIFT and self.is_shifted(later, *shift)

    def is_shown_again(self, other: "Glimpse") -> bool:
        """Whether it is the same sheet, wherever and at whatever angle it is held."""
        if self.is_shifted(other, 0, 0) or self.is_shifted(other, *self.shift_to(other)):
            return True
        (points, marks), (other_points, other_marks) = self.features, other.features
        if min(len(points), len(other_points)) < 8:
            return False
        pairs = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(marks, other_marks)
        here = np.array([points[pair.queryIdx].pt for pair in pairs], np.float32)
        there = np.array([other_points[pair.trainIdx].pt for pair in pairs], np.float32)
        move, agreeing = cv2.estimateAffine2D(here, there) if len(pairs) >= 8 else (None, None)
        if move is None or agreeing is None or agreeing.sum() <= len(pairs) / 3:
            return False
        return bool(np.linalg.cond(move[:, :2]) < MOST_STRETCH) and self.matches(other, move)

    def is_blurred_view_of(self, other: "Glimpse") -> bool:
        """Whether the other would show the same, were it as far out of focus."""
        if self.sharpness >= BLURRED * other.sharpness:
            return False
        softened = (Glimpse(other.seconds, cv2.GaussianBlur(other.darkness, (0, 0), s)) for s in BLURS)
        return self.is_shown_again(min(softened, key=lambda view: abs(view.sharpness - self.sharpness)))


class Hold(NamedTuple):
    sharpest: Glimpse
    flaw: str | None


def holds(frames: Iterable[tuple[float, Pixels]]) -> Iterator[Hold]:
    """Each stretch in which the drawing stays put, and each long one in which it never does."""
    best: Glimpse | None = None
    last: Glimpse | None = None
    began = step = accounted = 0.0
    examined = np.zeros(0, np.uint8)

    def ending(best: Glimpse, last: Glimpse, end: float) -> Iterator[Hold]:
        nonlocal accounted
        # A frame stays on screen until the next, however long that is at a variable rate.
        if end - began > SHORTEST_HOLD + 1 / SAMPLES_A_SECOND:
            yield Hold(best, "blank" if best.is_blank else None)
        elif last.seconds > began and not best.is_blank:
            yield Hold(best, "held too briefly")
        elif end - accounted > LONGEST_CHANGE:
            yield Hold(best, f"moving for {LONGEST_CHANGE} s")
        else:
            return
        accounted = end

    for seconds, frame in frames:
        step = seconds - last.seconds if last else 0
        if last and cv2.norm(frame, examined, cv2.NORM_INF) <= UNCHANGED:
            last = copy(last)
            last.seconds = seconds
            continue
        glimpse, examined = Glimpse.of(seconds, frame), frame
        if best and last:
            # Either view will do, so that one noisy frame does not cut a hold in two.
            is_steady = best.is_shifted(glimpse, 0, 0) or (
                any(view.stays_put_until(glimpse) for view in dict.fromkeys((last, best)))
                and best.is_shown_again(glimpse)
            )
            if not is_steady:
                yield from ending(best, last, seconds)
                best, began = None, seconds
        last = glimpse
        best = glimpse if best is None or glimpse.sharpness > best.sharpness else best
    if best and last:
        # A video that is all one hold is kept however short it is.
        yield from ending(best, last, last.seconds + step if began else math.inf)


def earlier_view(glimpse: Glimpse, recent: Sequence[Glimpse]) -> Glimpse | None:
    distances = perceptual_hash.distances(glimpse.hash, [earlier.hash for earlier in recent])
    likeliest = [recent[at] for at in np.argsort(distances).tolist()]
    refocused = (
        other
        for other in [*likeliest[:3], *islice(reversed(recent), 1)]
        if glimpse.is_blurred_view_of(other) or other.is_blurred_view_of(glimpse)
    )
    return next(chain((other for other in likeliest if other.is_shown_again(glimpse)), refocused), None)


def choose(frames: Iterable[tuple[float, Pixels]]) -> tuple[list[float], dict[str, list[float]]]:
    """From small grey frames and their times: the times to keep, and those of dropped holds by reason."""
    kept: list[float] = []
    dropped: dict[str, list[float]] = defaultdict(list)
    recent: deque[Glimpse] = deque(maxlen=REMEMBERED)
    for glimpse, flaw in holds(frames):
        if flaw:
            dropped[flaw].append(glimpse.seconds)
            continue
        if earlier := earlier_view(glimpse, recent):
            is_better = earlier.sharpness < BLURRED * glimpse.sharpness
            is_blurred = is_better or glimpse.sharpness < BLURRED * earlier.sharpness
            reason = "blurred, and sharper elsewhere" if is_blurred else "shown before"
            dropped[reason].append((earlier if is_better else glimpse).seconds)
            if not is_better:
                continue
            kept.remove(earlier.seconds)
            recent.remove(earlier)
        kept.append(glimpse.seconds)
        recent.append(glimpse)
    return kept, dropped
