"""The recipe that a pack is built from."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from mtriage.config.document import Document
from mtriage.errors import SetupError
from mtriage.pack.pack import CATALOGUE, SHIPPED
from mtriage.plugins.options import ExistingPath, Location, Options


class Shares(Options):
    strokes: float = Field(0.4, ge=0)
    classifier: float = Field(0.3, ge=0)
    detector: float = Field(0.23, ge=0)
    glyphs: float = Field(0.07, ge=0)
    words: float = Field(0, ge=0)
    """With no share, the recogniser and the unit classifier are kept as the starting pack has them."""
    units: float = Field(0, ge=0)


class Recipe(Options):
    output: Location
    """The folder of the new pack. Checkpoints go beside it, in a folder whose name ends in -checkpoints."""
    minutes: float = Field(ge=0)
    """The time budget for the networks, over all runs together."""
    shares: Shares = Shares()
    start: Literal["shipped", "pretrained", "nothing"] | ExistingPath = Field(
        "shipped", union_mode="left_to_right"
    )
    catalogue: ExistingPath | None = None
    overlays: ExistingPath | None = None
    marks: ExistingPath | None = None
    """A folder with a JSON file of rough outlines for each overlay that has them."""
    fonts: ExistingPath | None = None
    """A folder of handwriting fonts (.ttf, .otf or .woff), whose letters the recogniser also learns."""
    hold_out_every: int = Field(6, ge=2)
    drawn: ExistingPath | None = None
    test_sets: list[str] = []
    weights: dict[str, float] = {}
    rate: float = Field(1, gt=0)
    credit: str = ""
    seed: int = 0

    @property
    def start_pack(self) -> Path | None:
        return SHIPPED if self.start == "shipped" else self.start if isinstance(self.start, Path) else None

    @property
    def catalogue_file(self) -> Path:
        return self.catalogue or (self.start_pack or SHIPPED) / CATALOGUE

    @property
    def checkpoints(self) -> Path:
        return self.output.with_name(f"{self.output.name}-checkpoints")


def read_recipe(path: Path, minutes: float | None) -> Recipe:
    document = Document.read(path)
    if minutes is not None:
        document.override(("minutes",), str(minutes), "--minutes")
    recipe = document.check(Recipe)
    if recipe.output in (recipe.start_pack, SHIPPED):
        document.fail(("output",), "is a pack that training starts from or that ships; name a new folder")
    if recipe.output.exists() and any(recipe.output.iterdir()) and not recipe.checkpoints.exists():
        raise SetupError(
            f"{recipe.output} is not empty, and has no checkpoints to go on from; name a new folder"
        )
    return recipe
