"""What a selector yields, and what an analyser is given."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mtriage.errors import InputError
from mtriage.media import boxes, polylines
from mtriage.media.boxes import Box, Floats, Matrix
from mtriage.media.ink import Pixels
from mtriage.model.marks import DETECTION, Detection, is_weak, kind_of
from mtriage.model.placement import Placement
from mtriage.model.state import State


class Sampling(NamedTuple):
    """Which frames of a video become elements. By default, one for each sheet that is held still."""

    rate: float | None = None
    """Frames to take from each second."""
    every: int | None = None
    """Take every nth frame."""


@dataclass(slots=True)
class SourceFile:
    """A file that a selector has found."""

    path: Path
    """Where it is on this machine."""
    source: str
    """Its name in the results: the path from the selector's source, with forward slashes."""
    provenance: dict[str, Any] = field(default_factory=dict)
    """JSON facts for the results. `captured`, an ISO time, also orders them."""
    problem: str | None = None
    """Why it cannot be read. It is then listed as failed."""
    companion: str | None = None
    """Why it is only to be kept, and not read. It is then listed as skipped."""
    group: str | None = None
    """Files with the same group are compared and summed up together. By default, the selector's."""


@dataclass(slots=True)
class Place:
    """Where an element's content is."""

    id: str
    source: str
    path: Path
    sampling: Sampling = field(default_factory=Sampling)
    page: int | None = None
    time: float | None = None
    number: int | None = None
    provenance: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class View:
    """The picture as the chain has it so far, and the matrix from source pixels to its own."""

    image: Pixels
    original: Pixels
    transform: Matrix


class Element:
    """One thing to analyse, with what earlier steps found."""

    def __init__(self, place: Place, state: State, view: View | None) -> None:
        self._place, self._state, self._view = place, state, view
        self.page: int | None = place.page
        """Its page, from 1, if its file has pages."""
        self.time: float | None = place.time
        """Seconds from the start, if it is a frame of a video."""
        self.number: int | None = place.number
        """Its place among the pages or chosen frames of its file, from 1."""
        self.width: int = state.get("width", 0)
        """The source's width in pixels, or 0 if it has not been decoded."""
        self.height: int = state.get("height", 0)
        """The source's height in pixels, or 0 if it has not been decoded."""
        self.used: Literal["", "name", "provenance"] = ""
        """What the step has looked at beside the content, and what its findings therefore depend on."""

    @property
    def id(self) -> str:
        """Its id in the results, such as day1/scan.pdf#2."""
        return self._named().id

    @property
    def source(self) -> str:
        """Its file's path from the selector's source."""
        return self._named().source

    @property
    def path(self) -> Path:
        """Where its file is on this machine."""
        return self._named().path

    @property
    def provenance(self) -> dict[str, Any]:
        """The selector's facts about the file."""
        self.used = "provenance"
        return copy.deepcopy(self._place.provenance)

    @property
    def image(self) -> Pixels:
        """The picture as the last step left it: read-only, grey (h, w) or RGB (h, w, 3)."""
        return self._seen().image

    @property
    def original(self) -> Pixels:
        """The picture as it was decoded."""
        return self._seen().original

    @cached_property
    def candidates(self) -> list[Detection]:
        """Every detection so far, weak ones too."""
        stored = self._state.get("marks", [])
        return [Detection.model_validate(mark) for mark in stored if kind_of(mark) == DETECTION]

    @property
    def detections(self) -> list[Detection]:
        """Earlier steps' marks that have no kind of their own."""
        return [candidate for candidate in self.candidates if not candidate.weak]

    @cached_property
    def marks(self) -> list[Detection]:
        """Earlier steps' marks of every other kind, less the weak ones."""
        stored = (mark for mark in self._state.get("marks", []) if not is_weak(mark))
        return [Detection.model_validate(mark) for mark in stored if kind_of(mark) != DETECTION]

    @cached_property
    def by_id(self) -> dict[str, Detection]:
        """The detections and the marks, for following links."""
        return {mark.id: mark for mark in (*self.detections, *self.marks)}

    @property
    def placement(self) -> Placement | None:
        """Where an earlier step has put the picture on the ground."""
        return Placement.model_validate(self._state["placement"]) if "placement" in self._state else None

    @cached_property
    def data(self) -> dict[str, dict[str, Any]]:
        """Earlier steps' own values, by step name."""
        return dict(copy.deepcopy(self._state.get("data", {})))

    def to_source(self, box: Box) -> Box:
        """A box on `image`, in the source's whole pixels."""
        moved = boxes.transformed(box, np.linalg.inv(self._seen().transform))
        left, top, right, bottom = np.clip(moved, 0, (self.width, self.height) * 2).round().tolist()
        return left, top, right, bottom

    def to_image(self, box: Box) -> Box:
        """A box in the source's pixels, on `image`."""
        return boxes.transformed(box, self._seen().transform)

    def strokes_to_source(self, strokes: Iterable[ArrayLike]) -> list[list[polylines.Point]]:
        """Polylines on `image`, each of shape (points, 2), joined and simplified for `Detection.strokes`."""
        back, size = np.linalg.inv(self._seen().transform), (self.width, self.height)
        return polylines.compact(polylines.all_transformed(strokes, back, size))

    def strokes_to_image(self, strokes: Iterable[ArrayLike]) -> list[Floats]:
        """Polylines in the source's pixels, on `image`. Each has the shape (points, 2)."""
        return [polylines.transformed(stroke, self._seen().transform) for stroke in strokes]

    def direction_in_source(self, at: tuple[float, float], step: tuple[float, float]) -> tuple[float, float]:
        """An x, y direction at a point of `image`, as it runs in the source."""
        nudge = np.divide(step, np.hypot(*step) + 1e-9)
        x, y, scale = np.linalg.solve(self._seen().transform, np.transpose([(*at, 1), (*(nudge + at), 1)]))
        return float(np.diff(x / scale)[0]), float(np.diff(y / scale)[0])

    def contents(self) -> tuple[Place, State, View | None]:
        """What makes this element again in another process."""
        return self._place, self._state, self._view

    def _named(self) -> Place:
        self.used = self.used or "name"
        return self._place

    def _seen(self) -> View:
        if self._view is None:
            raise InputError('an analyser that looks at the picture must list "image" in its `needs`')
        return self._view
