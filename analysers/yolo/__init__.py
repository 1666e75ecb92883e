from typing import Literal

from pydantic import Field

from mtriage import Analyser, Element, ExistingPath, Findings, LabelSet, Options, hookimpl

from .foreign import ForeignReader
from .symbols import PackReader


class YoloOptions(Options):
    model: ExistingPath | None = None
    """A model pack's folder, or your own ultralytics detector as .onnx or .pt. By default, the NATO pack."""
    confidence: float | None = Field(None, ge=0, le=1)
    """The final cut-off. By default the pack's own, or 0.25 for your own detector."""
    effort: Literal["normal", "fast"] = "normal"
    """For a pack. `fast` does without the detector, and verifies fewer candidates."""
    size: int | None = Field(None, ge=32, le=8192, multiple_of=32)
    """For your own detector: the longer side at which it sees a picture, if not the one it was made for."""


class Yolo(Analyser):
    """Finds and names symbols: stroke networks and a YOLO detector propose, and a classifier verifies."""

    name = "yolo"
    gives = ("detections", "symbols")
    gpu = True
    options: YoloOptions

    def __init__(self, options: YoloOptions) -> None:
        super().__init__(options)
        self.reader = (
            ForeignReader(options.model, options.confidence, options.size)
            if options.model and options.model.is_file()
            else PackReader(options.model, options.confidence, options.effort)
        )

    def check(self) -> list[str]:
        self.reader.check()
        return []

    def label_set(self) -> LabelSet:
        return self.reader.label_set()

    def fingerprint(self) -> str:
        return self.reader.fingerprint()

    def setup(self) -> None:
        self.reader.load(self.device)

    def analyse(self, element: Element) -> Findings:
        return self.reader.read(element)


@hookimpl
def register_plugins() -> list[type]:
    return [Yolo]
