import math
from importlib.util import find_spec
from typing import Literal

from pydantic import Field

from mtriage import (
    Analyser,
    Detection,
    Element,
    ExistingPath,
    Findings,
    Options,
    SetupError,
    digest_of,
    hookimpl,
)
from mtriage.media import ink
from mtriage.pack.pack import Pack
from mtriage.pack.reading import read_page
from mtriage.pack.symbol import Found, fields_of

FOREIGN_CUTOFF = 0.25
FOREIGN_CERTAIN = 0.5
WEAKEST = 0.01


class YoloOptions(Options):
    model: ExistingPath | None = None
    """A model pack's folder, or your own ultralytics detector as .onnx or .pt. By default, the NATO pack."""
    confidence: float | None = Field(None, ge=0, le=1)
    """The final cut-off. By default the pack's own, or 0.25 for your own detector."""
    effort: Literal["normal", "fast"] = "normal"
    """For a pack. `fast` reads the page at one scale, and verifies fewer candidates."""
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
        self.weights = options.model if options.model and options.model.is_file() else None
        self.pack = Pack(options.model)

    def check(self) -> list[str]:
        if self.weights is None:
            self.pack.files()
        elif self.weights.suffix.lower() not in (".onnx", ".pt"):
            raise SetupError(f"{self.weights.name} is no .onnx file, .pt file or model pack")
        elif self.weights.suffix.lower() == ".pt" and not find_spec("ultralytics"):
            raise SetupError(
                "a .pt model needs the extra `train`: pip install 'mtriage[train]'; or export it to ONNX"
            )
        return []

    def fingerprint(self) -> str:
        return digest_of(self.weights) if self.weights else self.pack.fingerprint()

    def setup(self) -> None:
        if self.weights:
            from mtriage.pack import foreign

            self.foreign = foreign.load(self.weights, self.options.size, self.device)
        else:
            self.pack.device = self.device
            self.pack.load()

    def cutoff(self, default: float) -> float:
        return default if self.options.confidence is None else self.options.confidence

    def analyse(self, element: Element) -> Findings:
        if self.weights is None:
            candidates = read_page(ink.coverage(element.image), self.pack, self.options.effort)
            return Findings(detections=[self.detection(candidate, element) for candidate in candidates])
        cutoff = self.cutoff(FOREIGN_CUTOFF)
        return Findings(
            detections=[
                Detection(
                    label=label,
                    score=round(score, 4),
                    box=element.to_source(box),
                    uncertain=score < FOREIGN_CERTAIN,
                    cutoff=cutoff,
                )
                for label, score, box in self.foreign.detect(element.image, min(cutoff, WEAKEST))
            ]
        )

    def detection(self, candidate: Found, element: Element) -> Detection:
        verdict = fields_of(candidate.decision, self.pack)
        symbol = self.pack.catalogue.symbols[verdict["label"]]
        left, top, right, bottom = candidate.box
        x, y = element.direction_in_source(((left + right) / 2, (top + bottom) / 2), candidate.heading)
        return Detection(
            **verdict,
            box=element.to_source(candidate.box),
            heading=round(math.degrees(math.atan2(x, -y))) % 360 if symbol.directed else None,
            dashed=None if symbol.always_dashed else candidate.dashed,
            cutoff=self.cutoff(self.pack.manifest.cutoff),
            evidence=dict(candidate.evidence),
            pack=self.pack.name,
        )


@hookimpl
def register_plugins() -> list[type]:
    return [Yolo]
