"""Where a picture lies on the ground."""

from typing import Annotated, Self, cast

from pydantic import BeforeValidator, Field, model_validator

from mtriage.model.results import PlacementRecord
from mtriage.model.values import Model, plain

Row = tuple[float, float, float]


class Placement(Model):
    """Where the picture lies on the ground; or, without a `matrix`, the `reason` why that is not known."""

    matrix: Annotated[tuple[Row, Row, Row] | None, BeforeValidator(plain)] = None
    """Takes x, y, 1 in the source's pixels to metres east and north within `square`, up to scale."""
    error: float | None = Field(None, ge=0)
    """In metres."""
    square: str | None = None
    """The name of the grid square that the metres are counted in, if it is known."""
    reason: str | None = None
    """Why there is no matrix."""
    marks: list[str] = []
    """The ids of the marks that it rests on."""

    @model_validator(mode="after")
    def is_known_or_explained(self) -> Self:
        if (self.matrix is None) == (self.reason is None):
            raise ValueError("a placement has either a `matrix` or a `reason`")
        return self

    def record(self) -> PlacementRecord:
        """The form in which it is stored."""
        return cast(
            PlacementRecord, self.model_dump(mode="json", exclude_defaults=True) | {"square": self.square}
        )
