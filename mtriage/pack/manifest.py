"""A pack's pack.json: its networks, and the weights of the final score."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

NetworkName = Literal["detector", "classifier", "glyphs", "strokes", "groups", "masks", "words", "units"]
GRAPH_OUTPUTS = ["classes", "letter", "links", "embeddings", "early_links"]
OUTPUTS: dict[str, list[str]] = {
    "strokes": GRAPH_OUTPUTS,
    "groups": GRAPH_OUTPUTS,
    "masks": ["classes", "masks"],
    "detector": ["output0"],
    "classifier": ["classes", "edges", "heading", "dashed"],
    "glyphs": ["output0"],
    "words": ["characters", "upright"],
    "units": ["types", "presence", "frame", "sides", "echelons", "traits"],
}
"""The outputs of each network as training writes it."""
STROKE_NETWORKS = "strokes", "groups", "masks"
"""These work on segments, and are trained together."""
SHEET_NETWORKS = "words", "units"
"""These read the rest of the sheet. A pack that lacks them still reads tasks."""


def quantised_copy(weights: Path) -> Path:
    """Where a network's 8-bit copy is, if it has one."""
    return weights.with_suffix(".int8.onnx")


class Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal[1, 2] = 1
    networks: dict[NetworkName, list[str]] = {}
    """The names of each network's outputs. Its file is <name>.onnx. Format 1 lists none."""
    weights: dict[str, float] = {"bias": 0.5, "classifier": 0.8, "detector": 0.5, "alone": 1.5}
    """A logistic regression's weights for the features of `fusion.decide`."""
    letter_weights: dict[str, float] = {"glyph": 1.5, "tesseract": 0.5}
    counts: dict[str, int] = {}
    """In format 1, how often each label was on the training overlays. They serve as label priors."""
    sharpness: float = Field(1, gt=0)
    """The power to which the odds within a family are raised."""
    cutoff: float = 0.4
    certain: float = 0.8

    @model_validator(mode="after")
    def lists_a_whole_reader(self) -> Self:
        if self.format > 1 and (
            missing := OUTPUTS.keys() - self.networks.keys() - {"glyphs", *SHEET_NETWORKS}
        ):
            raise ValueError(f"`networks` must list {min(missing)}")
        return self
