from contextlib import suppress
from typing import Literal

import cv2
import numpy as np
from pydantic import Field

from mtriage import Analyser, Element, Findings, InputError, Options, Sentence, hookimpl
from mtriage.media import decode, faint, ink, perspective
from mtriage.media.boxes import Matrix
from mtriage.media.ink import Pixels
from mtriage.model.ground import corners

NOISES_IN_AN_EDGE = 3


def diffuse(picture: Pixels, rounds: int) -> Pixels:
    """Perona and Malik (1990): a step between neighbours evens out unless it stands above the noise."""
    smooth = picture.astype(np.float32)
    steps = np.abs(np.diff(smooth[::8], axis=1, prepend=0))
    edge = NOISES_IN_AN_EDGE * max(1.5 * float(np.median(steps)), 1)
    for _ in range(rounds):
        for lines in (smooth, smooth.swapaxes(0, 1)):
            step = np.diff(lines, axis=0)
            flow = 0.25 * step * np.exp(-np.square(step / edge))
            lines[:-1] += flow
            lines[1:] -= flow
    return cv2.convertScaleAbs(smooth)


def is_back_of_a_neighbour(element: Element) -> bool:
    """Whether the page before or after this one in its file has the same strokes, darker and mirrored."""
    if element.page is None:
        return False
    inked = ink.coverage(element.original)
    for page in {element.page - 1, element.page + 1} - {0}:
        with suppress(IndexError, InputError):  # There may be no such page; a damaged one fails by itself.
            other = ink.examine(decode.read_part(element.path, page).pixels)
            if not other.pale and faint.mirrors(inked, cv2.bitwise_not(other.ink)):
                return True
    return False


def to_image(element: Element) -> Matrix:
    """From the source's pixels to those of `element.image`."""
    whole = np.array(corners((0, 0, element.width, element.height)), np.float32)
    return np.asarray(cv2.getPerspectiveTransform(whole, element.strokes_to_image([whole])[0]))


class ThresholdOptions(Options):
    method: Literal["auto", "otsu", "adaptive", "fixed"] = "auto"
    """`auto` compares each pixel with the paper around it, in every colour. The others work on grey."""
    level: int = Field(128, ge=0, le=255)
    """For `fixed`: the grey at or below which a pixel is ink."""
    block: int | None = Field(None, ge=3)
    """For `adaptive`: the side, in pixels, of the neighbourhood. By default a twentieth of the picture."""
    offset: float = 12
    """For `adaptive`: how much darker than its neighbourhood ink is."""
    denoise: int = Field(0, ge=0, le=100)
    """Rounds of anisotropic diffusion, which smooths grain and keeps edges. Try 10 on a noisy photo."""
    flatten: bool = True
    """Cut out the sheets and take away their perspective, where one has four corners plain to see."""


class Threshold(Analyser):
    """Separates ink from background: later steps get black on white."""

    name = "threshold"
    gives = ("image",)
    options: ThresholdOptions

    def analyse(self, element: Element) -> Findings:
        flat = perspective.flatten(element.image) if self.options.flatten else None
        picture, transform = flat or (element.image, None)
        data = {} if transform is None else {"flattening": transform @ to_image(element)}
        picture = diffuse(picture, self.options.denoise) if self.options.denoise else picture
        if self.options.method != "auto":
            return Findings(image=self.by_grey(picture), transform=transform, data=data)
        found = ink.examine(picture)
        if found.pale and is_back_of_a_neighbour(element):
            found = ink.Separation(np.full_like(found.ink, 255), ink.SHOW_THROUGH)
        summary = [Sentence(text=found.left_out)] if found.left_out else []
        return Findings(image=found.checked(), transform=transform, summary=summary, data=data)

    def by_grey(self, picture: Pixels) -> Pixels:
        options = self.options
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
