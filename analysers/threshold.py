from typing import Literal

import cv2
from pydantic import Field

from mtriage import Analyser, Element, Findings, Options, hookimpl
from mtriage.media import ink, perspective
from mtriage.media.ink import Pixels


class ThresholdOptions(Options):
    method: Literal["auto", "otsu", "adaptive", "fixed"] = "auto"
    """`auto` compares each pixel with the paper around it, in every colour. The others work on grey."""
    level: int = Field(128, ge=0, le=255)
    """For `fixed`: the grey at or below which a pixel is ink."""
    block: int | None = Field(None, ge=3)
    """For `adaptive`: the side, in pixels, of the neighbourhood. By default a twentieth of the picture."""
    offset: float = 12
    """For `adaptive`: how much darker than its neighbourhood ink is."""
    flatten: bool = True
    """Cut out the sheet and take away its perspective, where all four corners are plain to see."""


class Threshold(Analyser):
    """Separates ink from background: later steps get black on white."""

    name = "threshold"
    gives = ("image",)
    options: ThresholdOptions

    def analyse(self, element: Element) -> Findings:
        flat = perspective.flatten(element.image) if self.options.flatten else None
        picture, transform = flat or (element.image, None)
        return Findings(image=self.separate(picture), transform=transform)

    def separate(self, picture: Pixels) -> Pixels:
        options = self.options
        if options.method == "auto":
            return ink.separate(picture)
        grey = ink.to_grey(picture)
        if options.method == "adaptive":
            block = (options.block or max(3, max(grey.shape) // 20)) | 1
            return cv2.adaptiveThreshold(
                grey, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, block, options.offset
            )
        kind = cv2.THRESH_OTSU if options.method == "otsu" else cv2.THRESH_BINARY
        return cv2.threshold(grey, options.level, 255, kind)[1]


@hookimpl
def register_plugins() -> list[type]:
    return [Threshold]
