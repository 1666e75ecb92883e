"""A placed overlay's marks as features, in degrees of longitude and latitude."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np

from mtriage.archive.archive import Entry
from mtriage.model.ground import Ground, Point, lines_of
from mtriage.model.labels import LabelSet
from mtriage.model.marks import DETECTION, MarkRecord, attributes_of, kind_of
from mtriage.model.results import Result, all_marks
from mtriage.model.squares import square_named
from mtriage.plans.gis.codes import codes_of
from mtriage.plans.records import on_the_ground, position_of, side_of, title_of

Shape = Literal["Point", "MultiLineString", "Polygon"]
AS_POINTS = "unit", "point"


class Feature(NamedTuple):
    shape: Shape
    parts: list[list[Point]]
    """One list of one point; the lines; or the ring, which is closed and runs anticlockwise."""
    properties: dict[str, Any]


def degrees_of(points: list[Point], ground: Ground) -> list[Point]:
    assert ground.square
    return square_named(ground.square).degrees([ground.at(point) for point in points])


def outline_of(lines: list[list[Point]]) -> list[Point]:
    """The outer edge of an area's ink, with its gaps closed. Ink that encloses nothing gives its hull."""
    points = np.concatenate(lines).astype(np.float32)
    hull = cv2.convexHull(points).reshape(-1, 2)
    low, scale = points.min(axis=0), 200 / max(np.ptp(points, axis=0).max(), 1)
    for pen in (3, 13, 31):
        canvas = np.zeros((264, 264), np.uint8)
        drawn = [((np.array(line) - low) * scale + 32).round().astype(np.int32) for line in lines]
        cv2.polylines(canvas, drawn, False, 1, pen)
        cv2.drawContours(
            canvas, cv2.findContours(canvas, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], -1, 1, -1
        )
        inner = cv2.erode(canvas, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (pen + 2, pen + 2)))
        for contour in cv2.findContours(inner, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
            if cv2.contourArea(contour) > 0.5 * cv2.contourArea(hull) * scale**2 > 0:
                ring = (cv2.approxPolyDP(contour, 1, True).reshape(-1, 2) - 32) / scale + low
                return [(x, y) for x, y in ring.tolist()]
    return [(x, y) for x, y in hull.tolist()]


def geometry_of(mark: MarkRecord, ground: Ground) -> tuple[Shape, list[list[Point]]]:
    if kind_of(mark) in AS_POINTS:
        return "Point", [degrees_of([position_of(mark)], ground)]
    lines = lines_of(mark)
    if (kind_of(mark) == "area" or "strokes" not in mark) and len(ring := outline_of(lines)) > 2:
        on_ground = np.array([ground.at(point) for point in ring], np.float32)
        ring = ring if cv2.contourArea(on_ground, oriented=True) > 0 else ring[::-1]
        return "Polygon", [degrees_of([*ring, ring[0]], ground)]
    degrees = iter(degrees_of([point for line in lines for point in line], ground))
    return "MultiLineString", [[next(degrees) for _ in line] for line in lines]


def features_of(result: Result, ground: Ground, labels: LabelSet) -> Iterator[Feature]:
    """Every value is plain, since a GIS's table holds no lists. A link is ids, with commas between them."""
    marks = {mark["id"]: mark for mark in all_marks(result)}
    codes = codes_of(next((mark["pack"] for mark in marks.values() if mark.get("pack")), ""))
    said = {one["marks"][0]: one["text"] for one in result.get("summary", ()) if one.get("marks")}
    for mark in on_the_ground(result):
        kind, side = kind_of(mark), side_of(mark, result)
        own = {name: value for name, value in attributes_of(mark).items() if not isinstance(value, list)}
        for name, ids in labels.links_of(mark).items():
            own[name] = ",".join(ids)
            own[f"{name}_title"] = "; ".join(title_of(marks[one], result) for one in ids if one in marks)
        properties = own | {
            "overlay": result["id"],
            "mark": mark["id"],
            "kind": labels.kind(kind).noun or kind if kind == DETECTION else kind,
            "label": mark["label"],
            "title": title_of(mark, result),
            "side": side,
            "sidc": codes.code_of(mark, side),
            "score": mark["score"],
            **{flag: bool(mark.get(flag)) for flag in ("uncertain", "corrected", "dashed")},
            "grid_reference": ground.reference(position_of(mark)),
            "error": result["placement"].get("error"),
            "sentence": said.get(mark["id"]),
        }
        yield Feature(*geometry_of(mark, ground), properties)


def obstacle_to(result: Result) -> str | None:
    """Why it cannot be put on the earth."""
    if result["status"] != "ok":
        return f"it was not read: {result['reason']}"
    if (placement := result.get("placement")) is None:
        return "it is not placed; add the step `place` to the config"
    if "matrix" not in placement:
        return f"it is not placed: {placement['reason']}"
    if not (square := placement.get("square")):
        return "its 100 km square is not known; run again with, for one, --set place.square=35VME"
    try:
        square_named(square)
    except ValueError as error:
        return str(error)
    return None


def on_the_earth(entries: Iterable[Entry], problems: list[str]) -> Iterator[tuple[Entry, Ground]]:
    """The overlays that are placed in a known square. The others are added to `problems`."""
    for entry in entries:
        if obstacle := obstacle_to(entry.result):
            problems.append(f"{entry.result['id']}: {obstacle}")
        elif ground := Ground.of(entry.result["placement"]):
            yield entry, ground
