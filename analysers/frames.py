from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from mtriage import Analyser, Element, Findings, Options, Rate, Sampling, Skip, Verdict, hookimpl
from mtriage.media import perceptual_hash
from mtriage.media.decode import encode


class Saving(Options):
    format: Literal["bmp", "jpg", "png", "none"] = "bmp"
    """How frames and pages are saved."""

    def files(self, element: Element) -> dict[str, bytes]:
        if element.number is None or self.format == "none":
            return {}
        return {f"{element.number:04}.{self.format}": encode(element.original, self.format)}


class FramesOptions(Saving):
    fps: Rate = 1
    """Frames to take from each second, such as 2, 0.5 or 1/10."""


class Frames(Analyser):
    """Takes frames from videos at a steady rate, and saves them as 0001.bmp and so on."""

    name = "frames"
    files_by_parent = True
    options: FramesOptions

    def __init__(self, options: FramesOptions) -> None:
        super().__init__(options)
        self.sampling = Sampling(options.fps)

    def analyse(self, element: Element) -> Findings:
        return Findings(files=self.options.files(element))


class DedupOptions(Saving):
    method: perceptual_hash.Method = "phash"
    """The perceptual hash."""
    threshold: int = Field(3, ge=0, le=64)
    """The most bits, of 64, in which a repeat differs."""
    dry: bool = False
    """Drop nothing, and only record what each repeat repeats."""


class ImageDedup(Analyser):
    """Drops each picture that repeats an earlier one of its video, document, subfolder or aggregate."""

    name = "image-dedup"
    files_by_parent = True
    options: DedupOptions

    def analyse(self, element: Element) -> Findings:
        return Findings(
            data={"hash": f"{perceptual_hash.hash_of(element.image, self.options.method):016x}"},
            files=self.options.files(element),
            copies_file=element.number is None and self.options.format != "none",
        )

    def compare(self, group: list[Element]) -> Iterator[Verdict]:
        hashes = np.zeros(len(group), np.uint64)
        kept: list[str] = []
        for element in group:
            own = int([*element.data.values()][-1]["hash"], 16)
            distances = perceptual_hash.distances(own, hashes[: len(kept)])
            if kept and distances.min() <= self.options.threshold:
                first = kept[distances.argmin()]
                yield {"repeats": first} if self.options.dry else Skip(f"it repeats {first}")
            else:
                hashes[len(kept)] = own
                kept.append(element.id)
                yield None


@hookimpl
def register_plugins() -> list[type]:
    return [Frames, ImageDedup]
