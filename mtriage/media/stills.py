"""Picks one sharp frame for each sheet that is held still in front of a camera."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import cv2
import numpy as np

from mtriage.media import ink, likeness
from mtriage.media.ink import Pixels

SIDE = 640
SAMPLES_A_SECOND = 8
SHORTEST_HOLD = 0.35
FASTEST_DRIFT = 0.15
"""Frame widths a second. A sheet that moves faster is not being held."""
BLURRED = 0.6
"""A hold is out of focus if its sharpness is below this share of the sharpest hold's."""
REMEMBERED = 100

Frame = TypeVar("Frame")


def sampled(frames: Iterable[tuple[float, Frame]]) -> Iterator[tuple[float, Frame]]:
    due = -1.0
    for seconds, frame in frames:
        if seconds >= due:
            due = seconds + 0.95 / SAMPLES_A_SECOND
            yield seconds, frame


@dataclass
class Glimpse:
    """A small frame, as the darkness of each pixel against the paper."""

    seconds: float
    darkness: Pixels

    @cached_property
    def sharpness(self) -> float:
        """Fine detail against coarse, which depends on focus and hardly on what is drawn."""
        fine, middle, coarse = (
            cv2.GaussianBlur(self.darkness.astype(np.float32), (0, 0), s) for s in (0.7, 1.5, 4)
        )
        near = cv2.dilate(self.lines, np.ones((5, 5), np.uint8))
        return float(
            cv2.norm(fine, middle, cv2.NORM_L2, near) / (cv2.norm(middle, coarse, cv2.NORM_L2, near) + 1e-6)
        )

    @cached_property
    def features(self) -> tuple[Any, Any]:
        return cv2.ORB.create(400, edgeThreshold=15).detectAndCompute(self.darkness, None)

    @cached_property
    def hash(self) -> int:
        return likeness.hash_of(self.darkness)

    @cached_property
    def level(self) -> float:
        """The darkness of plain ink."""
        return max(30, 0.45 * float(cv2.blur(self.darkness, (2, 2)).max()))

    def darker_than(self, level: float) -> Pixels:
        return cv2.threshold(self.darkness, level, 1, cv2.THRESH_BINARY)[1]

    @cached_property
    def lines(self) -> Pixels:
        return self.darker_than(self.level)

    @cached_property
    def near_lines(self) -> Pixels:
        """Around even faint ones."""
        return cv2.dilate(self.darker_than(self.level / 2.2), np.ones((7, 7), np.uint8))

    def shift_to(self, other: "Glimpse") -> tuple[float, float]:
        (x, y), _ = cv2.phaseCorrelate(
            *(ink.resize(g.darkness, 0.5).astype(np.float32) for g in (self, other))
        )
        return 2 * x, 2 * y

    def matches(self, other: "Glimpse", move: Any) -> bool:
        """Whether, once moved onto each other, neither has a stroke that the other lacks."""
        for one, another, flag in ((self, other, 0), (other, self, cv2.WARP_INVERSE_MAP)):
            near, lines = one.near_lines, another.lines
            covered = cv2.warpAffine(near, move, near.shape[::-1], flags=flag, borderValue=(1,))
            if cv2.countNonZero(cv2.subtract(lines, covered)) > min(30, 0.2 * cv2.countNonZero(lines)):
                return False
        return True

    def is_shifted(self, other: "Glimpse", x: float, y: float) -> bool:
        return self.matches(other, np.array([[1, 0, x], [0, 1, y]], float))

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
        return (
            move is not None
            and agreeing is not None
            and agreeing.sum() > len(pairs) / 3
            and self.matches(other, move)
        )


def holds(frames: Iterable[tuple[float, Pixels]]) -> Iterator[Glimpse]:
    """The sharpest frame of each stretch in which the drawing stays put."""
    best: Glimpse | None = None
    last: Glimpse | None = None
    began, first = 0.0, True
    for seconds, frame in frames:
        glimpse = Glimpse(seconds, 255 - ink.lightness(frame))
        if best and last:
            shift = last.shift_to(glimpse)
            drift = np.hypot(*shift) / SIDE / (seconds - last.seconds)
            if drift > FASTEST_DRIFT or not (
                last.is_shifted(glimpse, *shift) and best.is_shown_again(glimpse)
            ):
                # A frame stays on screen until the next, however long that is at a variable rate.
                if seconds - began > SHORTEST_HOLD + 1 / SAMPLES_A_SECOND:
                    yield best
                best, began, first = None, seconds, False
        last = glimpse
        best = glimpse if best is None or glimpse.sharpness > best.sharpness else best
    if best and last and (first or last.seconds - began >= SHORTEST_HOLD):
        yield best


def choose(frames: Iterable[tuple[float, Pixels]]) -> list[float]:
    """The times of the frames to keep, from small grey frames and their times."""
    kept: dict[float, float] = {}
    recent: deque[Glimpse] = deque(maxlen=REMEMBERED)
    for hold in holds(frames):
        if cv2.countNonZero(hold.lines) < 20:
            continue
        likeliest = np.argsort(likeness.distances(hold.hash, [earlier.hash for earlier in recent])).tolist()
        place = next((at for at in likeliest if recent[at].is_shown_again(hold)), None)
        if place is not None:
            if hold.sharpness < 1.15 * recent[place].sharpness:
                continue
            del kept[recent[place].seconds], recent[place]
        kept[hold.seconds] = hold.sharpness
        recent.append(hold)
    sharpest = max(kept.values(), default=0)
    return [seconds for seconds, sharpness in kept.items() if sharpness >= BLURRED * sharpest]
