"""The rough outlines of an overlay's marks: their file, and the ink that each of them stands for."""

from dataclasses import dataclass
from pathlib import Path as File
from typing import Literal

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError
from scipy.spatial import KDTree

from mtriage.errors import SetupError
from mtriage.media.boxes import Box, Floats
from mtriage.media.ink import Pixels, pen_width
from mtriage.media.segments import Segments, as_xy, distance_to_chord, find_segments, lengths_of
from mtriage.pack.catalogue import Kind
from mtriage.pack.cutouts import shrunk
from mtriage.pack.graph import directions_of
from mtriage.synth.sheet import Mark, Sheet, box_of
from mtriage.synth.strokes import Path, lengths, path

Line = list[tuple[float, float]]


class Annotation(BaseModel):
    """One mark, in the picture's pixels. A task's id is "t" and the number of its line in the YOLO file."""

    model_config = ConfigDict(extra="allow")

    id: str
    kind: Kind | Literal["task"] = "task"
    label: str | None = None
    strokes: list[Line] = []
    box: Box | None = None
    axis: Line = []
    """The middle line of a word, in reading order. Its letters are `height` tall."""
    height: float = 0
    dashed: bool | None = None
    text: str | None = None
    side: str | None = None
    echelon: str | None = None
    stacked: bool | None = None
    table: bool | None = None


class Annotations(BaseModel):
    format: Literal[1]
    tasks: list[Annotation] = []
    marks: list[Annotation] = []


def read_annotations(file: File) -> Annotations:
    try:
        return Annotations.model_validate_json(file.read_bytes())
    except ValidationError as error:
        first = error.errors()[0]
        raise SetupError(f"{file}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error


def annotations_of(sheet: Sheet) -> Annotations:
    """The labels of a generated sheet, in the form that `read_annotations` reads."""

    def annotation(mark: Mark) -> Annotation:
        outlines = (
            cv2.approxPolyDP(as_xy(stroke).astype(np.float32), 1, False) for stroke in mark.strokes or []
        )
        strokes = [outline.reshape(-1, 2).round().tolist() for outline in outlines]
        fields = {
            "id": mark.id,
            "kind": mark.kind,
            "label": mark.label,
            "strokes": strokes,
            "dashed": mark.dashed,
        }
        return Annotation.model_validate(fields | mark.attributes)

    return Annotations(
        format=1, tasks=list(map(annotation, sheet.marks)), marks=list(map(annotation, sheet.others))
    )


def as_path(line: Line) -> Path:
    return path([complex(*point) for point in line])


def misfit(annotation: Annotation, segments: Segments) -> Floats:
    """How far each segment is from the annotation, shape (n,). Below 1 it may be a part of that mark."""
    points, pen = segments.pixels, segments.pen
    if annotation.axis:
        start, end = as_path(annotation.axis)[[0, -1]].astype(np.complex64)
        return np.asarray(distance_to_chord(points, start, end).max(axis=1) / (0.8 * annotation.height + pen))
    if annotation.box:
        low, high = np.array(annotation.box, np.float32).reshape(2, 2)
        outside = np.maximum(low - as_xy(points), as_xy(points) - high).max(axis=(1, 2))
        return np.asarray(np.maximum(outside / (1.5 * pen), 0.7))
    samples, tangents = [], []
    for stroke in map(as_path, annotation.strokes):
        travelled = lengths(stroke)
        samples.append(np.interp(np.arange(0, travelled[-1] + pen, pen / 2), travelled, stroke))
        tangents.append(np.exp(2j * np.angle(np.gradient(samples[-1]))))
    if not samples:
        return np.full(len(points), np.inf, np.float32)
    size = max(np.ptp(as_xy(np.concatenate(samples)), axis=0))
    tolerance = (1.3 if annotation.kind == "task" else 2) * pen + 0.007 * size
    gaps, nearest = KDTree(as_xy(np.concatenate(samples))).query(
        as_xy(points), distance_upper_bound=4 * tolerance
    )
    # A segment that only crosses the outline is close to it, but runs another way.
    agreement = (
        np.append(np.concatenate(tangents), 0)[nearest] * directions_of(points)[:, None].conj() ** 2
    ).real
    across = (1 - agreement.max(axis=1)) / 2 * (lengths_of(segments.points) / 3).clip(0, 1)
    return np.asarray(np.sort(gaps, axis=1)[:, -2] / tolerance + 0.7 * across)


def snap(annotations: list[Annotation], segments: Segments) -> list[Mark]:
    """The marks, with the segments that fit them best as their strokes. Tasks have the first claim."""
    if not annotations:
        return []
    misfits = np.array([misfit(annotation, segments) for annotation in annotations])
    claims = np.where(misfits < 1, misfits + [[0.5 * (one.kind != "task")] for one in annotations], np.inf)
    owners = np.where(np.isfinite(claims.min(axis=0)), claims.argmin(axis=0), -1)
    return [
        Mark(one.label or one.kind, box_of(strokes), strokes, dashed=one.dashed, kind=one.kind, id=one.id)
        for index, one in enumerate(annotations)
        if (strokes := list(segments.pixels[owners == index].astype(np.complex128)))
    ]


@dataclass
class AnnotatedPage:
    """An overlay at the scale that words and units are cut from. An annotation times `scale` fits it."""

    ink: Pixels
    pen: float
    scale: float
    marks: list[tuple[Annotation, Path]]
    """Each with its own segments, of shape (n, points)."""

    @classmethod
    def of(cls, coverage: Pixels, annotations: Annotations) -> "AnnotatedPage":
        pen, listed = pen_width(coverage), {one.id: one for one in (*annotations.tasks, *annotations.marks)}
        (page, scale), segments = shrunk(coverage, pen), find_segments(coverage, pen)
        snapped = snap(list(listed.values()), segments) if segments else []
        return cls(page, pen * scale, scale, [(listed[m.id], np.array(m.strokes) * scale) for m in snapped])
