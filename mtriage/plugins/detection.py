"""The one Detection type. It imports no numpy, so that a search of corrected results starts quickly."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import from_json, to_json

from mtriage.plugins.text import all_readable

Edges = tuple[float, float, float, float]


def plain(value: Any) -> Any:
    """The value as JSON holds it: arrays become lists, and NaN becomes null."""

    def from_array(item: object) -> object:
        if hasattr(item, "tolist"):
            return all_readable(item.tolist())
        raise ValueError(f"a {type(item).__name__} cannot be stored as JSON")

    return from_json(to_json(all_readable(value), fallback=from_array, inf_nan_mode="null"))


Data = Annotated[dict[str, Any], BeforeValidator(plain)]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, arbitrary_types_allowed=True, allow_inf_nan=False)


class Detection(Model):
    """Something found. Boxes are left, top, right, bottom, in the source image as a viewer shows it."""

    label: str
    score: float = Field(ge=0, le=1)
    box: Edges
    letter: str | None = None
    letter_box: Edges | None = None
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


def public(found: dict[str, Any]) -> dict[str, Any]:
    """A stored detection as the outputs show it."""
    shown = {
        "label": found["label"],
        "score": found["score"],
        "box": None,
        "letter": None,
        "uncertain": False,
    }
    shown |= {key: value for key, value in found.items() if key != "cutoff"}
    return shown | {
        key: [round(edge) for edge in found[key]] for key in ("box", "letter_box") if key in found
    }
