"""What an analyser gives back: JSON plus arrays, so that it can cross into another process."""

from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator

from mtriage.errors import InputError, Skip
from mtriage.files import file_name
from mtriage.model.marks import Detection
from mtriage.model.placement import Placement
from mtriage.model.values import Data, Model


def picture(image: np.ndarray) -> np.ndarray:
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)) or not image.size:
        raise ValueError(
            f"expected uint8 of shape (h, w) or (h, w, 3), got {image.dtype} of shape {image.shape}"
        )
    return image


def matrix(transform: np.ndarray) -> np.ndarray:
    if transform.shape != (3, 3) or not np.isfinite(transform).all() or not np.linalg.det(transform):
        raise ValueError("expected an invertible matrix of shape (3, 3)")
    return transform


Files = dict[Annotated[str, AfterValidator(file_name)], bytes]


class Sentence(Model):
    """A sentence of a summary."""

    text: str
    """Plain text."""
    marks: list[str] = []
    """The ids of the marks that it is about, its subject first."""
    detection: int | None = None
    """The index in `element.detections` of its subject, as another way to name that."""


class Findings(Model):
    """What one step adds to one element."""

    image: Annotated[np.ndarray, AfterValidator(picture)] | None = None
    """Later steps get this in place of `element.image`."""
    transform: Annotated[np.ndarray, AfterValidator(matrix)] | None = None
    """The 3x3 matrix from `element.image` to `image`. Without it, one is the other resized."""
    detections: list[Detection] = []
    """What it has found."""
    replace: bool = False
    """Whether `detections` take the place of all earlier candidates, or join them."""
    marks: list[Detection] = []
    """What it has found of the kinds that it declares. They join the earlier ones."""
    updates: dict[str, Data] = {}
    """By an earlier mark's id, new values for some of its fields, attributes and links."""
    removes: list[str] = []
    """The ids of earlier marks that are to go."""
    placement: Placement | None = None
    """Where the picture lies on the ground."""
    summary: list[Sentence] = []
    """Sentences for the report."""
    data: Data = {}
    """Its own values, as JSON. NumPy numbers and arrays are converted."""
    files: Files = {}
    """Files for its own folder, as names and contents."""
    copies_file: bool = False
    """Whether the element's own file is copied among the step's files."""
    children: Files = {}
    """Files that go through the rest of the chain as elements, in place of this one."""


Verdict = Skip | dict[str, Any] | None
"""What comparing a group says of one element: drop it, add to the step's data, or nothing."""


def as_findings(returned: object) -> Findings:
    if returned is not None and not isinstance(returned, Findings):
        raise InputError(
            f"analyse must return mtriage.Findings or None, and returned a {type(returned).__name__}"
        )
    return returned or Findings()
