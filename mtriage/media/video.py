"""Lists and decodes the frames of a video, by their real timestamps."""

import math
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from itertools import chain, islice
from typing import IO

import av
import cv2
import numpy as np

from mtriage.errors import DamagedError, InputError, Skip
from mtriage.media import stills
from mtriage.media.formats import Part, Picture, check_size, some
from mtriage.media.handles import Readable, ReopeningFile, version_of
from mtriage.media.ink import Pixels

NEAR_SECONDS = 2
"""A frame this close ahead is reached sooner by decoding on than by seeking. So is any that is closer than
a seek has been seen to fall short."""


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise DamagedError(f"the video is truncated or damaged: {error.strerror}") from error


def open_media(file: IO[bytes] | ReopeningFile) -> av.container.InputContainer:
    """With no protocol allowed, a playlist cannot make FFmpeg open other files or addresses."""
    return av.open(file, "r", options={"protocol_whitelist": "none"})


def as_shown(pixels: Pixels, frame: av.VideoFrame) -> Pixels:
    """Turned and mirrored as the frame's display matrix says."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return pixels
    # A stored point (x, y) is shown at (ax + cy, bx + dy).
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    if abs(b) > abs(a):
        pixels, a, d = pixels.swapaxes(0, 1), c, b
    return pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]


class Clip:
    def __init__(self, file: ReopeningFile) -> None:
        self.container = open_media(file)
        if not self.container.streams.video:
            raise Skip("it has sound but no pictures")
        self.stream = self.container.streams.video[0]
        self.codec = self.stream.codec_context
        self.codec.thread_type, self.codec.thread_count = "AUTO", cv2.getNumThreads()
        self.pixels = check_size(self.codec.width, self.codec.height)
        self.frames = self.decode()
        self.position = -1.0
        self.near: float = NEAR_SECONDS

    def seconds(self, ticks: int) -> float:
        return float(ticks * (self.stream.time_base or 0))

    def decode(self) -> Iterator[tuple[float, av.VideoFrame]]:
        for frame in self.container.decode(self.stream):
            self.position = round(
                self.seconds((frame.pts or frame.dts or 0) - (self.stream.start_time or 0)), 3
            )
            yield self.position, frame

    def whole(self, progress: Callable[[], None]) -> Iterator[tuple[float, av.VideoFrame]]:
        """Every frame. FFmpeg ends quietly where a file is cut short, so check that it was not."""
        count = 0
        for seconds, frame in self.frames:
            progress()
            count += 1
            yield seconds, frame
        promised = self.seconds(self.stream.duration or 0)
        if not count or (count < 0.9 * self.stream.frames and self.position < 0.9 * promised - 0.5):
            raise DamagedError(
                f"the video is truncated: it stops at {max(self.position, 0):.1f} s of {promised:.1f} s"
            )

    def small_frames(self, progress: Callable[[], None]) -> Iterator[tuple[float, Pixels]]:
        """A few grey frames of each second, as they are stored, for choosing among them."""
        scale = min(1, stills.SIDE / max(self.codec.width, self.codec.height))
        width, height = round(self.codec.width * scale), round(self.codec.height * scale)
        for seconds, frame in stills.sampled(self.whole(progress)):
            small = frame.to_ndarray(width=width, height=height, format="gray", interpolation="AREA")
            yield seconds, np.asarray(small)

    def frame_at(self, seconds: float) -> av.VideoFrame:
        # Some formats seek past the place that was asked for, so try from further back.
        near = 0 < seconds - self.position < self.near
        for back in [None] * near + [0, NEAR_SECONDS, 10 * NEAR_SECONDS, seconds + 1]:
            if back is not None:
                ticks = round((seconds - back) / self.seconds(1)) + (self.stream.start_time or 0)
                self.container.seek(max(ticks, 0), stream=self.stream)
                frames = self.decode()
                landed = list(islice(frames, 1))
                self.frames = chain(landed, frames)
                if landed and not back:
                    self.near = max(self.near, seconds - landed[0][0])
            time, frame = next((found for found in self.frames if found[0] >= seconds), (None, None))
            if frame and time == seconds:
                return frame
        raise InputError(f"the video has no readable frame at {seconds} s")


@contextmanager
def opened(path: Readable) -> Iterator[Clip]:
    with explained(), ReopeningFile(path) as file:
        clip = Clip(file)
        with clip.container:
            yield clip


def at_rate(times: Iterator[float], rate: float) -> Iterator[float]:
    """The first frame of each interval."""
    last = -1
    for seconds in times:
        if (interval := math.floor((seconds + 0.001) * rate)) > last:
            last = interval
            yield seconds


def list_parts(
    path: Readable,
    rate: float | None,
    every: int | None,
    progress: Callable[[], None],
    left_out: Callable[[str], None],
) -> list[Part]:
    with opened(path) as clip:
        if rate:
            times = list(at_rate((seconds for seconds, _ in clip.whole(progress)), rate))
        elif every:
            times = [seconds for seconds, _ in islice(clip.whole(progress), 0, None, every)]
        else:
            times, dropped = stills.choose(clip.small_frames(progress))
            for reason, moments in dropped.items():
                named = some([f"{seconds:.1f} s" for seconds in sorted(moments)])
                left_out(f"{len(moments):,} dropped as {reason} (at {named})")
    if not times:
        raise Skip("no drawn sheet is held still in this video; set `rate` or `every` to take frames anyway")
    return [Part(clip.pixels, None, seconds) for seconds in dict.fromkeys(times)]


@lru_cache(maxsize=1)
def remembered(path: Readable, version: object) -> tuple[ReopeningFile, Clip]:
    """The decoder is kept, because a worker's next element is mostly a later frame of the same video."""
    with ReopeningFile(path) as file:
        return file, Clip(file)


def read(path: Readable, seconds: float) -> Picture:
    with explained():
        file, clip = remembered(path, version_of(path))
        with file:
            frame = clip.frame_at(seconds)
        width = round(frame.width * (clip.stream.sample_aspect_ratio or 1))
        pixels = as_shown(frame.to_ndarray(width=width, format="rgb24"), frame)
    return Picture(np.ascontiguousarray(pixels, np.uint8), pixels.shape[1], pixels.shape[0])


def capture_time(path: Readable) -> datetime | None:
    """In local time, as a camera's clock gives it for photos."""
    try:
        with opened(path) as clip:
            recorded = datetime.fromisoformat(clip.container.metadata["creation_time"])
        return recorded.astimezone().replace(tzinfo=None)
    except (Skip, InputError, KeyError, ValueError):
        return None
