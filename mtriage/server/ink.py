"""What review needs of a picture's pixels: the picture itself, its strokes, and guesses at some of them."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mtriage.errors import InputError
from mtriage.files import digest_of
from mtriage.media import decode, ink, polylines, raster
from mtriage.media.ink import Pixels
from mtriage.media.segments import find_segments
from mtriage.model.correcting import iou
from mtriage.model.marks import MarkRecord, Stroke, kind_of
from mtriage.store.rows import Stored

LONGEST_SIDE = 8192
"""Phones' browsers show no larger picture."""
MOST_SUGGESTIONS = 6


@lru_cache(maxsize=2)
def decoded(path: Path, content: str, page: int | None, time: float | None) -> Pixels:
    if digest_of(path) != content[:64]:
        raise InputError("the file has changed since it was read; run again first")
    return decode.read_part(path, page, time).pixels


def pixels_of(stored: Stored) -> Pixels:
    return decoded(
        stored.path, stored.result["content"], stored.result.get("page"), stored.result.get("time")
    )


def scan_of(stored: Stored) -> bytes:
    return decode.encode(raster.fit(pixels_of(stored), LONGEST_SIDE), "jpg")


def strokes_of(stored: Stored, folder: Path) -> list[list[polylines.Point]]:
    """All the ink, cut at its junctions. The preview serves where the file has gone or changed."""
    try:
        pixels = pixels_of(stored)
    except (InputError, OSError):
        pixels = decode.read_part(folder / stored.result["preview"]).pixels
    coverage = ink.coverage(pixels)
    segments = find_segments(coverage, ink.pen_width(coverage)) if coverage.any() else None
    if segments is None:
        return []
    points = segments.pixels * (stored.result["width"] / coverage.shape[1])
    return polylines.compact(np.stack([points.real, points.imag], axis=-1), at_junctions=False)


def suggestions(
    stored: Stored, strokes: list[Stroke], read: Callable[[bytes], list[MarkRecord]]
) -> list[dict[str, Any]]:
    """Kinds and labels, best first: what the chain reads in these strokes alone, and what it nearly found."""
    side = max(size := (stored.result["width"], stored.result["height"]))
    scale = min(1, LONGEST_SIDE / side)
    page = np.full([max(round(length * scale), 1) for length in size[::-1]], 255, np.uint8)
    lines = [(np.array(stroke).clip(0, side) * scale).round().astype(np.int32) for stroke in strokes]
    cv2.polylines(page, lines, False, 0, max(round(side * scale / 800), 2))
    box = np.array([*np.vstack(lines).min(axis=0), *np.vstack(lines).max(axis=0)])
    votes: Counter[tuple[str, str]] = Counter()
    for marks, edges in ((read(decode.encode(page, "png")), box), (stored.weak, box / scale)):
        for mark in marks:
            weight = iou(mark["box"], edges.tolist()) * (mark["score"] + 0.05)
            for label, share in ((mark["label"], 1), (mark.get("alternative"), 0.5)):
                if label:
                    votes[kind_of(mark), label] += round(1000 * weight * share)
    return [{"kind": kind, "label": label} for (kind, label), _ in (+votes).most_common(MOST_SUGGESTIONS)]
