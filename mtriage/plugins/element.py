"""What a selector yields, and what an analyser is given."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mtriage.errors import InputError
from mtriage.media import boxes
from mtriage.media.boxes import Box, Matrix
from mtriage.media.ink import Pixels
from mtriage.plugins.detection import Detection


class Sampling(NamedTuple):
    """Which frames of a video become elements. By default, one for each sheet that is held still."""

    rate: float | None = None
    every: int | None = None


@dataclass(slots=True)
class SourceFile:
    path: Path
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


@dataclass(slots=True)
class View:
    """The picture as the chain has it so far, and the matrix from source pixels to its own."""

    image: Pixels
    original: Pixels
    transform: Matrix


class Element:
    """One thing to analyse, with what earlier steps found."""

    def __init__(self, place: Place, state: Mapping[str, Any], view: View | None) -> None:
        self._place, self._state, self._view = place, state, view
        self.page, self.time = place.page, place.time
        self.number = place.number
        """Its place among the pages or chosen frames of its file, from 1."""
        self.width: int = state.get("width", 0)
        self.height: int = state.get("height", 0)
        self.named = False
        """Whether the step looked at the element's name. Equal files then do not share its findings."""

    @property
    def id(self) -> str:
        return self._named().id

    @property
    def source(self) -> str:
        return self._named().source

    @property
    def path(self) -> Path:
        return self._named().path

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
        return [Detection(**found) for found in self._state.get("detections", [])]

    @property
    def detections(self) -> list[Detection]:
        return [candidate for candidate in self.candidates if not candidate.weak]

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

    def direction_in_source(self, at: tuple[float, float], step: tuple[float, float]) -> tuple[float, float]:
        """An x, y direction at a point of `image`, as it runs in the source."""
        nudge = np.divide(step, np.hypot(*step) + 1e-9)
        x, y, scale = np.linalg.solve(self._seen().transform, np.transpose([(*at, 1), (*(nudge + at), 1)]))
        return float(np.diff(x / scale)[0]), float(np.diff(y / scale)[0])

    def contents(self) -> tuple[Place, Mapping[str, Any], View | None]:
        """What makes this element again in another process."""
        return self._place, self._state, self._view

    def _named(self) -> Place:
        self.named = True
        return self._place

    def _seen(self) -> View:
        if self._view is None:
            raise InputError('an analyser that looks at the picture must list "image" in its `needs`')
        return self._view
