"""What an analyser gives back: JSON plus arrays, so that it can cross into another process."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import from_json, to_json

from mtriage.errors import InputError, Skip
from mtriage.media.boxes import Box


def plain(value: Any) -> Any:
    """The value as JSON holds it: arrays become lists, and NaN becomes null."""

    def from_array(item: object) -> object:
        if isinstance(item, np.ndarray | np.generic):
            return item.tolist()
        raise ValueError(f"a {type(item).__name__} cannot be stored as JSON")

    return from_json(to_json(value, fallback=from_array, inf_nan_mode="null"))


def file_name(name: str) -> str:
    if name in ("", ".", "..") or any(character in name for character in "/\\\0"):
        raise ValueError(f"{name!r} is not a plain file name")
    return name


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


Data = Annotated[dict[str, Any], BeforeValidator(plain)]
Files = dict[Annotated[str, AfterValidator(file_name)], bytes]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, arbitrary_types_allowed=True, allow_inf_nan=False)


class Detection(Model):
    """Something found. Boxes are left, top, right, bottom, in the source image as a viewer shows it."""

    label: str
    score: float = Field(ge=0, le=1)
    box: Box
    letter: str | None = None
    letter_box: Box | None = None
    uncertain: bool = False
    corrected: bool = False
    """Whether a person has confirmed it, or put it there."""
    heading: float | None = None
    """Degrees clockwise from the top of the sheet."""
    dashed: bool | None = None
    meaning: str | None = None
    alternative: str | None = None
    """Another label that it may well be."""
    cutoff: float = 0
    """With a score below this it is a weak candidate: later steps see it, and output leaves it out."""
    evidence: Data = {}
    pack: str | None = None
    """The folder of the model pack that the evidence belongs to; empty for the one that ships."""

    @model_validator(mode="after")
    def has_its_edges_in_order(self) -> Self:
        if self.box[0] > self.box[2] or self.box[1] > self.box[3]:
            raise ValueError(f"a box is left, top, right, bottom, which {self.box} is not")
        return self

    @property
    def weak(self) -> bool:
        return self.score < self.cutoff


class Sentence(Model):
    text: str
    detection: int | None = None
    """The index in `element.detections` of what the sentence is about."""


class Findings(Model):
    """What one step adds to one element."""

    image: Annotated[np.ndarray, AfterValidator(picture)] | None = None
    """Later steps get this in place of `element.image`."""
    transform: Annotated[np.ndarray, AfterValidator(matrix)] | None = None
    """The 3x3 matrix from `element.image` to `image`. Without it, one is the other resized."""
    detections: list[Detection] = []
    replace: bool = False
    """Whether `detections` take the place of all earlier candidates, or join them."""
    summary: list[Sentence] = []
    data: Data = {}
    files: Files = {}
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
